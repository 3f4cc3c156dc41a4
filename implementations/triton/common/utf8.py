"""A tile's text: loading it, and decoding and checking its UTF-8."""

from typing import NamedTuple

import triton
import triton.language as tl
from triton.language.extra.cuda import libdevice

from ...device.chunk import Chunk
from ...models import cuts
from .masks import LANE_BYTES, TILE_BYTES, following, lane_start, make_list
from .memory import VECTOR_BYTES, array_at, load, load_once, load_vector, store_vector
from .warp import (
    LANES,
    any_lane,
    funnel_right,
    highest_bit,
    lane,
    low_bits,
    sync_lanes,
    value_in_lane,
)

CODE_POINTS = tl.constexpr(cuts.CODE_POINTS)
LONGEST_UTF8 = tl.constexpr(4)
FIRST_SURROGATE = tl.constexpr(0xD800)
SURROGATES = tl.constexpr(0x800)
FIRST_NON_ASCII = tl.constexpr(0x80)
LANE_WORDS = tl.constexpr(LANE_BYTES.value // 4)


class View(NamedTuple):
    """The part of the tile that holds text."""

    base: tl.tensor
    """The position of slot 0 in the data."""
    first: tl.tensor
    """The first slot to encode."""
    end: tl.tensor
    is_last: tl.tensor
    """Whether it is sure that no word or token goes on, as where the segment ends."""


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


@triton.jit
def view_from(chunk: Chunk, end_byte: tl.tensor, start: tl.tensor, position: tl.tensor) -> View:
    """The tile that is loaded from `start` on, and encoded from `position` on."""
    base = start - ((chunk.data + start).to(tl.int64) & VECTOR_BYTES - 1)
    end = tl.minimum(end_byte - base, TILE_BYTES).to(tl.int32)
    return View(base, (position - base).to(tl.int32), end, end_byte - base <= TILE_BYTES)


@triton.jit
def ending_at(view: View, end: tl.tensor) -> View:
    return View(view.base, view.first, end, view.is_last)


@triton.jit
def leave_out_last_character(view: View, firsts: tl.tensor) -> View:
    """It may be cut short. `firsts` are the bytes that do not continue a character."""
    last = value_in_lane(lane_start() + highest_bit(firsts), LANES - 1)
    return ending_at(view, tl.where(view.is_last, view.end, last))


@triton.jit
def load_text(chunk: Chunk, view: View) -> tuple[tl.tensor, ...]:
    """Each lane's bytes, in LANE_WORDS of `uint32`. Those outside the data read as zeros."""
    if (view.base >= 0) & (view.base + TILE_BYTES <= chunk.size):
        source = chunk.data + view.base + lane_start()
        front, back = load_once(source), load_once(source + VECTOR_BYTES)
        text = front[0], front[1], front[2], front[3], back[0], back[1], back[2], back[3]
    else:
        text = _load_bytes(chunk, view.base + lane_start())
    return text


@triton.jit
def _load_bytes(chunk: Chunk, position: tl.tensor) -> tuple[tl.tensor, ...]:
    """Shifts them in from the top, in a loop that stays small."""
    zero = tl.zeros((LANES,), tl.uint32)
    text = zero, zero, zero, zero, zero, zero, zero, zero
    for _ in range(LANE_WORDS):
        four = zero
        for i in range(4):
            inside = (position >= 0) & (position < chunk.size)
            four |= tl.load(chunk.data + position, mask=inside, other=0).to(tl.uint32) << 8 * i
            position += 1
        text = text[1], text[2], text[3], text[4], text[5], text[6], text[7], four
    return text


@triton.jit
def store_bytes(tile_text: tl.tensor, text: tl.tuple) -> None:
    store_vector(tile_text + lane_start(), (text[0], text[1], text[2], text[3]))
    store_vector(tile_text + lane_start() + VECTOR_BYTES, (text[4], text[5], text[6], text[7]))


@triton.jit
def reload_bytes(tile_text: tl.tensor) -> tuple[tl.tensor, ...]:
    source = tile_text + lane_start()
    front, back = load_vector(source), load_vector(source + VECTOR_BYTES)
    return front[0], front[1], front[2], front[3], back[0], back[1], back[2], back[3]


@triton.jit
def _flag_eight(byte_flags: tl.tensor, low: tl.tensor, high: tl.tensor) -> tl.tensor:
    """An entry has a flag in each of its bytes, so eight shifted ones make a byte of each mask."""
    flags = tl.zeros((LANES,), tl.uint32)
    for i in range(8):
        byte = tl.where(i < 4, low, high) >> 8 * (i & 3) & 0xFF
        flags += tl.load(byte_flags + byte) << i
    return flags


@triton.jit
def _permute(low: tl.tensor, high: tl.tensor, selector: tl.constexpr) -> tl.tensor:
    selectors = tl.full((LANES,), selector, tl.int32)
    return libdevice.byte_perm(low.to(tl.int32), high.to(tl.int32), selectors).to(tl.uint32)


@triton.jit
def flag_bytes(text: tl.tuple, byte_flags: tl.tensor) -> tuple[tl.tensor, ...]:
    """Four masks of the bytes, by a table in global memory with an entry for each value."""
    eights = [_flag_eight(byte_flags, text[i], text[i + 1]) for i in (0, 2, 4, 6)]
    # Transpose the four by four bytes.
    front_01, back_01 = [_permute(eights[i], eights[i + 1], 0x5140) for i in (0, 2)]
    front_23, back_23 = [_permute(eights[i], eights[i + 1], 0x7362) for i in (0, 2)]
    return (
        _permute(front_01, back_01, 0x5410),
        _permute(front_01, back_01, 0x7632),
        _permute(front_23, back_23, 0x5410),
        _permute(front_23, back_23, 0x7632),
    )


@triton.jit
def read_character(
    text: tl.tensor, position: tl.tensor, end: tl.tensor
) -> tuple[tl.tensor, tl.tensor, tl.tensor]:
    """As `decode_utf8`. It is invalid too if a stray continuation byte follows it."""
    aligned = array_at(text, 0, tl.uint32) + (position >> 2)
    low, high = load(aligned), load(aligned + 1)
    code, length, valid = decode_utf8(funnel_right(low, high, 8 * position))
    eight = high.to(tl.uint64) << 32 | low.to(tl.uint64)
    next_byte = (eight >> (8 * ((position & 3) + length)).to(tl.uint64)).to(tl.uint32)
    after = position + length
    return code, length, valid & ((after == end) | ((after < end) & ~is_continuation(next_byte)))


@triton.jit
def decode_each(
    target: tl.tuple,
    text: tl.tensor,
    entries: tl.tensor,
    leads: tl.tensor,
    continuations: tl.tensor,
    row_starts: tl.tensor,
    end: tl.tensor,
    visit: tl.constexpr,
) -> tl.tensor:
    """Returns the first invalid slot, or TILE_BYTES.

    It calls `visit(target, position, code, length, active)` for the characters that start at
    `leads`, a lane a character, in order.
    """
    # Strays join the list, where they fail in their turn: the first fault is the one to report.
    waiting = leads | continuations & (~following(leads | continuations) | row_starts)
    invalid = TILE_BYTES
    has_more = True
    while has_more:
        listing = make_list(entries, waiting)
        done = 0
        while (done < listing.size) & (invalid == TILE_BYTES):
            position = load(entries + tl.minimum(done + lane(), listing.size - 1))
            code, length, valid = read_character(text, position, end)
            if any_lane(~valid):
                invalid = tl.min(tl.where(valid, TILE_BYTES, position), axis=0)
            else:
                sync_lanes()
                visit(target, position, code, length, done + lane() < listing.size)
                sync_lanes()
            done += LANES
        waiting, has_more = listing.left, ~listing.is_last & (invalid == TILE_BYTES)
    return invalid
