"""What Hugging Face's `tokenizers` knows about each code point.

Its tables mix four versions of Unicode, so no Python's `unicodedata` can stand in for them. They
are shipped as data, which `python -m warppiece.harness.unicode_tables` regenerates.
"""

import json
import sys
from bisect import bisect_right
from dataclasses import dataclass
from functools import cache
from pathlib import Path

TABLES_PATH = Path(__file__).parent / "data" / "unicode.json"

HANGUL_SYLLABLES = range(0xAC00, 0xD7A4)
_FIRST_LEAD, _FIRST_VOWEL, _BEFORE_FIRST_TAIL = 0x1100, 0x1161, 0x11A7
_VOWELS, _TAILS = 21, 28  # tail 0 is no tail


@dataclass(frozen=True)
class Ranges:
    """A set of code points, as sorted, disjoint, inclusive ranges."""

    ranges: tuple[tuple[int, int], ...]

    def __contains__(self, code_point: int) -> bool:
        begun = bisect_right(self.ranges, (code_point, sys.maxunicode))
        return begun > 0 and code_point <= self.ranges[begun - 1][1]

    def as_class(self) -> str:
        """For between the brackets of a regular expression."""
        return "".join(f"\\U{first:08x}-\\U{last:08x}" for first, last in self.ranges)


@dataclass(frozen=True, repr=False)
class UnicodeTables:
    """The classes and mappings of code points. A mapping omits those that it leaves alone."""

    source: str
    """The library and release that was probed."""
    deleted: Ranges
    """What cleaning deletes."""
    cleaned_to_space: Ranges
    """What cleaning turns into a space, the space included."""
    whitespace: Ranges
    """What separates words."""
    cjk: Ranges
    """What `tokenize_chinese_chars` puts between spaces."""
    punctuation: Ranges
    """What is a word of its own."""
    nonspacing_marks: Ranges
    """What accent stripping deletes after decomposing."""
    word_characters: Ranges
    """What a `single_word` token may not touch."""
    strippable: Ranges
    """What an `lstrip` or `rstrip` token takes in."""
    decompositions: dict[int, tuple[int, ...]]
    """Full NFD, without the Hangul syllables."""
    combining_classes: dict[int, int]
    lowercase: dict[int, tuple[int, ...]]

    def decompose(self, code_point: int) -> tuple[int, ...]:
        """The NFD of any one code point."""
        if code_point not in HANGUL_SYLLABLES:
            return self.decompositions.get(code_point, (code_point,))
        lead_and_vowel, tail = divmod(code_point - HANGUL_SYLLABLES.start, _TAILS)
        lead, vowel = divmod(lead_and_vowel, _VOWELS)
        jamo = (_FIRST_LEAD + lead, _FIRST_VOWEL + vowel)
        return (*jamo, _BEFORE_FIRST_TAIL + tail) if tail else jamo


@cache
def load_tables() -> UnicodeTables:
    """The shipped tables. All callers get the same object, and must not change it."""
    data = json.loads(TABLES_PATH.read_bytes())
    return UnicodeTables(
        source=data["source"],
        **{name: parse_ranges(ranges) for name, ranges in data["sets"].items()},
        decompositions=_parse_mapping(data["decompositions"]),
        combining_classes={int(key, 16): value for key, value in data["combining_classes"].items()},
        lowercase=_parse_mapping(data["lowercase"]),
    )


def parse_ranges(ranges: list[str]) -> Ranges:
    ends = (text.split("-") for text in ranges)
    return Ranges(tuple((int(end[0], 16), int(end[-1], 16)) for end in ends))


def _parse_mapping(mapping: dict[str, str]) -> dict[int, tuple[int, ...]]:
    return {
        int(key, 16): tuple([int(part, 16) for part in parts.split()])
        for key, parts in mapping.items()
    }
