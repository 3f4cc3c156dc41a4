"""Seeks the longest string of the trie that starts at one slot, a step at a time, in each lane."""

from typing import NamedTuple

import triton
import triton.language as tl

from .trie import NO_ID, Step, TrieWalk, walk_from
from .warp import LANES


class Search(NamedTuple):
    walk: TrieWalk
    position: tl.tensor
    is_over: tl.tensor
    could_go_on: tl.tensor
    """Whether a longer string was possible where it stopped."""
    entry: tl.tensor
    """Of the longest so far, or NO_ID."""
    last: tl.tensor
    """The slot of its last character."""
    end: tl.tensor


@triton.jit
def search_from(root: tl.tensor, start: tl.tensor, active: tl.tensor) -> Search:
    """In a lane that is not active it is over."""
    zeros = tl.zeros((LANES,), tl.int32)
    return Search(walk_from(root, zeros), start, ~active, zeros != 0, zeros + NO_ID, zeros, zeros)


@triton.jit
def restart(search: Search, root: tl.tensor, start: tl.tensor, active: tl.tensor) -> Search:
    node, detour = search.walk
    return Search(
        TrieWalk(tl.where(active, root, node), tl.where(active, 0, detour)),
        tl.where(active, start, search.position),
        search.is_over & ~active,
        search.could_go_on,
        tl.where(active, NO_ID, search.entry),
        search.last,
        tl.where(active, 0, search.end),
    )


@triton.jit
def advance(
    search: Search, walk: TrieWalk, step: Step, width: tl.tensor, goes_on: tl.tensor
) -> Search:
    """`walk` and `step` come from `step_trie`, which is not active where the search is over.

    The character has `width` slots, and `goes_on` says whether a string may take in the next.
    """
    found, after = step.id != NO_ID, search.position + width
    return Search(
        walk,
        tl.where(step.taken, after, search.position),
        search.is_over | step.is_last | step.taken & ~goes_on,
        tl.where(search.is_over, search.could_go_on, ~step.is_last),
        tl.where(found, step.id, search.entry),
        tl.where(found, search.position, search.last),
        tl.where(found, after, search.end),
    )
