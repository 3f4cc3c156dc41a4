"""Sets of a tile's slots, as bits."""

from typing import Annotated, TypeAlias

from ...structs import I32, SHARED, U32, UINT32, Cells, Pointer
from ..language import atomic_and, atomic_or, device, i32, u32
from .warp import (
    WARP,
    ballot,
    count_ones,
    from_lane,
    from_lane_below,
    highest_bit,
    join,
    lane,
    low_bits,
    trailing_zeros,
)

LANE_BYTES = 32
TILE_BYTES = WARP * LANE_BYTES
VECTOR_BYTES = 16
LONGEST_REACH = LANE_BYTES - 1

Mask: TypeAlias = U32
"""A set spread over the warp: each lane holds the bits of its own 32 slots."""

SharedMask: TypeAlias = Annotated[Cells[int], Pointer(UINT32, SHARED)]
"""A set in shared memory, where any lane can reach any bit. It has a cell for each lane."""


@device
def lane_start() -> I32:
    return lane() * LANE_BYTES


@device
def before(position: I32) -> Mask:
    return low_bits(position - lane_start())


@device
def between(begin: I32, end: I32) -> Mask:
    return before(end) & ~before(begin)


@device
def of_previous_lane(mask: Mask) -> Mask:
    previous = from_lane_below(mask, 1)
    return 0 if lane() == 0 else previous


@device
def following(mask: Mask) -> Mask:
    """The slots that follow those of `mask`."""
    return mask << 1 | of_previous_lane(mask) >> LANE_BYTES - 1


@device
def contains(mask: Mask, position: I32) -> bool:
    return from_lane(mask, position // LANE_BYTES) >> position % LANE_BYTES & 1 != 0


@device
def first_of(mask: Mask) -> I32:
    """TILE_BYTES if the mask is empty."""
    lanes = ballot(mask != 0)
    if lanes == 0:
        return TILE_BYTES
    return from_lane(lane_start() + trailing_zeros(mask), trailing_zeros(lanes))


@device
def last_of(mask: Mask) -> I32:
    """The mask must not be empty."""
    lanes = ballot(mask != 0)
    return from_lane(lane_start() + highest_bit(mask), highest_bit(lanes))


@device
def has_slot(mask: SharedMask, position: I32) -> bool:
    return mask[position // LANE_BYTES] >> position % LANE_BYTES & 1 != 0


@device
def add_slot(mask: SharedMask, position: I32) -> None:
    atomic_or(mask, position // LANE_BYTES, u32(1) << position % LANE_BYTES)


@device
def _range_in(part: I32, begin: I32, end: I32) -> U32:
    """The bits of one lane's part that lie between two positions."""
    return low_bits(end - part * LANE_BYTES) & ~low_bits(begin - part * LANE_BYTES)


@device
def remove_slot(mask: SharedMask, position: I32) -> None:
    atomic_and(mask, position // LANE_BYTES, ~(u32(1) << position % LANE_BYTES))


@device
def remove_slots(mask: SharedMask, begin: I32, end: I32) -> None:
    """Only the first and the last part are shared with other words.

    With an atomic in the loop, the compiler could not prove that the warp comes together again.
    """
    part, last = begin // LANE_BYTES, (end - 1) // LANE_BYTES
    atomic_and(mask, part, ~_range_in(part, begin, end))
    atomic_and(mask, last, ~_range_in(last, begin, end))
    while part + 1 < last:
        part += 1
        mask[part] = 0


@device
def count_slots(mask: SharedMask, begin: I32, end: I32) -> I32:
    count = i32(0)
    part = begin // LANE_BYTES
    while part * LANE_BYTES < end:
        count += count_ones(mask[part] & _range_in(part, begin, end))
        part += 1
    return count


@device
def reach_from(mask: SharedMask, position: I32) -> I32:
    """One more than how many slots in a row it has after `position`, up to LONGEST_REACH.

    It needs a last cell of zero.
    """
    parts = mask + position // LANE_BYTES
    onward = u32(join(parts[1], parts[0]) >> position % LANE_BYTES)
    return count_ones(onward ^ onward + 2)  # the carry runs through them
