"""Finds words. The tile is shared out at cuts, and each lane runs the split's automaton over its
own range. models/bpe/automaton.py explains the table.
"""

import triton
import triton.language as tl

from ...models.bpe.fields import DeviceTables
from ..common.masks import (
    add_slot,
    before,
    between,
    first_between,
    first_in_lane,
    lane_start,
    load_own,
    no_slots,
    store_own,
)
from ..common.memory import array_at, load
from ..common.utf8 import View
from ..common.warp import (
    LANES,
    any_lane,
    ballot,
    bit_at,
    lane,
    low_bits,
    lowest_bit,
    shuffle,
    sync_lanes,
)
from .tables import (
    CLASS_MASK,
    CONTINUATION,
    CUTS_SHIFT,
    END,
    ENDS,
    MAY_END,
    MOST_RULES,
    RETREATS,
    START,
    STATE_MASK,
)
from .tile import Range, Tile, set_joined

BYTES_PER_CHECK = tl.constexpr(4)
"""The steps of the automaton between two votes on whether all lanes have finished."""


@triton.jit
def first_cut(tables: DeviceTables, tile: Tile, view: View, by_class: tl.constexpr) -> tl.tensor:
    """The first cut after a character that starts in the lane's bytes, if it lies in them too.

    With `by_class` it may be any cut of the split, and otherwise no added token reaches across it.
    """
    inside = between(view.first, view.end)
    found, left = no_slots(), no_slots()
    place = 0
    while any_lane((found == 0) & (inside & ~low_bits(place) != 0)):
        four = load(array_at(tile.kinds, 0, tl.uint32) + (lane_start() + place >> 2))
        for i in range(4):
            entry = tl.load(tables.kinds + (four >> 8 * i & 0xFF))
            if by_class:
                cuts = tl.load(tables.class_cuts + (entry & CLASS_MASK)).to(tl.uint32)
            else:
                cuts = entry >> CUTS_SHIFT
            slot = inside & bit_at(place + i)
            found |= tl.where(left & cuts != 0, slot, 0)
            is_character = (slot != 0) & (entry & CLASS_MASK != CONTINUATION)
            left = tl.where(is_character, cuts >> MOST_RULES, left)
        place += 4
    return found & ~(found - 1)


@triton.jit
def own_range(cuts: tl.tensor, end: tl.tensor) -> Range:
    """From the lane's first of `cuts` to the next lane's, or to `end`. Empty if it has none."""
    begin = tl.where(cuts != 0, first_in_lane(cuts), end)
    later_lanes = ballot(cuts != 0) & ~low_bits(lane() + 1)
    next_begin = shuffle(begin, lowest_bit(later_lanes))
    return Range(begin, tl.where((cuts != 0) & (later_lanes != 0), next_begin, end))


@triton.jit
def mark_word_ends(tables: DeviceTables, tile: Tile, own: Range) -> None:
    """A lane that comes to the end of a row waits there, at START and END, which change nothing."""
    position, may_end, text_end = own.begin, own.begin, own.begin
    state = tl.full((LANES,), START, tl.int32)
    is_running = tl.zeros((LANES,), tl.int1)
    while any_lane(is_running | (position < own.end)):
        starts = ~is_running & (position < own.end)
        if any_lane(starts):
            row_end = first_between(tile.row_starts, position + 1, own.end, starts)
            text_end = tl.where(starts, row_end, text_end)
            is_running |= starts
        for _ in range(BYTES_PER_CHECK):
            byte_class = tl.load(tables.kinds + load(tile.kinds + position)) & CLASS_MASK
            column = tl.where(position < text_end, byte_class.to(tl.int32), END)
            entry = tl.load(tables.automaton + (state + column)).to(tl.int32)
            retreats = entry & RETREATS != 0
            may_end = tl.where(entry & MAY_END != 0, position, may_end)
            position = tl.where(retreats, may_end, position)
            add_slot(tile.word_ends, position, entry & (ENDS | RETREATS) != 0)
            is_running = position < text_end
            state = tl.where(is_running, entry & STATE_MASK, START)
            position += (is_running & ~retreats).to(tl.int32)


@triton.jit
def find_words(
    tables: DeviceTables, tile: Tile, view: View, cuts: tl.tensor, end: tl.tensor
) -> tl.tensor:
    """Returns the slots before `end` where a word starts, and leaves the others in `joined`."""
    store_own(tile.word_ends, between(view.first, view.first + 1))
    sync_lanes()
    mark_word_ends(tables, tile, own_range(cuts & before(end), end))
    sync_lanes()
    inside = between(view.first, end)
    starts = load_own(tile.word_ends) & inside
    set_joined(tile, inside & ~starts)
    return starts
