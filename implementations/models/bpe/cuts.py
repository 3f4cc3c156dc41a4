"""Where BPE can be cut: wherever its split can, unless NFC or an added token could reach across."""

from itertools import combinations, pairwise

import numpy as np
from numpy.typing import NDArray

from ..cuts import MOST_RULES, Cuts, build_cuts
from .added import LSTRIP, RSTRIP, SINGLE_WORD, AddedPatterns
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


def cuts_of_classes(automaton: NDArray[np.uint16], add_prefix_space: bool) -> Cuts:
    """Left classes that have the same right ones share a rule."""
    sure = sure_ends(automaton)
    if add_prefix_space:  # only a text that starts with a space is given none
        sure[:, np.arange(CLASSES) != CLASS_OF[" "]] = False
    while len(rows := np.unique(sure[sure.any(axis=1)], axis=0)) > MOST_RULES:
        a, b = min(combinations(rows, 2), key=lambda pair: np.sum(pair[0] != pair[1]))
        sure[(sure == a).all(axis=1) | (sure == b).all(axis=1)] = a & b
    rules = [(np.flatnonzero((sure == row).all(axis=1)), np.flatnonzero(row)) for row in rows]
    return build_cuts(rules)[:CLASSES].copy()


def cuts_of_characters(
    of_classes: Cuts, characters: NDArray[np.uint32], added: AddedPatterns, nfc: bool
) -> Cuts:
    cuts = of_classes[characters & CLASS_MASK]
    _keep_tokens_whole(cuts, characters, added)
    if nfc:
        _allow_for_composing(cuts, characters)
    return cuts


def _keep_tokens_whole(cuts: Cuts, characters: NDArray[np.uint32], added: AddedPatterns) -> None:
    for left, right in sorted({pair for text in added.texts for pair in pairwise(text)}):
        shared = cuts[ord(left)] >> MOST_RULES & cuts[ord(right)]
        if right == " ":  # the commonest cuts come before a space
            cuts[ord(left)] ^= shared << MOST_RULES
        else:
            cuts[ord(right)] ^= shared
    if (added.entries & (LSTRIP | RSTRIP)).any():
        cuts[characters & WHITESPACE != 0] &= _AS_RIGHT
    for text, entry in zip(added.texts, added.entries.tolist(), strict=True):
        if entry & (RSTRIP | SINGLE_WORD):
            cuts[ord(text[-1])] &= _AS_RIGHT
        if entry & SINGLE_WORD:
            cuts[ord(text[0])] &= _AS_LEFT


def _allow_for_composing(cuts: Cuts, characters: NDArray[np.uint32]) -> None:
    """With the marks after it, a character may turn into any that decomposes to the same base."""
    stays = [code for code in decompositions() if not characters[code] & ACTIVE]
    bases = np.array([decompositions()[code][0] for code in stays])
    np.bitwise_and.at(cuts, bases, cuts[stays] | _AS_LEFT)
    cuts[stays] &= cuts[bases] | _AS_LEFT
    cuts[characters & ACTIVE != 0] = 0
