"""Added tokens as the patterns that kernels seek.

A token that the kernels cannot match by themselves (`single_word`, holding a space, or very long)
leaves a trigger instead: a pattern with `RARE_ID` that is found wherever the token could be.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from warppiece.reference.added_tokens import AddedToken
from warppiece.reference.tokenizer import ReferenceTokenizer
from warppiece.reference.unicode import load_tables
from warppiece.reference.wordpiece.normalizer import TextRules

from ..ids import RARE_ID

LONGEST_PATTERN = 100
"""In characters. A raw and a normalised pattern together fit in any kernel's tile."""


@dataclass(frozen=True)
class AddedPatterns:
    raw: dict[str, int]
    normalized: dict[str, int]
    """Without the spaces round CJK characters, which kernels never insert."""
    every_row_is_rare: bool
    """Whether a token normalises to blanks, which leaves no trigger to seek."""


def find_patterns(reference: ReferenceTokenizer, rules: TextRules) -> AddedPatterns:
    unicode = load_tables()
    normalized = reference.patterns(normalized=True)
    if rules.tokenize_chinese_chars and normalized:
        padded = re.compile(f" ([{unicode.cjk.as_class()}]) ")
        normalized = {padded.sub(r"\1", text): found for text, found in normalized.items()}
    unspaced = re.compile(f"[^{unicode.whitespace.as_class()}]+")
    return AddedPatterns(
        raw=_with_triggers(reference.patterns(normalized=False), unspaced),
        normalized=_with_triggers(normalized, unspaced),
        every_row_is_rare=any(not unspaced.search(text) for text in normalized),
    )


def _with_triggers(
    tokens: Mapping[str, tuple[AddedToken, int]], unspaced: re.Pattern[str]
) -> dict[str, int]:
    patterns: dict[str, int] = {}
    triggers: list[str] = []
    after_space: list[str] = []
    for text, (token, token_id) in tokens.items():
        first_run = unspaced.search(text)
        start = first_run[0][:LONGEST_PATTERN] if first_run else text[:1]
        if first_run and start == text and not token.single_word:
            patterns[text] = token_id
        elif start:
            triggers.append(start)
            if not text.startswith(start):
                after_space.append(start)
    # " ab" beats "abc", since it starts earlier; its trigger "ab" would lose, being shorter.
    hiding = tuple(after_space)
    triggers += [text for text in patterns if text.startswith(hiding)]
    return patterns | dict.fromkeys(triggers, RARE_ID)
