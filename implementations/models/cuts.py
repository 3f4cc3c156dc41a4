"""Cuts: places where the text on either side can be encoded apart, and give the same tokens.

Whether there is one between two characters depends on both. A model gives up to eight rules, each a
set of characters for the left and one for the right, and the table has two bits for each rule.
"""

from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from warppiece.reference.unicode import Ranges

CODE_POINTS = 0x110000
MOST_RULES = 8
"""There is a cut between `a` and `b` if `cuts[a] >> MOST_RULES & cuts[b]` is not zero."""

INERT, SOLID = 1 << 14, 1 << 15
"""For a model that `has_filler`, in place of its last two rules. An inert character can only
lengthen a word or be dropped, and a solid one is not dropped."""

Cuts: TypeAlias = NDArray[np.uint16]
CodePoints: TypeAlias = NDArray[np.integer] | NDArray[np.bool_] | slice
"""As an index into an array of them all."""

ANY: CodePoints = slice(None)


def build_cuts(rules: Iterable[tuple[CodePoints, CodePoints]]) -> Cuts:
    cuts = np.zeros(CODE_POINTS, np.uint16)
    for bit, (left, right) in enumerate(rules):
        if bit >= MOST_RULES:
            raise ValueError(f"a model has at most {MOST_RULES} rules for cuts")
        cuts[left] |= 1 << (MOST_RULES + bit)
        cuts[right] |= 1 << bit
    return cuts


def code_points(texts: Iterable[str]) -> NDArray[np.uint32]:
    return np.frombuffer("".join(texts).encode("utf-32-le"), "<u4")


def members(characters: Ranges) -> NDArray[np.intp]:
    return np.concatenate([np.arange(first, last + 1) for first, last in characters.ranges])
