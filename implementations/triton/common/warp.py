"""What a warp does together, and counting bits.

A program is one warp, and a tensor has an element a lane. Without INLINE_PTX a vote is a reduction,
which compiles to one `redux`, and a shuffle is a `gather`.
"""

import triton
import triton.language as tl
from triton.language.extra.cuda import libdevice

from .. import tuning
from . import ptx
from .ptx import INLINE_PTX

LANES = tl.constexpr(32)
LANE_BITS = tl.constexpr(5)
REFILL_LANES = tl.constexpr(tuning.REFILL_LANES)
STEPS_PER_CHECK = tl.constexpr(tuning.STEPS_PER_CHECK)


@triton.jit
def lane() -> tl.tensor:
    return tl.arange(0, LANES)


@triton.jit
def count_bits(bits: tl.tensor) -> tl.tensor:
    return libdevice.popc(bits.to(tl.int32))


@triton.jit
def highest_bit(bits: tl.tensor) -> tl.tensor:
    """-1 if there is none."""
    return ptx.highest_bit(bits) if INLINE_PTX else 31 - libdevice.clz(bits.to(tl.int32))


@triton.jit
def lowest_bit(bits: tl.tensor) -> tl.tensor:
    """32 if there is none."""
    return count_bits(~bits & (bits - 1))


@triton.jit
def bit_at(position: tl.tensor) -> tl.tensor:
    """Only the position's low five bits count."""
    return tl.full((), 1, tl.uint32) << (position & 31).to(tl.uint32)


@triton.jit
def low_bits(count: tl.tensor) -> tl.tensor:
    """Any count will do, though a shift by 32 or more is undefined."""
    count = tl.maximum(count, 0)
    if INLINE_PTX:
        bits = ptx.low_bits(count)
    else:
        ones = tl.full((), 0xFFFFFFFF, tl.uint64)
        bits = ~(ones << tl.minimum(count, 32).to(tl.uint64)).to(tl.uint32)
    return bits


@triton.jit
def without_highest(bits: tl.tensor, highest: tl.tensor) -> tl.tensor:
    """Clears the bit that `highest_bit` found, if it found one."""
    return bits & (ptx.low_bits(highest) if INLINE_PTX else ~bit_at(highest))


@triton.jit
def funnel_right(low: tl.tensor, high: tl.tensor, shift: tl.tensor) -> tl.tensor:
    """32 bits of the pair from bit `shift % 32` on. Both are `uint32`."""
    pair = high.to(tl.uint64) << 32 | low.to(tl.uint64)
    return (pair >> (shift & 31).to(tl.uint64)).to(tl.uint32)


@triton.jit
def sync_lanes() -> None:
    """After it, each lane sees what the others wrote before it."""
    if INLINE_PTX:
        ptx.sync_lanes()
    else:
        tl.debug_barrier()


@triton.jit
def ballot(condition: tl.tensor) -> tl.tensor:
    """A scalar with a bit for each lane."""
    if INLINE_PTX:
        lanes = ptx.as_scalar(ptx.ballot(condition))
    else:
        lanes = tl.sum(tl.where(condition, bit_at(lane()), 0), axis=0)
    return lanes


@triton.jit
def any_lane(condition: tl.tensor) -> tl.tensor:
    if INLINE_PTX:
        found = ptx.as_scalar(ptx.vote_any(condition).to(tl.int32))
    else:
        found = tl.max(condition.to(tl.int32), axis=0)
    return found != 0


@triton.jit
def all_lanes(condition: tl.tensor) -> tl.tensor:
    return ~any_lane(~condition)


@triton.jit
def count_true(condition: tl.tensor) -> tl.tensor:
    return count_bits(ballot(condition))


@triton.jit
def count_earlier(lanes: tl.tensor) -> tl.tensor:
    """For each lane, how many of a ballot's come before it."""
    return count_bits(lanes & low_bits(lane()))


@triton.jit
def shuffle(values: tl.tensor, lanes: tl.tensor) -> tl.tensor:
    """For each lane, the 32-bit value in the one that it names, modulo LANES."""
    if INLINE_PTX:
        found = ptx.shuffle(values, lanes)
    else:
        found = tl.gather(values, lanes & LANES - 1, axis=0)
    return found


@triton.jit
def value_in_lane(values: tl.tensor, chosen: tl.tensor) -> tl.tensor:
    """A scalar."""
    if INLINE_PTX:
        found = ptx.as_scalar(ptx.shuffle(values, tl.full((LANES,), chosen, tl.int32)))
    else:
        found = tl.sum(tl.where(lane() == chosen & LANES - 1, values, 0), axis=0)
    return found


@triton.jit
def running_sum(values: tl.tensor) -> tl.tensor:
    """Over each lane and those before it."""
    if INLINE_PTX:
        for i in tl.static_range(LANE_BITS):
            values = ptx.add_earlier_lane(values, tl.full((LANES,), 1 << i, tl.int32))
    else:
        values = tl.cumsum(values, axis=0)
    return values


@triton.jit
def split_words(
    words: tl.tuple,
    count: tl.tensor,
    state: tl.tuple,
    is_idle: tl.constexpr,
    start: tl.constexpr,
    step: tl.constexpr,
    finish: tl.constexpr,
) -> None:
    """Has a state machine in each lane work through `count` words, taking the next when idle.

    `start(words, state, index, active)`, `step(words, state)` and `finish(words, state)` return the
    new state. All lanes run them: `step` must leave the idle ones alone, and `finish` the others.
    """
    taken = 0
    while taken < count:
        idle = ballot(is_idle(state))
        index = taken + count_earlier(idle)
        state = start(words, state, index, is_idle(state) & (index < count))
        taken += count_bits(idle)

        enough_idle = tl.where(taken < count, REFILL_LANES, LANES)
        is_busy = True
        while is_busy:
            for _ in tl.static_range(STEPS_PER_CHECK):
                state = step(words, state)
            is_busy = count_true(is_idle(state)) < enough_idle
        state = finish(words, state)
        sync_lanes()
