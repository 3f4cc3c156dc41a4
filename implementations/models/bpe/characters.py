"""One table entry for each code point: its class for the split, and what NFC must know of it."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from warppiece.reference.bpe.normalizer import compositions
from warppiece.reference.bpe.unicode import load_categories
from warppiece.reference.unicode import HANGUL_SYLLABLES, load_tables

from ..added import neighbour_flags
from ..cuts import CODE_POINTS, code_points, members

# Three classes that no pattern names.
END = 0
"""Of the text."""
CONTINUATION = 1
"""A later byte of a character, for a kernel that steps through bytes."""
ISOLATED = 2
"""A word of its own, on either side of which the text ends."""

_OTHER_LETTER, _MARK, _LONG_S = "\u00aa", "\u0301", "\u017f"
_NAMED = f" \n'/stmdrevlSTMDREVL{_LONG_S}"
EXAMPLES = dict(enumerate(f"\t.0aA{_OTHER_LETTER}{_MARK}{_NAMED}", start=ISOLATED + 1))
"""A character of each other class. No pattern tells two characters of a class apart."""
CLASS_OF = {example: number for number, example in EXAMPLES.items()}
CLASSES = 32

# An entry.
CLASS_MASK = CLASSES - 1
WHITESPACE = 1 << 6
FIRST_ORDER_SHIFT, LAST_ORDER_SHIFT, ORDER_MASK = 8, 16, 0xFF
"""The combining classes of the first and the last part of its decomposition."""
CHANGES = 1 << 24
"""NFC changes it wherever it stands."""
JOINS = 1 << 25
"""It can be the second half of a composition."""
ACTIVE = ORDER_MASK << FIRST_ORDER_SHIFT | CHANGES | JOINS
"""Text with none of these bits is in NFC, and can be normalised in parts before any without."""


@cache
def build_characters(digits: bool, nfc: bool) -> NDArray[np.uint32]:
    """`digits` isolates them. Without `nfc`, no character is active."""
    categories = load_categories()
    entries = np.full(CODE_POINTS, CLASS_OF["."], np.uint32)
    examples = {"Lu": "A", "Lt": "A", "Ll": "a", "Lm": _OTHER_LETTER, "Lo": _OTHER_LETTER}
    for name, example in (examples | {"M": _MARK, "N": "0", "whitespace": "\t"}).items():
        entries[members(getattr(categories, name))] = CLASS_OF[example]
    entries[code_points(_NAMED)] = [CLASS_OF[char] for char in _NAMED]
    entries[ord("\r")] = CLASS_OF["\n"]
    if digits:
        entries[members(categories.digits)] = ISOLATED
    entries[members(load_tables().strippable)] |= WHITESPACE
    entries |= neighbour_flags()
    return entries | _nfc_bits() if nfc else entries


@cache
def decompositions() -> dict[int, tuple[int, ...]]:
    tables = load_tables()
    return tables.decompositions | {code: tables.decompose(code) for code in HANGUL_SYLLABLES}


def _nfc_bits() -> NDArray[np.uint32]:
    orders = np.zeros(CODE_POINTS, np.uint32)
    classes, parts = load_tables().combining_classes, decompositions()
    orders[list(classes)] = list(classes.values())
    first, last = orders.copy(), orders.copy()
    first[list(parts)] = orders[[each[0] for each in parts.values()]]
    last[list(parts)] = orders[[each[-1] for each in parts.values()]]

    bits = (first << FIRST_ORDER_SHIFT | last << LAST_ORDER_SHIFT).astype(np.uint32)
    bits[np.setdiff1d(list(parts), members(load_categories().composites))] |= CHANGES
    bits[code_points(second for _, second in compositions())] |= JOINS
    return bits
