"""What a warp does together, and counting bits.

Triton has no ballot or shuffle. In a program of one warp a reduction compiles to one `redux`, and
a `gather` to one shuffle.
"""

import triton
import triton.language as tl
from triton.language.extra.cuda import libdevice

LANES = tl.constexpr(32)


@triton.jit
def count_true(condition: tl.tensor) -> tl.tensor:
    return tl.sum(condition.to(tl.int32), axis=0)


@triton.jit
def true_before(condition: tl.tensor) -> tl.tensor:
    """For each element, how many earlier ones are true."""
    ones = condition.to(tl.int32)
    return tl.cumsum(ones, axis=0) - ones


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
