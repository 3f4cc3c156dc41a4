"""Sets of a tile's slots, as bits and as lists."""

from collections.abc import Callable
from typing import Annotated, NamedTuple, TypeAlias

from ...models.ids import NO_ID
from ...structs import I32, SHARED, U32, UINT8, UINT16, UINT32, Cells, Pointer, record
from ..language import AnyContext, atomic_and, atomic_or, device, i32, u32
from .warp import (
    WARP,
    all_lanes,
    ballot,
    count_ones,
    from_lane,
    from_lane_below,
    highest_bit,
    join,
    lane,
    low_bits,
    running_sum,
    sync_warp,
    trailing_zeros,
)

LANE_BYTES = 32
TILE_BYTES = WARP * LANE_BYTES
VECTOR_BYTES = 16
LONGEST_REACH = LANE_BYTES - 1
LIST_SIZE = TILE_BYTES // 2
"""Most tiles need no more, and the L1 cache gets what shared memory leaves."""

SharedBytes: TypeAlias = Annotated[Cells[int], Pointer(UINT8, SHARED)]
SharedHalves: TypeAlias = Annotated[Cells[int], Pointer(UINT16, SHARED)]
SharedWords: TypeAlias = Annotated[Cells[int], Pointer(UINT32, SHARED)]

Mask: TypeAlias = U32
"""A set spread over the warp: each lane holds the bits of its own 32 slots."""

SharedMask: TypeAlias = SharedWords
"""A set in shared memory, where any lane can reach any bit. It has a cell for each lane."""
MASK_BYTES = 4 * (WARP + 1)
"""The last cell is for `reach_from`."""


def whole_vectors(size: int) -> int:
    """Rounded up, so that what follows so many bytes is aligned."""
    return -(-size // VECTOR_BYTES) * VECTOR_BYTES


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
def only(position: I32) -> Mask:
    return between(position, position + 1)


@device
def of_previous_lane(mask: Mask) -> Mask:
    previous = from_lane_below(mask, 1)
    return 0 if lane() == 0 else previous


@device
def of_next_lane(mask: Mask) -> Mask:
    later = from_lane(mask, (lane() + 1) % WARP)
    return 0 if lane() == WARP - 1 else later


@device
def following(mask: Mask) -> Mask:
    """The slots that follow those of `mask`."""
    return mask << 1 | of_previous_lane(mask) >> LANE_BYTES - 1


@device
def preceding(mask: Mask) -> Mask:
    """The slots that precede those of `mask`."""
    return mask >> 1 | of_next_lane(mask) << LANE_BYTES - 1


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
def slots_from(mask: SharedMask, position: I32) -> U32:
    """Its 32 bits from `position` on."""
    parts = mask + position // LANE_BYTES
    return join(parts[1], parts[0]) >> position % LANE_BYTES


@device
def reach_from(mask: SharedMask, position: I32) -> I32:
    """One more than how many slots in a row it has after `position`, up to LONGEST_REACH.

    It needs a last cell of zero.
    """
    onward = slots_from(mask, position)
    return count_ones(onward ^ onward + 2)  # the carry runs through them


@device
def end_of_word(joined: SharedMask, begin: I32) -> I32:
    """`joined` has the slots that go on with the word before them."""
    last = begin
    while True:
        reach = reach_from(joined, last)
        last += reach - 1
        if reach < LONGEST_REACH:
            return last + 1


@record
class Listing(NamedTuple):
    length: I32
    before_lane: I32
    """How many of the mask's positions lie in earlier lanes."""
    left_over: Mask
    is_last: bool


@device
def unlisted(mask: Mask) -> Listing:
    """What a loop over the lists of `mask` starts from."""
    return Listing(0, 0, mask, False)


@device
def make_list(listed: SharedHalves, mask: Mask) -> Listing:
    """Lists the positions of `mask` in order: if they do not fit, those of half the lanes."""
    through_lane = running_sum(count_ones(mask))
    fits = all_lanes(through_lane <= LIST_SIZE)
    last_lane = i32(WARP - 1 if fits else LIST_SIZE // LANE_BYTES - 1)
    left_over = mask if lane() > last_lane else u32(0)
    length = from_lane(through_lane, last_lane)
    listing = Listing(length, through_lane - count_ones(mask), left_over, fits)
    mask ^= left_over
    sync_warp()
    # From the top, since the highest bit is found in fewer instructions than the lowest.
    entry = listed + through_lane
    while mask != 0:
        bit = highest_bit(mask)
        entry = entry + -1
        entry[0] = lane_start() + bit
        mask ^= u32(1) << bit
    sync_warp()
    return listing


@device
def sift_words(
    context: AnyContext,
    count: I32,
    look_up: Callable[[AnyContext, int, int], int],
    put_token: Callable[[AnyContext, int, int, int, bool], None],
) -> I32:
    """Gives its id to each listed word that is one token. Keeps the others, and counts them.

    From a word's first slot and its length, `look_up` gives its id or NO_ID.
    """
    tile = context.tile
    done = misses = i32(0)
    while done < count:
        active = done + lane() < count
        begin = tile.listed[min(done + lane(), count - 1)]
        length = reach_from(tile.joined, begin)
        token = look_up(context, begin, length)
        missing = ballot(active & (token == NO_ID))
        sync_warp()  # a word's load takes in the slots of its neighbours
        if active & (token != NO_ID):
            put_token(context, begin, begin + length - 1, token, True)
        if active & (token == NO_ID):
            tile.listed[misses + count_ones(missing & low_bits(lane()))] = begin
        misses += count_ones(missing)
        sync_warp()
        done += WARP
    return misses
