"""The regular expressions that split text into words, as their publishers spell them.

No other is accepted, since one that merely looks alike would give other ids.
"""

import re
from functools import cache

from .unicode import load_categories

_SPACES = r"\s+(?!\S)|\s+"
_LINES = rf"\s*[\r\n]+|{_SPACES}"
_CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_SIGNS = r" ?[^\s\p{L}\p{N}]+"
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"


def _cl100k(number: str) -> str:
    return rf"{_CONTRACTION}|{_LEAD}\p{{L}}+|{number}|{_SIGNS}[\r\n]*|{_LINES}"


def _o200k(number: str, ending: str) -> str:
    words = f"{_LEAD}{_UPPER}*{_LOWER}+{ending}|{_LEAD}{_UPPER}+{_LOWER}*{ending}"
    return rf"{words}|{number}|{_SIGNS}[\r\n/]*|{_LINES}"


def _possessive_cl100k(number: str) -> str:
    words = rf"'(?i:[sdmt]|ll|ve|re)|{_LEAD}+\p{{L}}++"
    return rf"{words}|{number}|{_SIGNS}+[\r\n]*+|\s++$|\s*[\r\n]|\s+(?!\S)|\s"


_ONE_DIGIT, _THREE_DIGITS = r"\p{N}", r"\p{N}{1,3}"

GPT2 = rf"'s|'t|'re|'ve|'m|'ll|'d| ?\p{{L}}+| ?\p{{N}}+|{_SIGNS}|{_SPACES}"
QWEN = _cl100k(_ONE_DIGIT)

PATTERNS = {
    "gpt2": GPT2,
    "r50k_base": rf"'(?:[sdmt]|ll|ve|re)| ?\p{{L}}++| ?\p{{N}}++|{_SIGNS}+|\s++$|\s+(?!\S)|\s",
    "r50k_base before tiktoken 0.8": (
        rf"'(?:[sdmt]|ll|ve|re)| ?\p{{L}}+| ?\p{{N}}+|{_SIGNS}|{_SPACES}"
    ),
    "llama3": _cl100k(_THREE_DIGITS),
    "qwen": QWEN,
    "cl100k_base": _possessive_cl100k(f"{_THREE_DIGITS}+"),
    "cl100k_base before tiktoken 0.8": (
        rf"'(?i:[sdmt]|ll|ve|re)|{_LEAD}+\p{{L}}+|{_THREE_DIGITS}|{_SIGNS}+[\r\n]*"
        rf"|\s*[\r\n]|{_SPACES}"
    ),
    # To `tokenizers`, the + after {1,3} repeats it. To tiktoken and Python it is possessive.
    "cl100k_base as tokenizers reads it": _possessive_cl100k(r"\p{N}+"),
    "o200k_base": _o200k(_THREE_DIGITS, f"{_CONTRACTION}?"),
    "o200k_base with single digits": _o200k(_ONE_DIGIT, f"{_CONTRACTION}?"),
    "tekken": _o200k(_ONE_DIGIT, ""),
    "tekken with three digits": _o200k(_THREE_DIGITS, ""),
}

_CATEGORY = r"\\p\{\w+\}|\\[sS]"


@cache
def compile_pattern(pattern: str) -> re.Pattern[str]:
    """Python's `re` has no categories, and other whitespace, so they are written out."""

    def written_out(match: re.Match[str]) -> str:
        if match[0].startswith("["):
            return re.sub(_CATEGORY, lambda category: _members(category[0]), match[0])
        return "[" + "^" * (match[0] == r"\S") + _members(match[0]) + "]"

    return re.compile(re.sub(rf"\[.+?\]|{_CATEGORY}", written_out, pattern).replace("$", r"\Z"))


def _members(category: str) -> str:
    name = category.removeprefix(r"\p{").removesuffix("}")
    names = {"L": "Lu Lt Ll Lm Lo", r"\s": "whitespace", r"\S": "whitespace"}.get(name, name)
    return "".join(getattr(load_categories(), each).as_class() for each in names.split())
