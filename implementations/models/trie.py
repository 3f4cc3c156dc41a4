"""Every string of a vocabulary in one trie, stored as a hash table of its edges.

An edge's slot is a hash of its parent's slot plus its character. So siblings are neighbours, and
the few cache lines that a GPU can spare hold the commonest edges. The edge holds its parent's slot
and its own character, and both are compared: by induction the match is exact for any hash.

`reference/wordpiece/table_lookup.py` is the lookup in plain integers.
"""

import random
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..structs import U32, record
from .ids import NO_ID, check_ids
from .tables import Upload

PARENT, CODE, ID, FLAGS = range(4)
"""The columns of `Trie.edges`."""
SPILL_FLAGS = 16
"""Flag `code % 16` says that an edge with such a code wanted this slot and lies further on."""
SPILL_STRIDE = 0x9E3779B1
"""How much further, each time. The next slot is likely to hold a sibling of this one's edge."""
LEAF = 1 << SPILL_FLAGS
"""Flag: no edge leaves this one."""
NO_PARENT = 0xFFFFFFFF

_CODE_BITS = 21
_SLOTS_PER_EDGE = 4  # at least; a warp waits for its unluckiest lane, so collisions are dear


class Root(IntEnum):
    """Where a walk starts: the first edge's parent."""

    WORD = 0xFFFFFFF0
    CONTINUATION = 0xFFFFFFF1
    # Below the others lie the entries of added.py. The first two have a character for each byte.
    RAW_ADDED = 0xFFFFFFF2
    NORMALIZED_ADDED = 0xFFFFFFF3
    NORMALIZED_CODES = 0xFFFFFFF4


@record
class Edge(NamedTuple):
    parent: U32
    code: U32
    id: U32
    flags: U32


@dataclass(frozen=True)
class Trie:
    edges: NDArray[np.uint32]
    """(2 ** (32 - shift), 4)."""
    multiplier: int
    shift: int

    def on_device(self, upload: Upload) -> dict[str, int]:
        return {
            "edges": upload(self.edges),
            "edge_multiplier": self.multiplier,
            "edge_shift": self.shift,
            "last_edge": len(self.edges) - 1,
        }


class Level(NamedTuple):
    """The edges of one depth, commonest first, before they have slots."""

    parents: NDArray[np.int64]
    """A `Root`, or else an index into the level before."""
    codes: NDArray[np.int64]
    ids: NDArray[np.int64]


def build_trie(branches: Mapping[Root, Mapping[str, int]], rng: random.Random) -> Trie:
    multiplier = draw_multiplier(rng)
    levels = list(list_levels(branches))
    bits = max(_SLOTS_PER_EDGE * sum(len(level.codes) for level in levels), 2).bit_length()
    edges = np.empty((1 << bits, 4), np.uint32)
    edges[:] = (NO_PARENT, 0, NO_ID, 0)
    slots = None
    for level in levels:
        parents = level.parents
        if slots is not None:
            parents = slots[parents]
            edges[parents, FLAGS] &= LEAF - 1
        hashes = parents.astype(np.uint32) * np.uint32(multiplier) >> np.uint32(32 - bits)
        slots = _place(edges, (hashes + level.codes) % len(edges), parents, level.codes)
        edges[slots, ID] = level.ids
        edges[slots, FLAGS] |= LEAF
    return Trie(edges, multiplier, 32 - bits)


def draw_multiplier(rng: random.Random) -> int:
    """An odd 32-bit number that spreads neighbouring characters evenly over the top bits."""
    while True:
        multiplier = rng.getrandbits(32) | 1
        multiples = np.sort(np.arange(256, dtype=np.uint32) * np.uint32(multiplier))
        if np.diff(multiples).min() >= 2**32 // 1024:
            return multiplier


def list_levels(branches: Mapping[Root, Mapping[str, int]]) -> Iterator[Level]:
    """Walk all the strings at once, a character at a time. A low id stands for a common piece."""
    for root in (Root.WORD, Root.CONTINUATION):
        check_ids(branches.get(root, {}).values())
    strings = [string for branch in branches.values() for string in branch]
    ids = np.array([token for branch in branches.values() for token in branch.values()], np.int64)
    text = np.frombuffer("".join(strings).encode("utf-32-le"), "<u4")
    lengths = np.fromiter(map(len, strings), np.int64, len(strings))
    roots = np.repeat(np.array(list(branches), np.int64), [len(b) for b in branches.values()])

    walking = np.argsort(ids, kind="stable")
    walking = walking[lengths[walking] > 0]
    cursors, nodes = np.cumsum(lengths) - lengths, roots
    depth = 0
    while len(walking):
        parents, codes = nodes[walking], text[cursors[walking] + depth].astype(np.int64)
        keys = parents << _CODE_BITS | codes
        _, first, edge_of = np.unique(keys, return_index=True, return_inverse=True)
        order = np.argsort(first)
        first, edge_of = first[order], np.argsort(order)[edge_of]
        depth += 1
        ending = lengths[walking] == depth
        edge_ids = np.full(len(first), NO_ID, np.int64)
        edge_ids[edge_of[ending]] = ids[walking[ending]]
        yield Level(parents[first], codes[first], edge_ids)
        nodes[walking] = edge_of
        walking = walking[~ending]


def _place(
    edges: NDArray[np.uint32],
    slots: NDArray[np.int64],
    parents: NDArray[np.int64],
    codes: NDArray[np.int64],
) -> NDArray[np.int64]:
    """Stores each edge in its slot or further on, and says where. The commonest go first."""
    waiting = np.arange(len(slots))
    while len(waiting):
        wanted, first = np.unique(slots[waiting], return_index=True)
        first = first[edges[wanted, PARENT] == NO_PARENT]
        placed, waiting = waiting[first], np.delete(waiting, first)
        edges[slots[placed], PARENT], edges[slots[placed], CODE] = parents[placed], codes[placed]
        flags = (1 << codes[waiting] % SPILL_FLAGS).astype(np.uint32)
        np.bitwise_or.at(edges[:, FLAGS], slots[waiting], flags)
        slots[waiting] = (slots[waiting] + SPILL_STRIDE) % len(edges)
    return slots
