"""Sets of a tile's slots. A mask is a `uint32` tensor with a strip's bits in each element."""

import triton
import triton.language as tl

from .. import tuning
from .warp import count_bits, highest_bit, low_bits, lowest_bit

STRIP_BYTES = tl.constexpr(32)
TILE_BYTES = tl.constexpr(tuning.TILE_BYTES)
STRIPS = tl.constexpr(tuning.TILE_BYTES // STRIP_BYTES.value)
VECTOR_BYTES = tl.constexpr(16)


@triton.jit
def is_empty(mask: tl.tensor) -> tl.tensor:
    return tl.max(mask, axis=0) == 0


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
    """TILE_BYTES if the mask is empty."""
    return tl.min(tl.where(mask != 0, strip_starts() + lowest_bit(mask), TILE_BYTES), axis=0)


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

    The tile's last slot must not be in it.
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
