"""Sets of a window's slots. A mask is a `uint32` tensor with the bits of a strip in each element.

Triton has no ballot or shuffle. In a program of one warp a reduction compiles to one `redux`, and
a `gather` to one shuffle.
"""

import triton
import triton.language as tl
from triton.language.extra.cuda import libdevice

from warppiece.implementations.triton.kernel.constants import STRIP_BYTES, STRIPS, WINDOW_BYTES


@triton.jit
def count_true(condition: tl.tensor) -> tl.tensor:
    return tl.sum(condition.to(tl.int32), axis=0)


@triton.jit
def true_before(condition: tl.tensor) -> tl.tensor:
    """For each element, how many earlier ones are true."""
    ones = condition.to(tl.int32)
    return tl.cumsum(ones, axis=0) - ones


@triton.jit
def is_empty(mask: tl.tensor) -> tl.tensor:
    return tl.max(mask, axis=0) == 0


@triton.jit
def count_bits(bits: tl.tensor) -> tl.tensor:
    return libdevice.popc(bits.to(tl.int32))


@triton.jit
def highest_bit(bits: tl.tensor) -> tl.tensor:
    """-1 if there is none."""
    return 31 - libdevice.clz(bits.to(tl.int32))


@triton.jit
def lowest_bit(bits: tl.tensor) -> tl.tensor:
    """32 if there is none."""
    return count_bits(~bits & (bits - 1))


@triton.jit
def low_bits(count: tl.tensor) -> tl.tensor:
    """Any count will do, though a shift by 32 or more is undefined."""
    clamped = tl.minimum(tl.maximum(count, 0), 32)
    return ~(tl.full((), 0xFFFFFFFF, tl.uint64) << clamped.to(tl.uint64)).to(tl.uint32)


@triton.jit
def strip_starts() -> tl.tensor:
    return tl.arange(0, STRIPS) * STRIP_BYTES


@triton.jit
def before(position: tl.tensor) -> tl.tensor:
    return low_bits(position - strip_starts())


@triton.jit
def between(begin: tl.tensor, end: tl.tensor) -> tl.tensor:
    return before(end) & ~before(begin)


@triton.jit
def of_previous_strip(mask: tl.tensor) -> tl.tensor:
    strip = tl.arange(0, STRIPS)
    return tl.where(strip > 0, tl.gather(mask, tl.maximum(strip - 1, 0), axis=0), 0)


@triton.jit
def following(mask: tl.tensor) -> tl.tensor:
    """The slots that follow those of `mask`."""
    return mask << 1 | of_previous_strip(mask) >> 31


@triton.jit
def first_of(mask: tl.tensor) -> tl.tensor:
    """WINDOW_BYTES if the mask is empty."""
    return tl.min(tl.where(mask != 0, strip_starts() + lowest_bit(mask), WINDOW_BYTES), axis=0)


@triton.jit
def last_of(mask: tl.tensor) -> tl.tensor:
    """-1 if the mask is empty."""
    return tl.max(tl.where(mask != 0, strip_starts() + highest_bit(mask), -1), axis=0)


@triton.jit
def at_strip_of(per_strip: tl.tensor, positions: tl.tensor) -> tl.tensor:
    return tl.gather(per_strip, (positions.to(tl.uint32) // STRIP_BYTES).to(tl.int32), axis=0)


@triton.jit
def place_in_strip(positions: tl.tensor) -> tl.tensor:
    return positions.to(tl.uint32) % STRIP_BYTES


@triton.jit
def contains(mask: tl.tensor, positions: tl.tensor) -> tl.tensor:
    return (at_strip_of(mask, positions) >> place_in_strip(positions) & 1) != 0


@triton.jit
def count_before(mask: tl.tensor, positions: tl.tensor) -> tl.tensor:
    """How many slots of `mask` lie before each position."""
    through_strip = at_strip_of(tl.cumsum(count_bits(mask), axis=0), positions)
    return through_strip - count_bits(at_strip_of(mask, positions) >> place_in_strip(positions))


@triton.jit
def with_next_strip(mask: tl.tensor) -> tl.tensor:
    """Each strip's bits, with those of the strip after it above them."""
    later = tl.gather(mask, tl.minimum(tl.arange(0, STRIPS) + 1, STRIPS - 1), axis=0)
    return later.to(tl.uint64) << STRIP_BYTES | mask


@triton.jit
def end_of_runs(pairs: tl.tensor, positions: tl.tensor) -> tl.tensor:
    """The first slot from each position on that is not in a mask, given `with_next_strip` of it.

    The window's last slot must not be in it.
    """
    longest = STRIP_BYTES
    while longest == STRIP_BYTES:
        onward = at_strip_of(pairs, positions) >> place_in_strip(positions)
        run = lowest_bit(~onward.to(tl.uint32))
        positions += run
        longest = tl.max(run, axis=0)
    return positions


@triton.jit
def write_list(entries: tl.tensor, mask: tl.tensor) -> tl.tensor:
    """Writes the positions of `mask` in order, and returns their number."""
    left = count_bits(mask)
    count = tl.sum(left, axis=0)
    rounds = tl.max(left, axis=0)
    # From the top, since the highest bit is found in one instruction and the lowest in two.
    entry = entries + tl.cumsum(left, axis=0)
    while rounds > 0:
        bit = highest_bit(mask) & 31
        entry -= 1
        tl.store(entry, strip_starts() + bit, mask=mask != 0)
        mask &= ~(tl.full((), 1, tl.uint32) << bit.to(tl.uint32))
        rounds -= 1
    return count
