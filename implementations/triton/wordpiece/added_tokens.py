"""Takes special and added tokens out of a tile: leftmost, then longest, never overlapping."""

import triton
import triton.language as tl

from ...device.chunk import Chunk
from ...models.wordpiece.fields import DeviceTables
from ..common.masks import STRIPS, before, between, contains, first_of, is_empty, strip_starts
from ..common.warp import count_true, lowest_bit
from .lookups import cursor_at, step_trie
from .output import report_rare_row
from .tables import CODE_MASK, NO_ID, RARE_ID, RAW_ADDED_ROOT
from .tile import TOKEN, Classes, Tile, View, is_character, width_of

UNDECIDED = tl.constexpr(NO_ID.value + 1)
"""Stands for an id where the tile ends before it is known which token starts there, if any."""


@triton.jit
def match_first(
    chunk: Chunk,
    tables: DeviceTables,
    tile: Tile,
    view: View,
    root: tl.constexpr,
    candidates: tl.tensor,
    passable: tl.tensor,
) -> tuple[tl.tensor, tl.tensor]:
    """In each strip, the id and the end of the longest token at its first candidate."""
    walking = candidates != 0
    start = tl.where(walking, strip_starts() + lowest_bit(candidates), 0)
    if root != RAW_ADDED_ROOT:
        walking &= is_character(tl.load(tile.slots + start))
    position, end = start, start
    longest = tl.full((STRIPS,), NO_ID, tl.int32)
    cursor = cursor_at(root, start)
    while count_true(walking) > 0:
        if root == RAW_ADDED_ROOT:
            slot = tl.load(chunk.data + view.base + position, mask=walking, other=0).to(tl.int32)
        else:
            slot = tl.load(tile.slots + position, mask=walking, other=0)
        cursor, step = step_trie(tables, cursor, slot & CODE_MASK)
        position = tl.where(walking & step.taken, position + width_of(slot), position)
        is_longer = walking & (step.id != NO_ID)
        longest, end = tl.where(is_longer, step.id, longest), tl.where(is_longer, position, end)

        walking &= ~step.is_last
        is_cut_short = walking & (position >= view.end)
        longest = tl.where(is_cut_short & ~view.is_last, UNDECIDED, longest)
        walking &= ~is_cut_short & (contains(passable, position) | (position == start))
    return longest, end


@triton.jit
def take_added_tokens(
    chunk: Chunk,
    tables: DeviceTables,
    tile: Tile,
    view: View,
    classes: Classes,
    root: tl.constexpr,
    candidates: tl.tensor,
    passable: tl.tensor,
) -> tuple[View, Classes]:
    """Finds the tokens that start at one of `candidates` and go on only through `passable`.

    Shortens the view to leave an undecided one to the next tile.
    """
    matches = tl.zeros((STRIPS,), tl.uint32)
    while not is_empty(candidates):
        found, _ = match_first(chunk, tables, tile, view, root, candidates, passable)
        matches |= tl.where(found != NO_ID, candidates & ~(candidates - 1), 0)
        candidates &= candidates - 1

    # An earlier match hides those that it overlaps, so they are taken one by one.
    while not is_empty(matches):
        start = first_of(matches)
        chosen = between(start, start + 1)
        ids, ends = match_first(chunk, tables, tile, view, root, chosen, passable)
        token = tl.max(tl.where(chosen != 0, ids, 0), axis=0)
        end = tl.where(token == UNDECIDED, view.end, tl.max(ends, axis=0))
        if (token == UNDECIDED) & (start > view.first):
            view = View(view.base, view.first, start, view.is_last)
            classes = keep_only(classes, before(start))
        else:
            # Only hundreds of dropped characters in a token leave a whole tile undecided.
            token = tl.where(token == UNDECIDED, RARE_ID, token)
            if token == RARE_ID:
                report_rare_row(chunk)
            tl.debug_barrier()
            tl.store(tile.slots + start, token | TOKEN)
            tl.debug_barrier()
            classes = add_token(classes, chosen, between(start, end))
        matches &= ~before(end)
    return view, classes


@triton.jit
def keep_only(classes: Classes, kept: tl.tensor) -> Classes:
    letters, alone, starts, rests = classes
    return Classes(letters & kept, alone & kept, starts & kept, rests & kept)


@triton.jit
def add_token(classes: Classes, start: tl.tensor, whole: tl.tensor) -> Classes:
    letters, alone, starts, rests = keep_only(classes, ~whole)
    return Classes(letters, alone, starts | start, rests | whole & ~start)
