"""Every string of a vocabulary in one trie, stored as a hash table of its edges.

An edge's slot comes from a hash of the whole prefix that it ends, so the address of each step is
known before the previous step's load returns. The edge holds its parent's slot and its own
character, and both are compared: by induction the match is exact, whatever the hash does.

`reference/table_lookup.py` is the lookup in plain integers.
"""

import random
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

# Kernels keep an id in 21 bits, with the two highest values reserved.
MAX_ID = 1_999_999
RARE_ID = 0x1FFFFE
"""Emitted in a row that the reference tokenizer must encode instead."""
NO_ID = 0x1FFFFF

PARENT, CODE, ID, FLAGS = range(4)
"""The columns of `Trie.edges`."""
SPILL_FLAGS = 16
"""Flag `code % 16` says that an edge with such a code wanted this slot and lies further on."""
LEAF = 1 << SPILL_FLAGS
"""Flag: no edge leaves this one."""
NO_PARENT = 0xFFFFFFFF

ROTATION = 5
_CODE_BITS = 21
_SLOTS_PER_EDGE = 4  # at least; a warp waits for its unluckiest lane, so collisions are dear


class Root(IntEnum):
    """Where a walk starts: both the first edge's parent and the first state of the hash."""

    WORD = 0xFFFFFFF0
    CONTINUATION = 0xFFFFFFF1
    RAW_ADDED = 0xFFFFFFF2  # its characters are UTF-8 bytes
    NORMALIZED_ADDED = 0xFFFFFFF3


@dataclass(frozen=True)
class Trie:
    edges: NDArray[np.uint32]
    """(2 ** (32 - shift), 4)."""
    multiplier: int
    shift: int


@dataclass(frozen=True)
class _Edges:
    """Edges before they have slots. A parent is a `Root` or an index into these arrays."""

    parents: NDArray[np.int64]
    codes: NDArray[np.int64]
    ids: NDArray[np.int64]
    hashes: NDArray[np.uint32]
    ranks: NDArray[np.int64]
    """The lowest id at or below each edge. Vocabularies list common pieces first."""


def build_trie(branches: Mapping[Root, Mapping[str, int]], rng: random.Random) -> Trie:
    multiplier = draw_multiplier(rng)
    found = _list_edges(branches, multiplier)
    bits = max(_SLOTS_PER_EDGE * len(found.codes), 2).bit_length()
    slots, flags = _place(found, bits)

    has_edge_parent = found.parents < min(Root)
    parents = found.parents.copy()
    parents[has_edge_parent] = slots[found.parents[has_edge_parent]]
    flags[slots] |= LEAF
    flags[parents[has_edge_parent]] &= LEAF - 1

    edges = np.empty((1 << bits, 4), np.uint32)
    edges[:] = (NO_PARENT, 0, NO_ID, 0)
    edges[slots, PARENT] = parents
    edges[slots, CODE] = found.codes
    edges[slots, ID] = found.ids
    edges[:, FLAGS] = flags
    return Trie(edges, multiplier, 32 - bits)


def draw_multiplier(rng: random.Random) -> int:
    """An odd 32-bit number that spreads neighbouring characters evenly over the top bits."""
    while True:
        multiplier = rng.getrandbits(32) | 1
        multiples = np.sort(np.arange(256, dtype=np.uint32) * np.uint32(multiplier))
        if np.diff(multiples).min() >= 2**32 // 1024:
            return multiplier


def _list_edges(branches: Mapping[Root, Mapping[str, int]], multiplier: int) -> _Edges:
    """Walk all the strings at once, a character at a time."""
    strings = [string for branch in branches.values() for string in branch]
    ids = np.array([token for branch in branches.values() for token in branch.values()], np.int64)
    if ((ids < 0) | ((ids > MAX_ID) & (ids != RARE_ID))).any():
        raise ValueError(f"token ids must lie between 0 and {MAX_ID:,}")
    text = np.frombuffer("".join(strings).encode("utf-32-le"), "<u4")
    lengths = np.fromiter(map(len, strings), np.int64, len(strings))
    roots = np.repeat(np.array(list(branches), np.int64), [len(b) for b in branches.values()])

    walking = np.argsort(ids, kind="stable")
    walking = walking[lengths[walking] > 0]
    cursors, nodes, hashes = np.cumsum(lengths) - lengths, roots, roots.astype(np.uint32)
    nothing = np.empty(0, np.int64)
    levels = [(nothing, nothing, nothing, nothing.astype(np.uint32), nothing)]
    count = depth = 0
    while len(walking):
        parents, codes = nodes[walking], text[cursors[walking] + depth]
        hashes[walking] = _extend(hashes[walking], codes, multiplier)
        keys = parents << _CODE_BITS | codes
        _, first, edge_of = np.unique(keys, return_index=True, return_inverse=True)
        depth += 1
        ending = lengths[walking] == depth
        edge_ids = np.full(len(first), NO_ID, np.int64)
        edge_ids[edge_of[ending]] = ids[walking[ending]]
        leaders = walking[first]
        levels.append((parents[first], codes[first], edge_ids, hashes[leaders], ids[leaders]))
        nodes[walking] = count + edge_of
        count += len(first)
        walking = walking[~ending]
    return _Edges(*map(np.concatenate, zip(*levels, strict=True)))


def _extend(
    hashes: NDArray[np.uint32], codes: NDArray[np.uint32], multiplier: int
) -> NDArray[np.uint32]:
    rotated = hashes << ROTATION | hashes >> (32 - ROTATION)
    return ((rotated ^ codes) * np.uint32(multiplier)).astype(np.uint32, copy=False)


def _place(edges: _Edges, bits: int) -> tuple[NDArray[np.int64], NDArray[np.uint32]]:
    """Each edge's slot, and each slot's spill flags.

    Linear probing, in rounds. Of the edges that want a free slot, the commonest gets it.
    """
    slots = edges.hashes.astype(np.int64) >> (32 - bits)
    spill_flags = (1 << edges.codes % SPILL_FLAGS).astype(np.uint32)
    taken, spilled = np.zeros(1 << bits, np.bool_), np.zeros(1 << bits, np.uint32)
    waiting = np.argsort(edges.ranks, kind="stable")
    while len(waiting):
        wanted, first = np.unique(slots[waiting], return_index=True)
        waiting = np.delete(waiting, first[~taken[wanted]])
        taken[wanted] = True
        np.bitwise_or.at(spilled, slots[waiting], spill_flags[waiting])
        slots[waiting] = (slots[waiting] + 1) % len(taken)
    return slots, spilled
