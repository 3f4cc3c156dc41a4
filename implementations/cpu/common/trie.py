"""Walking the trie of models/trie.py."""

from typing import Protocol

from ...host.language import UInt32s, inlined
from ...models.trie import CODE, FLAGS, ID, LEAF, PARENT, SPILL_FLAGS, SPILL_STRIDE

NO_EDGE = -1
LOW_32_BITS = 2**32 - 1

_EDGE_CELLS = 4


class HasTrie(Protocol):
    @property
    def edges(self) -> UInt32s: ...
    @property
    def multiplier(self) -> int: ...
    @property
    def shift(self) -> int: ...


@inlined
def follow_edge(lookup: HasTrie, node: int, code: int) -> int:
    """One step down the trie: the next node or `NO_EDGE`."""
    slot = ((node * lookup.multiplier & LOW_32_BITS) >> lookup.shift) + code
    while True:
        slot &= LOW_32_BITS >> lookup.shift
        edge = slot * _EDGE_CELLS
        if (lookup.edges[edge + PARENT] ^ node) | (lookup.edges[edge + CODE] ^ code) == 0:
            return slot
        if not lookup.edges[edge + FLAGS] >> (code & (SPILL_FLAGS - 1)) & 1:
            return NO_EDGE
        slot += SPILL_STRIDE


@inlined
def id_at(lookup: HasTrie, node: int) -> int:
    return lookup.edges[node * _EDGE_CELLS + ID]


@inlined
def is_leaf(lookup: HasTrie, node: int) -> bool:
    return lookup.edges[node * _EDGE_CELLS + FLAGS] & LEAF != 0
