"""Sets of a tile's slots, as bits.

A mask is a `uint32` tensor, in which each lane holds the bits of its own 32 slots. A shared mask is
a pointer to the same in a program's memory, where any lane can reach any bit.
"""

from typing import NamedTuple

import triton
import triton.language as tl

from .memory import clear_bits, load, set_bits, store
from .warp import (
    LANE_BITS,
    LANES,
    any_lane,
    ballot,
    bit_at,
    count_bits,
    count_earlier,
    funnel_right,
    highest_bit,
    lane,
    low_bits,
    lowest_bit,
    running_sum,
    shuffle,
    sync_lanes,
    value_in_lane,
    without_highest,
)

LANE_BYTES = tl.constexpr(32)
TILE_BYTES = tl.constexpr(LANES.value * LANE_BYTES.value)
SHARED_MASK_BYTES = 4 * (LANES.value + 1)
"""The last cell is for `reach_from`, and must be zero there."""
LONGEST_REACH = tl.constexpr(31)
LIST_SIZE = tl.constexpr(TILE_BYTES.value // 2)
"""Most tiles need no more, and the L1 cache gets what shared memory leaves."""
_BITS_PER_CHECK = tl.constexpr(3)


class Listing(NamedTuple):
    size: tl.tensor
    before_lane: tl.tensor
    """How many of the mask's positions lie in earlier lanes."""
    left: tl.tensor
    """A mask of those that did not fit."""
    is_last: tl.tensor


@triton.jit
def no_slots() -> tl.tensor:
    return tl.zeros((LANES,), tl.uint32)


@triton.jit
def lane_start() -> tl.tensor:
    return lane() * LANE_BYTES


@triton.jit
def before(position: tl.tensor) -> tl.tensor:
    return low_bits(position - lane_start())


@triton.jit
def between(begin: tl.tensor, end: tl.tensor) -> tl.tensor:
    return before(end) & ~before(begin)


@triton.jit
def only(position: tl.tensor) -> tl.tensor:
    return between(position, position + 1)


@triton.jit
def of_previous_lane(mask: tl.tensor) -> tl.tensor:
    return tl.where(lane() == 0, 0, shuffle(mask, lane() - 1))


@triton.jit
def of_next_lane(mask: tl.tensor) -> tl.tensor:
    return tl.where(lane() == LANES - 1, 0, shuffle(mask, lane() + 1))


@triton.jit
def following(mask: tl.tensor) -> tl.tensor:
    """The slots that follow those of `mask`."""
    return mask << 1 | of_previous_lane(mask) >> 31


@triton.jit
def preceding(mask: tl.tensor) -> tl.tensor:
    return mask >> 1 | of_next_lane(mask) << 31


@triton.jit
def contains(mask: tl.tensor, position: tl.tensor) -> tl.tensor:
    """For a scalar position."""
    return value_in_lane(mask, position >> LANE_BITS) & bit_at(position) != 0


@triton.jit
def first_in_lane(mask: tl.tensor) -> tl.tensor:
    return lane_start() + lowest_bit(mask)


@triton.jit
def first_of(mask: tl.tensor) -> tl.tensor:
    """TILE_BYTES if the mask is empty."""
    return tl.min(tl.where(mask != 0, first_in_lane(mask), TILE_BYTES), axis=0)


@triton.jit
def last_of(mask: tl.tensor) -> tl.tensor:
    """-1 if the mask is empty."""
    return tl.max(tl.where(mask != 0, lane_start() + highest_bit(mask), -1), axis=0)


@triton.jit
def load_own(shared: tl.tensor) -> tl.tensor:
    return load(shared + lane())


@triton.jit
def store_own(shared: tl.tensor, mask: tl.tensor) -> None:
    store(shared + lane(), mask)


@triton.jit
def has_slot(shared: tl.tensor, position: tl.tensor, active: tl.tensor) -> tl.tensor:
    """False in the lanes that are not active."""
    return load(shared + (position >> LANE_BITS), active) & bit_at(position) != 0


@triton.jit
def add_slot(shared: tl.tensor, position: tl.tensor, active: tl.tensor) -> None:
    set_bits(shared + (position >> LANE_BITS), bit_at(position), active)


@triton.jit
def remove_slot(shared: tl.tensor, position: tl.tensor, active: tl.tensor) -> None:
    clear_bits(shared + (position >> LANE_BITS), bit_at(position), active)


@triton.jit
def _part_between(part: tl.tensor, begin: tl.tensor, end: tl.tensor) -> tl.tensor:
    return low_bits(end - part * LANE_BYTES) & ~low_bits(begin - part * LANE_BYTES)


@triton.jit
def remove_between(shared: tl.tensor, begin: tl.tensor, end: tl.tensor, active: tl.tensor) -> None:
    part = begin >> LANE_BITS
    while any_lane(active):
        clear_bits(shared + part, _part_between(part, begin, end), active)
        part += 1
        active &= part * LANE_BYTES < end


@triton.jit
def count_between(
    shared: tl.tensor, begin: tl.tensor, end: tl.tensor, active: tl.tensor
) -> tl.tensor:
    part = begin >> LANE_BITS
    count = tl.zeros((LANES,), tl.int32)
    while any_lane(active):
        count += count_bits(load(shared + part, active) & _part_between(part, begin, end))
        part += 1
        active &= part * LANE_BYTES < end
    return count


@triton.jit
def first_between(
    shared: tl.tensor, begin: tl.tensor, end: tl.tensor, active: tl.tensor
) -> tl.tensor:
    """The first position from `begin` on, or `end` if there is none before that."""
    part = begin >> LANE_BITS
    active &= begin < end
    while any_lane(active):
        found = load(shared + part, active) & _part_between(part, begin, end)
        end = tl.where(found != 0, part * LANE_BYTES + lowest_bit(found), end)
        part += 1
        active &= part * LANE_BYTES < end
    return end


@triton.jit
def slots_from(shared: tl.tensor, position: tl.tensor) -> tl.tensor:
    """Its 32 bits from `position` on."""
    part = shared + (position >> LANE_BITS)
    return funnel_right(load(part), load(part + 1), position)


@triton.jit
def reach_from(shared: tl.tensor, position: tl.tensor) -> tl.tensor:
    """One more than how many positions in a row it has after `position`, up to LONGEST_REACH."""
    onward = slots_from(shared, position)
    return count_bits(onward ^ (onward + 2))  # the carry runs through them


@triton.jit
def end_of_word(joined: tl.tensor, begin: tl.tensor) -> tl.tensor:
    """`joined` is a shared mask of the slots that go on with the word before them."""
    last = begin
    goes_on = True
    while goes_on:
        reach = reach_from(joined, last)
        last += reach - 1
        goes_on = any_lane(reach == LONGEST_REACH)
    return last + 1


@triton.jit
def make_list(entries: tl.tensor, waiting: tl.tensor) -> Listing:
    """Lists a mask's positions in order: all if they fit, or else those of half the lanes."""
    through_lane = running_sum(count_bits(waiting))
    size = value_in_lane(through_lane, LANES - 1)
    fits, mask = size <= LIST_SIZE, waiting
    if not fits:
        size = value_in_lane(through_lane, LIST_SIZE // LANE_BYTES - 1)
        mask = tl.where(lane_start() < LIST_SIZE, waiting, 0)
    listing = Listing(size, through_lane - count_bits(waiting), waiting ^ mask, fits)
    sync_lanes()
    # From the top, since the highest bit is found in one instruction and the lowest in two.
    end = through_lane
    while any_lane(mask != 0):
        for i in tl.static_range(1, _BITS_PER_CHECK + 1):
            bit = highest_bit(mask)
            store(entries + end - i, lane_start() + bit, mask != 0)
            mask = without_highest(mask, bit)
        end -= _BITS_PER_CHECK
    sync_lanes()
    return listing


@triton.jit
def sift_words(
    words: tl.tuple, entries: tl.tensor, count: tl.tensor, look_up: tl.constexpr, keep: tl.constexpr
) -> tl.tensor:
    """Looks up each listed word. Those that are not found stay listed, and are counted.

    `look_up(words, begin)` returns a `found`, and what `keep(words, begin, word, active)` needs.
    """
    misses = 0
    done = 0
    while done < count:
        active = done + lane() < count
        begin = load(entries + tl.minimum(done + lane(), count - 1))
        word = look_up(words, begin)
        missed = active & ~word.found
        missing = ballot(missed)
        sync_lanes()  # a word's load takes in the slots of its neighbours
        keep(words, begin, word, active & word.found)
        store(entries + misses + count_earlier(missing), begin, missed)
        misses += count_bits(missing)
        sync_lanes()
        done += LANES
    return misses
