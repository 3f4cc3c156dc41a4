"""A tile's text: loading it, and decoding and checking its UTF-8."""

from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, TypeAlias, TypeVar

from ...device.chunk import Chunk, Status
from ...models.cuts import CODE_POINTS
from ...structs import I32, I64, SHARED, U32, Cells, Pointer, record
from ..language import AnyContext, address_of, atomic_max, device, i32, u32, u64
from .masks import (
    TILE_BYTES,
    VECTOR_BYTES,
    Mask,
    SharedBytes,
    SharedHalves,
    SharedWords,
    following,
    lane_start,
    make_list,
    unlisted,
)
from .warp import (
    WARP,
    ballot,
    byte_of,
    from_lane,
    join,
    lane,
    leading_zeros,
    low_bits,
    permute_bytes,
    sync_warp,
    trailing_zeros,
)

BYTE_VALUES = 256
FIRST_NON_ASCII = 0x80
LONGEST_UTF8 = 4
_FIRST_SURROGATE = 0xD800
_SURROGATES = 0x800
_INVALID_BYTE = Status._fields.index("invalid_byte")

Bytes = TypeVar("Bytes", bound=Cells[int])
"""In global or in shared memory."""


@record
class Vector(NamedTuple):
    x: U32
    y: U32
    z: U32
    w: U32


TextVectors: TypeAlias = Annotated[Cells[Any], Pointer(Vector)]
SharedVectors: TypeAlias = Annotated[Cells[Any], Pointer(Vector, SHARED)]


@record
class LaneText(NamedTuple):
    front: Vector
    back: Vector


@record
class View(NamedTuple):
    """The part of the tile that holds text."""

    base: I64
    """The position of slot 0 in the data."""
    first: I32
    end: I32
    is_last: bool
    """Whether it is sure that no word or token goes on, as where the segment ends."""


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
def encode_utf8(code: U32, to: SharedBytes) -> I32:
    """Returns how many bytes it wrote."""
    length = i32(1) + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
    index = length - 1
    while index > 0:
        to[index] = 0x80 | code & 0x3F
        code >>= 6
        index -= 1
    to[0] = code if length == 1 else u32(0xFF00) >> length | code
    return length


@device
def character_start(data: Bytes, byte: I64) -> I64:
    """In text that has been checked."""
    while is_continuation(data[byte]):
        byte -= 1
    return byte


@device
def code_at(data: Bytes, byte: I64) -> U32:
    """In text that has been checked."""
    four = u32(data[byte])
    index = i32(1)
    while index < leading_ones(data[byte]):
        four |= u32(data[byte + index]) << 8 * index
        index += 1
    return decode_utf8(four).code


@device
def view_from(chunk: Chunk, segment_end: I64, start: I64, position: I64) -> View:
    """The tile that is loaded from `start` on, and encoded from `position` on."""
    base = start - i32(address_of(chunk.data + start) % VECTOR_BYTES)
    size = segment_end - base
    return View(base, position - base, min(size, TILE_BYTES), size <= TILE_BYTES)


@device
def leave_out_last_character(view: View, firsts: Mask) -> View:
    """It may be cut short. `firsts` are the bytes that do not continue a character."""
    if view.is_last:
        return view
    end = from_lane(TILE_BYTES - 1 - leading_zeros(firsts), WARP - 1)
    return View(view.base, view.first, end, False)


@device
def _vector_at(text: TextVectors) -> Vector:
    vector: Vector = text[0]
    return vector


@device
def _load_vector(chunk: Chunk, position: I64) -> Vector:
    """Bytes outside the data read as zeros."""
    if position >= 0 and position + VECTOR_BYTES <= chunk.size:
        return _vector_at(chunk.data + position)
    low = high = u64(0)
    byte = min(position + VECTOR_BYTES, chunk.size) - 1
    while byte >= position:
        high = high << 8 | low >> 56
        low = low << 8 | (chunk.data[byte] if byte >= 0 else 0)
        byte -= 1
    return Vector(low, low >> 32, high, high >> 32)


@device
def load_text(chunk: Chunk, view: View) -> LaneText:
    if lane_start() >= view.end:
        return LaneText(Vector(0, 0, 0, 0), Vector(0, 0, 0, 0))
    position = view.base + lane_start()
    return LaneText(_load_vector(chunk, position), _load_vector(chunk, position + VECTOR_BYTES))


@device
def store_bytes(cells: SharedVectors, text: LaneText) -> None:
    vectors = cells + lane_start() // VECTOR_BYTES
    vectors[0] = text.front
    vectors[1] = text.back


@device
def reload_bytes(cells: SharedVectors) -> LaneText:
    vectors = cells + lane_start() // VECTOR_BYTES
    return LaneText(vectors[0], vectors[1])


@device
def _flag_eight(byte_flags: SharedWords, low: U32, high: U32) -> U32:
    """An entry has a flag in each byte, so eight shifted entries add up to a byte of each mask."""
    flags = u32(0)
    for index in range(8):
        byte = byte_of(low if index < 4 else high, index % 4)
        flags += byte_flags[byte] << index
    return flags


@device
def flag_bytes(byte_flags: SharedWords, text: LaneText) -> Vector:
    """Four masks of the bytes, by a table with an entry for each value."""
    first = _flag_eight(byte_flags, text.front.x, text.front.y)
    second = _flag_eight(byte_flags, text.front.z, text.front.w)
    third = _flag_eight(byte_flags, text.back.x, text.back.y)
    fourth = _flag_eight(byte_flags, text.back.z, text.back.w)
    # Transpose the four by four bytes.
    front_01 = permute_bytes(first, second, 0x5140)
    front_23 = permute_bytes(first, second, 0x7362)
    back_01 = permute_bytes(third, fourth, 0x5140)
    back_23 = permute_bytes(third, fourth, 0x7362)
    return Vector(
        permute_bytes(front_01, back_01, 0x5410),
        permute_bytes(front_01, back_01, 0x7632),
        permute_bytes(front_23, back_23, 0x5410),
        permute_bytes(front_23, back_23, 0x7632),
    )


@device
def read_character(words: SharedWords, position: I32, end: I32) -> Decoded:
    """It is invalid too if a stray continuation byte follows it."""
    words = words + position // 4
    text = join(words[1], words[0]) >> 8 * (position % 4)
    character = decode_utf8(text)
    after = position + character.length
    is_followed = (after < end) & is_continuation(text >> 8 * character.length)
    return Decoded(character.code, 0 if (after > end) | is_followed else character.length)


@device
def decode_each(
    context: AnyContext,
    view: View,
    text: SharedWords,
    listed: SharedHalves,
    leads: Mask,
    continuations: Mask,
    visit: Callable[[AnyContext, View, int, Decoded], None],
) -> I32:
    """Visits each character that starts at one of `leads`, a lane a character, in order.

    Returns the first invalid slot, or TILE_BYTES.
    """
    # Strays join the list, where they fail in their turn: the first fault is the one to report.
    strays = continuations & (~following(leads | continuations) | context.tile.row_starts[lane()])
    listing = unlisted(leads | strays)
    while not listing.is_last:
        listing = make_list(listed, listing.left_over)
        done = i32(0)
        while done < listing.length:
            position = listed[min(done + lane(), listing.length - 1)]
            character = read_character(text, position, view.end)
            failed = ballot(character.length == 0)
            if failed:
                return from_lane(position, trailing_zeros(failed))
            sync_warp()
            if done + lane() < listing.length:
                visit(context, view, position, character)
            sync_warp()
            done += WARP
    return TILE_BYTES


@device
def report_invalid_byte(chunk: Chunk, byte: I64) -> None:
    if lane() == 0:
        atomic_max(chunk.status, _INVALID_BYTE, ~byte)
    sync_warp()
