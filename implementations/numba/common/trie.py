"""The trie of models/trie.py, for Numba."""

from typing import NamedTuple

from ...models.ids import NO_ID
from ...models.trie import LEAF, SPILL_FLAGS, SPILL_STRIDE
from ...structs import U32, record
from ..language import AnyTables, device


@record
class Walk(NamedTuple):
    node: U32
    detour: U32
    """Past the slots that held another edge than the one sought."""


@record
class TrieStep(NamedTuple):
    walk: Walk
    taken: bool
    """Whether the walk took the character; if not, offer it again unless `is_last`."""
    is_last: bool
    """Whether no longer piece can exist."""
    id: U32
    """Of the piece so far, if the character was taken and is not a gap."""


@device
def walk_on(tables: AnyTables, walk: Walk, code: U32, is_gap: bool) -> TrieStep:
    """One load and no branch, so that a lane that meets a collision holds up no other."""
    hashed = walk.node * tables.edge_multiplier >> tables.edge_shift
    slot = (hashed + code + walk.detour) & tables.last_edge
    edge = tables.edges[slot]

    found = (edge.parent == walk.node) & (edge.code == code)
    taken = found | is_gap
    is_leaf = edge.flags >= LEAF
    never_spilled = edge.flags >> code % SPILL_FLAGS & 1 == 0
    moved = Walk(slot if found else walk.node, 0 if taken else walk.detour + SPILL_STRIDE)
    is_last = found & is_leaf | (not taken) & never_spilled
    return TrieStep(moved, taken, is_last, edge.id if found else NO_ID)
