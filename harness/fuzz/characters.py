"""The classes of code point that the text rules tell apart."""

from collections.abc import Iterable
from functools import cache, lru_cache
from random import Random

from warppiece.reference.unicode import HANGUL_SYLLABLES, Ranges, load_tables

SURVIVING_MARK = "surviving mark"
"""The one class that may send a row down the slow path."""


@cache
def character_classes() -> dict[str, Ranges]:
    unicode = load_tables()
    marks = {code for code in unicode.combining_classes if code not in unicode.nonspacing_marks}
    surviving = marks | {c for c, parts in unicode.decompositions.items() if marks & set(parts)}
    return {
        "small letter": Ranges(((0x61, 0x7A),)),
        "capital or digit": Ranges(((0x30, 0x39), (0x41, 0x5A))),
        "ASCII punctuation": Ranges(((0x21, 0x2F), (0x3A, 0x40), (0x5B, 0x60), (0x7B, 0x7E))),
        "punctuation": unicode.punctuation,
        "punctuation once stripped": _each([0x1FEF, 0x2260, 0x226E, 0x226F]),
        "space": unicode.whitespace,
        "space unless cleaned": _each([0x0B, 0x0C, 0x85]),
        "deleted": unicode.deleted,
        "deleted control": Ranges(((0, 0), (1, 8), (0x0E, 0x1F), (0x7F, 0x7F))),
        "CJK": unicode.cjk,
        "nearly CJK": Ranges(((0x3041, 0x3096), (0x4DC0, 0x4DFF), (0x2B820, 0x2B91F))),
        "Hangul syllable": Ranges(((HANGUL_SYLLABLES[0], HANGUL_SYLLABLES[-1]),)),
        "jamo": Ranges(((0x1100, 0x1112), (0x1161, 0x1175), (0x11A8, 0x11C2))),
        "other script": Ranges(((0x3B1, 0x3C9), (0x410, 0x44F), (0x627, 0x63A), (0xE01, 0xE2E))),
        "decomposing": _each(unicode.decompositions.keys() - surviving),
        "cased": _each(unicode.lowercase),
        "growing or shrinking": _each([0x130, 0x23A, 0x23E, 0x3A3, 0x1E9E, 0x2126, 0x212A]),
        "stripped mark": unicode.nonspacing_marks,
        "ordered stripped mark": _each([0x301, 0x323, 0x334, 0x344, 0x345, 0x34F, 0xF73]),
        SURVIVING_MARK: _each(surviving),
        "symbol": Ranges(((0xB0, 0xB0), (0xD7, 0xD7), (0x20AC, 0x20AC), (0x1F600, 0x1F64F))),
        "word joiner": _each([0x5F, 0x200C, 0x200D, 0x203F]),
        "changed between Unicode versions": _each(
            [0x890, 0x166D, 0x1734, 0x1885, 0x1C89, 0xA9BD, 0x10D50, 0x110CD, 0x111C9, 0x11938]
        ),
        "limit of a UTF-8 length": _each([0x80, 0x7FF, 0x800, 0xD7FF, 0xFFFF, 0x10000, 0x10FFFF]),
        "unassigned": Ranges(((0x378, 0x379), (0x40000, 0xDFFFF))),
        "any beyond ASCII": Ranges(((0x80, 0xD7FF), (0xE000, 0xFFFF), (0x10000, 0x1FFFF))),
    }


def pick_character(rng: Random, name: str) -> str:
    return pick_from(rng, character_classes()[name])


def pick_from(rng: Random, codes: Ranges) -> str:
    """Often from the very end of one of the ranges."""
    first, last = rng.choice(codes.ranges)
    return chr(rng.choice([first, last, rng.randint(first, last), rng.randint(first, last)]))


@lru_cache(maxsize=1 << 14)
def classes_of(character: str) -> frozenset[str]:
    return frozenset(name for name, codes in character_classes().items() if ord(character) in codes)


def _each(codes: Iterable[int]) -> Ranges:
    return Ranges(tuple((code, code) for code in sorted(codes)))
