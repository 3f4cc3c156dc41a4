"""Where BPE can be cut: wherever its split can, unless NFC or an added token could reach across."""

from itertools import combinations, pairwise

import numpy as np
from numpy.typing import NDArray

from ..added import LSTRIP, RSTRIP, SINGLE_WORD, AddedPatterns
from ..cuts import MOST_RULES, Cuts, build_cuts, code_points
from .automaton import sure_ends
from .characters import (
    ACTIVE,
    CLASS_MASK,
    CLASS_OF,
    CLASSES,
    WHITESPACE,
    decompositions,
)

_AS_RIGHT = (1 << MOST_RULES) - 1
_AS_LEFT = _AS_RIGHT << MOST_RULES
_LEFT_OF_SPACE = 1 << MOST_RULES
_FROM_NFC = ";`K"  # the ASCII that it can make of other characters


def cuts_of_classes(automaton: NDArray[np.uint16], add_prefix_space: bool) -> Cuts:
    """The first rule is for spaces. In each other, the left classes have the same right ones."""
    sure, space = sure_ends(automaton), CLASS_OF[" "]
    rules = [(np.flatnonzero(sure[:, space]), np.array([space]))]
    sure[:, space] = False
    sure &= not add_prefix_space  # only a text that starts with a space is given none
    while len(rows := np.unique(sure[sure.any(axis=1)], axis=0)) >= MOST_RULES:
        a, b = min(combinations(rows, 2), key=lambda pair: np.sum(pair[0] != pair[1]))
        sure[(sure == a).all(axis=1) | (sure == b).all(axis=1)] = a & b
    rules += [(np.flatnonzero((sure == row).all(axis=1)), np.flatnonzero(row)) for row in rows]
    return build_cuts(rules)[:CLASSES].copy()


def cuts_of_characters(
    of_classes: Cuts, characters: NDArray[np.uint32], added: AddedPatterns, nfc: bool
) -> Cuts:
    cuts: Cuts = of_classes[characters & CLASS_MASK]
    _keep_tokens_whole(cuts, characters, added)
    if nfc:
        _allow_for_composing(cuts, characters, added)
    return cuts


def _keep_tokens_whole(cuts: Cuts, characters: NDArray[np.uint32], added: AddedPatterns) -> None:
    for left, right in sorted({pair for text, _ in added.items() for pair in pairwise(text)}):
        shared = cuts[ord(left)] >> MOST_RULES & cuts[ord(right)]
        if right == " ":  # the commonest cuts come before a space
            cuts[ord(left)] ^= shared << MOST_RULES
        else:
            cuts[ord(right)] ^= shared
    if added.any_has(LSTRIP | RSTRIP):
        cuts[characters & WHITESPACE != 0] &= _AS_RIGHT
    for text, entry in added.items():
        if entry & (RSTRIP | SINGLE_WORD):
            cuts[ord(text[-1])] &= _AS_RIGHT
        if entry & SINGLE_WORD:
            cuts[ord(text[0])] &= _AS_LEFT


def _allow_for_composing(cuts: Cuts, characters: NDArray[np.uint32], added: AddedPatterns) -> None:
    """With the marks after it, a character may turn into any that decomposes to the same base."""
    stays = [code for code in decompositions() if not characters[code] & ACTIVE]
    bases = np.array([decompositions()[code][0] for code in stays])
    np.bitwise_and.at(cuts, bases, cuts[stays] | _AS_LEFT)
    cuts[stays] &= cuts[bases] | _AS_LEFT

    # An active character keeps only the cut before a space, and only if all that it may become do.
    in_tokens = {char for text, _ in added.items() for char in text}
    results = code_points(c for c in in_tokens if c in _FROM_NFC or not c.isascii())
    have_it = np.all((cuts[results] & _LEFT_OF_SPACE) | (characters[results] & WHITESPACE))
    cuts[characters & ACTIVE != 0] &= _LEFT_OF_SPACE if have_it else 0
