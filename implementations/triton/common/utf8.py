"""Decoding and checking UTF-8."""

import triton
import triton.language as tl

from ...models import cuts
from .warp import highest_bit, low_bits

CODE_POINTS = tl.constexpr(cuts.CODE_POINTS)
LONGEST_UTF8 = tl.constexpr(4)
FIRST_SURROGATE = tl.constexpr(0xD800)
SURROGATES = tl.constexpr(0x800)


@triton.jit
def is_continuation(byte: tl.tensor) -> tl.tensor:
    return byte & 0xC0 == 0x80


@triton.jit
def leading_ones(byte: tl.tensor) -> tl.tensor:
    """In the lowest byte. A lead byte has as many as its character has bytes; ASCII has none."""
    return 7 - highest_bit(~byte.to(tl.uint32) & 0xFF)


@triton.jit
def decode_utf8(four: tl.tensor) -> tuple[tl.tensor, tl.tensor, tl.tensor]:
    """The character that starts in the lowest byte: its code, its length, and if it is valid."""
    ones = leading_ones(four)
    length = tl.minimum(tl.maximum(ones, 1), LONGEST_UTF8)
    # Join the payloads as if there were four bytes, then drop those that do not belong.
    lead = four & (tl.full((), 0x7F, tl.uint32) >> ones.to(tl.uint32))
    joined = lead << 18 | (four & 0x3F00) << 4 | (four & 0x3F0000) >> 10 | (four >> 24) & 0x3F
    code = joined >> (24 - 6 * length).to(tl.uint32)

    smallest = tl.where(ones == 2, 0x80, tl.where(ones == 3, 0x800, 0x10000))
    continued = (four ^ 0x80808000) & 0xC0C0C000 & low_bits(8 * length) == 0
    in_range = (code >= smallest) & (code < CODE_POINTS) & (code - FIRST_SURROGATE >= SURROGATES)
    valid = (ones == 0) | ((ones >= 2) & (ones <= LONGEST_UTF8) & continued & in_range)
    return code.to(tl.int32), length, valid


@triton.jit
def character_start(data: tl.tensor, byte: tl.tensor, active: tl.tensor) -> tl.tensor:
    """Where the character that holds `byte` starts, in text that has been checked."""
    for _ in range(LONGEST_UTF8 - 1):
        byte -= is_continuation(tl.load(data + byte, mask=active, other=0)).to(tl.int64)
    return byte


@triton.jit
def character_end(data: tl.tensor, byte: tl.tensor, active: tl.tensor) -> tl.tensor:
    start = character_start(data, byte, active)
    return start + tl.maximum(leading_ones(tl.load(data + start, mask=active, other=0)), 1)


@triton.jit
def code_at(data: tl.tensor, byte: tl.tensor, active: tl.tensor) -> tl.tensor:
    """In text that has been checked."""
    four = tl.load(data + byte, mask=active, other=0).to(tl.uint32)
    length = leading_ones(four)
    for i in range(1, LONGEST_UTF8):
        four |= tl.load(data + byte + i, mask=active & (i < length), other=0).to(tl.uint32) << 8 * i
    return decode_utf8(four)[0]
