"""BERT's normaliser: clean, pad CJK, strip accents, lowercase."""

from collections.abc import Callable
from dataclasses import dataclass

from ..aligned import Aligned, per_character
from ..decomposition import deal_sources, decompose_in_order
from ..unicode import load_tables


@dataclass(frozen=True)
class TextRules:
    """The four switches of BERT's normaliser. The defaults are bert-base-uncased's."""

    clean_text: bool = True
    tokenize_chinese_chars: bool = True
    strip_accents: bool = True
    lowercase: bool = True


def normalize(text: str, rules: TextRules) -> str:
    return normalize_aligned(Aligned.original(text), rules).text


def normalize_aligned(aligned: Aligned, rules: TextRules) -> Aligned:
    if rules.clean_text:
        aligned = _replace_each(aligned, _clean)
    if rules.tokenize_chinese_chars:
        aligned = _replace_each(aligned, _pad_cjk)
    if rules.strip_accents and not aligned.text.isascii():
        aligned = _replace_each(_nfd(aligned), _drop_nonspacing_mark)
    if rules.lowercase:
        aligned = _replace_each(aligned, _lowercase)
    return aligned


def _replace_each(aligned: Aligned, rule: Callable[[str], str]) -> Aligned:
    """Replace each character by none or more, which keep its source."""
    results = list(map(rule, aligned.text))
    pairs = zip(results, aligned.sources, strict=True)
    return Aligned("".join(results), [source for result, source in pairs for _ in result])


def _nfd(aligned: Aligned) -> Aligned:
    return deal_sources(decompose_in_order(aligned.text), aligned.sources)


@per_character
def _clean(char: str) -> str:
    if ord(char) in load_tables().deleted:
        return ""
    return " " if ord(char) in load_tables().cleaned_to_space else char


@per_character
def _pad_cjk(char: str) -> str:
    return f" {char} " if ord(char) in load_tables().cjk else char


@per_character
def _drop_nonspacing_mark(char: str) -> str:
    return "" if ord(char) in load_tables().nonspacing_marks else char


@per_character
def _lowercase(char: str) -> str:
    """Unlike `str.lower`, this ignores context: there is no final sigma."""
    lower = load_tables().lowercase.get(ord(char))
    return "".join(map(chr, lower)) if lower else char
