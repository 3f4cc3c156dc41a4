"""Numba's bit and warp functions with 32-bit types, and how a warp shares out words."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import cuda
from numba.cuda import libdevice

from ...structs import I32, U32, U64
from ..language import AnyContext, device, i32, i64, native, u32, u64

ALL_LANES = 0xFFFFFFFF

WARP = 32

Splitter = TypeVar("Splitter", bound=Any)


@device
def thread() -> I32:
    return i32(cuda.threadIdx.x)


@device
def lane() -> I32:
    return thread() % WARP


@device
def sync_warp() -> None:
    cuda.syncwarp(ALL_LANES)


@device
def ballot(vote: bool) -> U32:
    return u32(cuda.ballot_sync(ALL_LANES, vote))


@device
def any_lane(vote: bool) -> bool:
    return bool(cuda.any_sync(ALL_LANES, vote))


@device
def all_lanes(vote: bool) -> bool:
    return bool(cuda.all_sync(ALL_LANES, vote))


@device
def from_lane(value: I32, source: I32) -> I32:
    return i32(cuda.shfl_sync(ALL_LANES, native(value), native(source)))


@device
def from_lane_below(value: I32, distance: I32) -> I32:
    """A lane with none that far below it gets its own value."""
    return i32(cuda.shfl_up_sync(ALL_LANES, native(value), native(distance)))


@device
def running_sum(value: I32) -> I32:
    """The sum of `value` over this lane and those before it."""
    distance = i32(1)
    while distance < WARP:
        earlier = from_lane_below(value, distance)
        if lane() >= distance:
            value += earlier
        distance *= 2
    return value


@device
def count_ones(bits: U32) -> I32:
    return i32(cuda.popc(native(bits)))


@device
def leading_zeros(bits: U32) -> I32:
    return i32(cuda.clz(native(bits)))


@device
def trailing_zeros(bits: U32) -> I32:
    return leading_zeros(u32(cuda.brev(native(bits))))


@device
def highest_bit(bits: U32) -> I32:
    return 31 - leading_zeros(bits)


@device
def join(high: U32, low: U32) -> U64:
    """Shifted and then narrowed, it is one funnel shift."""
    return u64(high) << 32 | low


@device
def low_bits(count: I32) -> U32:
    """The lowest `count` bits: none if it is negative, all if it is 32 or more."""
    return ~u32(~u64(0) << min(max(count, 0), 32))


@device
def bits_from(first: I32) -> U32:
    return ~low_bits(first)


@device
def permute_bytes(low: I32, high: I32, selector: I32) -> U32:
    """Each hexadecimal digit of `selector` picks one of the eight bytes."""
    return u32(libdevice.byte_perm(native(low), native(high), native(selector)))


@device
def byte_of(word: U32, index: I32) -> U32:
    return permute_bytes(word, 0, 0x4440 + index)


@device
def multiply_high(left: U64, right: U64) -> U64:
    return u64(libdevice.umul64hi(native(i64(left)), native(i64(right))))


@device
def warp_in_block() -> I32:
    """From a shuffle, so that the compiler knows that the lanes agree."""
    return from_lane(thread() // WARP, 0)


@device
def split_words(
    context: AnyContext,
    count: I32,
    splitter: Splitter,
    is_idle: Callable[[Splitter], bool],
    start: Callable[[AnyContext, Splitter, int], Splitter],
    step: Callable[[AnyContext, Splitter], Splitter],
    finish: Callable[[AnyContext, Splitter], Splitter],
) -> None:
    """Has an idle `splitter` in each lane work through `count` words, which `start` numbers.

    Lanes that have finished a word take the next ones.
    """
    taken = i32(0)
    while taken < count:
        idle = ballot(is_idle(splitter))
        index = taken + count_ones(idle & low_bits(lane()))
        if is_idle(splitter) and index < count:
            splitter = start(context, splitter, index)
        taken += count_ones(idle)

        enough_idle = context.variant.refill_lanes if taken < count else i32(WARP)
        while True:
            steps = i32(0)
            while steps < context.variant.steps_per_check:
                if not is_idle(splitter):
                    splitter = step(context, splitter)
                steps += 1
            if count_ones(ballot(is_idle(splitter))) >= enough_idle:
                break
        if is_idle(splitter):
            splitter = finish(context, splitter)
        sync_warp()
