"""The trie of models/trie.py. A walk may be a tensor of walks, or just one."""

from typing import NamedTuple

import triton
import triton.language as tl

from ...models import ids, trie
from .memory import load_entry

NO_ID = tl.constexpr(ids.NO_ID)
RARE_ID = tl.constexpr(ids.RARE_ID)

WORD_ROOT = tl.constexpr(trie.Root.WORD.value)
CONTINUATION_ROOT = tl.constexpr(trie.Root.CONTINUATION.value)
RAW_ADDED_ROOT = tl.constexpr(trie.Root.RAW_ADDED.value)
NORMALIZED_ADDED_ROOT = tl.constexpr(trie.Root.NORMALIZED_ADDED.value)
NORMALIZED_CODES_ROOT = tl.constexpr(trie.Root.NORMALIZED_CODES.value)

_SPILL_FLAGS = tl.constexpr(trie.SPILL_FLAGS)
_SPILL_STRIDE = tl.constexpr(trie.SPILL_STRIDE)
_LEAF = tl.constexpr(trie.LEAF)


class TrieWalk(NamedTuple):
    node: tl.tensor
    detour: tl.tensor
    """Past the slots that held another edge than the one sought."""


class Step(NamedTuple):
    taken: tl.tensor
    """Whether the walk took the character. If not, offer it again unless `is_last`."""
    is_last: tl.tensor
    """Whether no longer piece can exist."""
    id: tl.tensor
    """Of the piece so far, if the character was taken and is not a gap."""


@triton.jit
def walk_from(root: tl.tensor, like: tl.tensor) -> TrieWalk:
    return TrieWalk(tl.full(like.shape, root, tl.uint32), tl.full(like.shape, 0, tl.uint32))


@triton.jit
def step_trie(
    tables: tl.tuple,
    walk: TrieWalk,
    code: tl.tensor,
    is_gap: tl.tensor = False,
    active: tl.tensor = True,
) -> tuple[TrieWalk, Step]:
    """One load and no loop, so that a lane that meets a collision does not hold up the others.

    A lane that is not active finds nothing. All those load one entry, and so cost the cache little.
    """
    label = code.to(tl.uint32)
    hashed = walk.node * tables.edge_multiplier >> tables.edge_shift
    slot = hashed + label + walk.detour & tables.last_edge
    parent, edge_label, edge_id, flags = load_entry(tables.edges, tl.where(active, slot, 0))

    found = (parent == walk.node) & (edge_label == label) & active
    taken = found | is_gap
    is_absent = flags >> label % _SPILL_FLAGS & 1 == 0
    is_last = (found & (flags >= _LEAF)) | (~taken & is_absent)
    moved = TrieWalk(
        tl.where(found, slot, walk.node), tl.where(taken, 0, walk.detour + _SPILL_STRIDE)
    )
    return moved, Step(taken, is_last, tl.where(found, edge_id.to(tl.int32), NO_ID))
