"""Decoding and checking UTF-8."""

from typing import NamedTuple

from ...device.chunk import TextBytes
from ...models.cuts import CODE_POINTS
from ...structs import I32, I64, U32, record
from ..language import device, i32, u32
from .warp import leading_zeros, low_bits

LONGEST_UTF8 = 4
_FIRST_SURROGATE = 0xD800
_SURROGATES = 0x800


@record
class Decoded(NamedTuple):
    code: U32
    length: I32
    """In bytes; 0 if they are not UTF-8."""


@device
def is_continuation(byte: U32) -> bool:
    return byte & 0xC0 == 0x80


@device
def leading_ones(byte: U32) -> I32:
    """In the lowest byte. A lead byte has as many as its character has bytes; ASCII has none."""
    return leading_zeros(~(byte << 24))


@device
def decode_utf8(four: U32) -> Decoded:
    """The character that starts in the lowest byte of `four`."""
    length = leading_ones(four)
    if length == 0:
        return Decoded(four & 0x7F, 1)

    # Join the payloads as if there were four bytes, then drop those that do not belong.
    joined = (four & u32(0x7F) >> length) << 18 | (four & 0x3F00) << 4
    joined |= (four & 0x3F0000) >> 10 | (four & 0x3F000000) >> 24
    code = joined >> 6 * max(LONGEST_UTF8 - length, 0)
    smallest = 0x80 if length == 2 else 0x800 if length == 3 else 0x10000
    continued = (four ^ 0x80808000) & 0xC0C0C000 & low_bits(8 * length) == 0
    well_formed = (length >= 2) & (length <= LONGEST_UTF8) & continued & (code >= smallest)
    is_scalar = (code < CODE_POINTS) & (code - _FIRST_SURROGATE >= _SURROGATES)
    return Decoded(code, length if well_formed & is_scalar else 0)


@device
def character_start(data: TextBytes, byte: I64) -> I64:
    """In text that has been checked."""
    while is_continuation(data[byte]):
        byte -= 1
    return byte


@device
def code_at(data: TextBytes, byte: I64) -> U32:
    """In text that has been checked."""
    four = u32(data[byte])
    index = i32(1)
    while index < leading_ones(data[byte]):
        four |= u32(data[byte + index]) << 8 * index
        index += 1
    return decode_utf8(four).code
