"""Seeks the longest string of the trie that starts at one slot, a step at a time."""

from typing import NamedTuple

from ...models.ids import NO_ID
from ...structs import I32, U32, record
from ..language import device
from .trie import TrieStep, Walk


@record
class Found(NamedTuple):
    entry: U32
    """Or NO_ID."""
    last: I32
    """The slot of its last character."""
    end: I32


@record
class Search(NamedTuple):
    walk: Walk
    position: I32
    is_over: bool
    could_go_on: bool
    """Whether a longer string was possible where it stopped."""
    longest: Found


@device
def search_from(root: U32, start: I32) -> Search:
    return Search(Walk(root, 0), start, False, False, Found(NO_ID, 0, 0))


@device
def no_search() -> Search:
    return Search(Walk(0, 0), 0, True, False, Found(NO_ID, 0, 0))


@device
def advance(search: Search, step: TrieStep, width: I32, goes_on: bool) -> Search:
    """`step` is the walk's, for a character of `width` slots.

    `goes_on` says whether a string may take in the slot after that character.
    """
    after = search.position + width
    longest = Found(step.id, search.position, after) if step.id != NO_ID else search.longest
    is_over = step.is_last | step.taken & (not goes_on)
    position = after if step.taken else search.position
    return Search(step.walk, position, is_over, not step.is_last, longest)
