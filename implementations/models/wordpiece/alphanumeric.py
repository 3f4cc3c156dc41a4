"""A second trie, for words of ASCII letters and digits: most pieces cost it a single load.

A piece starts at the node of its first two characters, which is found by arithmetic. A node knows
which children it has, so no load is spent on learning that a piece has ended. It also holds the
longest piece on the path to it, so a kernel has nothing to remember.

It serves only letters that are pieces by themselves, both at a word's start and further on. A word
of those can never be unknown. One other letter leaves its whole tile to the general trie.

`reference/wordpiece/table_lookup.py` is the lookup in plain integers.
"""

import string
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from ..ids import NO_ID
from ..trie import Root, list_levels

ALPHANUMERIC = string.digits + string.ascii_letters
ASCII_CODES = 128
PAIRS = ASCII_CODES * ASCII_CODES
"""The nodes begin with this many for a later piece of a word, and as many for its first."""
END_OF_WORD = ord(":")
"""Stands for a character past the end. It is no letter, and lies in the digits' cache line."""
LENGTH_SHIFT = 24
LONGEST_PIECE = 255

NODE = np.dtype([("children", "<u8"), ("before_children", "<u4"), ("piece", "<u4")])
"""`children` has a bit for each child's character. They lie in that order after `before_children`.
`piece` is an id, with its length above it."""

_ROOTS = (Root.WORD, Root.CONTINUATION)


def served_letters(branches: Mapping[Root, Mapping[str, int]]) -> str:
    """There are none if a piece is too long for a node."""
    too_long = (piece for root in _ROOTS for piece in branches[root] if len(piece) > LONGEST_PIECE)
    letters = "" if any(map(_is_alphanumeric, too_long)) else ALPHANUMERIC
    return "".join(c for c in letters if all(c in branches[root] for root in _ROOTS))


def build_alphanumeric_trie(branches: Mapping[Root, Mapping[str, int]]) -> NDArray[np.void]:
    levels = list(list_levels({root: _alphanumeric(branches[root]) for root in _ROOTS}))
    nodes = np.zeros(len(_ROOTS) * PAIRS + sum(len(level.codes) for level in levels[2:]), NODE)
    pairs = nodes["piece"][: len(_ROOTS) * PAIRS].reshape(-1, ASCII_CODES)
    used = pairs.size
    places = pieces = np.empty(0, np.int64)
    for length, (parents, codes, ids) in enumerate(levels, start=1):
        shorter = NO_ID if length == 1 else pieces[parents]
        pieces = np.where(ids == NO_ID, shorter, ids | length << LENGTH_SHIFT)
        if length == 1:
            places = (parents == Root.WORD) * ASCII_CODES + codes
            pairs[places] = pieces[:, None]
            continue
        if length == 2:
            places = places[parents] * ASCII_CODES + codes
        else:
            places = _place_children(nodes, used, places[parents], codes)
            used += len(places)
        nodes["piece"][places] = pieces
    return nodes


def _is_alphanumeric(piece: str) -> bool:
    return piece.isascii() and piece.isalnum()


def _alphanumeric(pieces: Mapping[str, int]) -> dict[str, int]:
    return {
        piece: token
        for piece, token in pieces.items()
        if _is_alphanumeric(piece) and len(piece) <= LONGEST_PIECE
    }


def _place_children(
    nodes: NDArray[np.void], first_place: int, parents: NDArray[np.int64], codes: NDArray[np.int64]
) -> NDArray[np.int64]:
    order = np.lexsort((codes, parents))
    families, eldest = np.unique(parents[order], return_index=True)
    nodes["before_children"][families] = first_place + eldest - 1
    bits = codes - 6 * (codes // 32) - 42  # 0-9 for digits, 10 for END_OF_WORD, then A-Z and a-z
    np.bitwise_or.at(nodes["children"], parents, np.uint64(1) << bits.astype(np.uint64))
    return first_place + np.argsort(order)
