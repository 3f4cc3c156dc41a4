"""Finds words. The tile is shared out at cuts, and each lane runs the automaton over its range.

models/bpe/automaton.py explains the table.
"""

from collections.abc import Callable

from ...models.bpe.automaton import ENDS, MAY_END, RETREATS, START, STATE_MASK
from ...models.bpe.characters import CLASS_MASK, CONTINUATION, END
from ...models.bpe.fields import CUTS_SHIFT
from ...models.cuts import MOST_RULES
from ...structs import I32, U32
from ..common.masks import LANE_BYTES, Mask, add_slot, between, first_between, lane_start
from ..common.utf8 import View
from ..common.warp import WARP, ballot, from_lane, lane, low_bits, sync_warp, trailing_zeros
from ..language import device, i32, u32
from .tile import Context, Range, kind_at


@device
def own_cuts(context: Context, kind: U32) -> U32:
    return kind >> CUTS_SHIFT


@device
def class_cuts(context: Context, kind: U32) -> U32:
    """All those of the split, as if there were no added tokens."""
    return context.small.class_cuts[kind & CLASS_MASK]


@device
def first_cut(context: Context, view: View, cuts_of: Callable[[Context, int], int]) -> Mask:
    """The first cut after a character that starts in the lane's bytes, if it lies in them too."""
    position = max(lane_start(), view.first)
    end = min(lane_start() + LANE_BYTES, view.end)
    left = u32(0)
    while position < end:
        kind = kind_at(context, position)
        cuts = cuts_of(context, kind)
        if left & cuts:
            return u32(1) << position % LANE_BYTES
        if kind & CLASS_MASK != CONTINUATION:
            left = cuts >> MOST_RULES
        position += 1
    return 0


@device
def own_range(cuts: Mask, end: I32) -> Range:
    """From the lane's first of `cuts` to the next lane's, or to `end`. If it has none, empty."""
    begin = lane_start() + trailing_zeros(cuts) if cuts else end
    later_lanes = ballot(cuts != 0) & ~low_bits(lane() + 1)
    next_begin = from_lane(begin, trailing_zeros(later_lanes) % WARP)
    return Range(begin, next_begin if cuts != 0 and later_lanes != 0 else end)


@device
def _mark_word_ends(context: Context, own: Range) -> None:
    tile = context.tile
    position = may_end = own.begin
    text_end = first_between(tile.row_starts, position + 1, own.end)
    state = i32(START)
    more = position < own.end
    while more:
        kind = kind_at(context, position) & CLASS_MASK if position < text_end else u32(END)
        entry = context.small.automaton[state + i32(kind)]
        if entry & MAY_END:
            may_end = position
        if entry & RETREATS:
            position = may_end
        if entry & (ENDS | RETREATS):
            add_slot(tile.word_ends, position)
        state = entry & STATE_MASK
        if position == text_end:
            more = position < own.end
            if more:
                text_end = first_between(tile.row_starts, position + 1, own.end)
            state = i32(START)
        elif entry & RETREATS == 0:
            position += 1


@device
def find_words(context: Context, view: View, own: Range, end: I32) -> Mask:
    """Returns the slots before `end` where a word starts, and leaves the others in `joined`."""
    tile = context.tile
    tile.word_ends[lane()] = between(view.first, view.first + 1)
    sync_warp()
    _mark_word_ends(context, own)
    sync_warp()
    inside = between(view.first, end)
    starts = tile.word_ends[lane()] & inside
    tile.joined[lane()] = inside & ~starts
    if lane() == 0:
        tile.joined[WARP] = 0  # `reach_from` reads past the last lane
    return starts
