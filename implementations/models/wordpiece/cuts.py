"""Where WordPiece can be cut: round spaces and punctuation, unless an added token is in the way."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..added import IS_WORD, SINGLE_WORD
from ..cuts import ANY, INERT, SOLID, Cuts, build_cuts, code_points
from .added import AddedTokens
from .characters import (
    ALONE,
    CODE_MASK,
    DROPPED,
    EXPANDS,
    KIND_MASK,
    LETTER,
    PADDED,
    REORDERS,
    SPACE,
    Characters,
)

_NEAR_A_WORDS_END = 16
"""So many characters fit in the last stretch of filler, which a kernel does not skip."""


@dataclass(frozen=True)
class Separators:
    """The code points with a cut on one side."""

    cut_before: NDArray[np.intp]
    cut_after: NDArray[np.intp]


def find_separators(entries: NDArray[np.uint32], added: AddedTokens | None) -> Separators:
    kinds = entries & KIND_MASK
    separators = np.flatnonzero((kinds == ALONE) | (kinds == SPACE))
    if added is None:
        return Separators(separators, separators)
    if added.may_take_pads:
        separators = separators[entries[separators] & PADDED == 0]
    results = entries[separators] & CODE_MASK
    raw, normalized = added.unpadded.raw, added.unpadded.normalized
    raw_words = entries[separators] & IS_WORD != 0
    normalized_words = entries[results] & (IS_WORD | PADDED) == IS_WORD

    def outside(joined: slice) -> NDArray[np.intp]:
        in_raw = _in_the_way(separators, raw_words, raw, joined)
        in_normalized = _in_the_way(results, normalized_words, normalized, joined)
        return separators[~(in_raw | in_normalized)]

    return Separators(cut_before=outside(slice(1, None)), cut_after=outside(slice(None, -1)))


def cuts_round(separators: Separators, entries: NDArray[np.uint32], added: AddedTokens) -> Cuts:
    before, after = separators.cut_before, separators.cut_after
    if not added.compete_for_spaces:
        return build_cuts([(ANY, before), (after, ANY)])
    # No cut touches any whitespace.
    kinds = entries & KIND_MASK
    solid = (kinds != SPACE) & (kinds != DROPPED) & (entries & PADDED == 0)
    return build_cuts([(solid, before[solid[before]]), (after[solid[after]], solid)])


def filler_flags(characters: Characters, added: AddedTokens) -> Cuts:
    """A character is not inert if it may make its row rare, or start a token deep inside a word."""
    entries, patterns = characters.entries, added.unpadded
    kinds = entries & (KIND_MASK | REORDERS)
    is_separator = (kinds == ALONE) | (kinds == SPACE)
    flags = (kinds == LETTER) * np.uint16(INERT | SOLID)
    if all(is_separator[ord(text[0])] for text in patterns.normalized):
        flags[kinds == DROPPED] = INERT  # they cannot stretch a match

    def firsts(texts: Iterable[str]) -> NDArray[np.uint32]:
        fronts = (text[:_NEAR_A_WORDS_END] for text in texts)
        return code_points(
            each[0] for each in fronts if not is_separator[code_points([each])].any()
        )

    flags[firsts(patterns.raw)] = 0
    if len(codes := firsts(patterns.normalized)):
        rows = np.flatnonzero(np.isin(characters.expansions, codes).any(axis=1))
        flags[np.isin(entries & (CODE_MASK | EXPANDS), np.append(codes, rows | EXPANDS))] = 0
    return np.asarray(flags, np.uint16)


def _in_the_way(
    codes: NDArray[np.integer], are_words: NDArray[np.bool_], tokens: dict[str, int], joined: slice
) -> NDArray[np.bool_]:
    """A `single_word` token is joined to its neighbours too, if they can be part of a word."""
    parts = (text if entry & SINGLE_WORD else text[joined] for text, entry in tokens.items())
    has_single_words = any(entry & SINGLE_WORD for entry in tokens.values())
    return np.isin(codes, code_points(parts)) | (are_words & has_single_words)
