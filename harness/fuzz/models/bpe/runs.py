"""The stretches of text in which a split depends on what lies far to either side."""

import re
from collections.abc import Iterator
from enum import StrEnum
from functools import cache

from warppiece.reference.aligned import Aligned
from warppiece.reference.bpe.normalizer import compositions, nfc
from warppiece.reference.bpe.patterns import compile_pattern
from warppiece.reference.unicode import load_tables

_NEAR = 4


class Run(StrEnum):
    DIGITS = "digits"
    WHITESPACE = "whitespace"
    CONTRACTIONS = "contraction"
    CASES = "change of case"
    SIGNS = "signs"
    MARKS = "mark"
    NOT_NFC = "text not in NFC"


_SPANNING = {
    Run.DIGITS: r"\p{N}{2,}",
    Run.WHITESPACE: r"\s{2,}",
    Run.CONTRACTIONS: r"'(?i:[sdmt]|ll|ve|re)",
    Run.CASES: r"\p{Ll}\p{Lu}+\p{Ll}?|\p{Lu}+\p{Ll}",
    Run.SIGNS: r"[^\s\p{L}\p{N}]{2,}[\r\n]*",
    Run.MARKS: r"\S\p{M}+",
}


def runs_across(row: bytes, place: int) -> Iterator[Run]:
    """Those that have a part on each side of that byte."""
    before, after = row[:place].decode(errors="ignore"), row[place:].decode(errors="ignore")
    before, after = before[-_NEAR:], after[:_NEAR]
    for run, pattern in _SPANNING.items():
        matches = compile_pattern(pattern).finditer(before + after)
        if any(match.start() < len(before) < match.end() for match in matches):
            yield run
    if to_nfc(before + after) != to_nfc(before) + to_nfc(after):
        yield Run.NOT_NFC


def to_nfc(text: str) -> str:
    return nfc(Aligned.original(text)).text


@cache
def active_characters() -> re.Pattern[str]:
    """NFC leaves alone any text that has none of them."""
    tables = load_tables()
    active = {second for _, second in compositions()} | set(map(chr, tables.combining_classes))
    active |= {char for char in map(chr, tables.decompositions) if to_nfc(char) != char}
    return re.compile(f"[{''.join(sorted(active))}]")
