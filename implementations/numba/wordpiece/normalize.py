"""Fills a tile: loads the text, checks its UTF-8, normalises it and classifies every slot.

ASCII is finished 32 bytes a lane with no branch. The other characters are listed and decoded a
lane each, so a curly quote costs one round and Russian keeps all lanes busy.
"""

from typing import Annotated, NamedTuple, TypeAlias

from ...device.chunk import Chunk
from ...models.wordpiece.characters import (
    ALONE,
    CODE_MASK,
    DROPPED,
    EXPANDS,
    KIND_MASK,
    LETTER,
    LONGEST_EXPANSION,
    RARE_CODE,
)
from ...structs import I32, I64, U32, Cells, Pointer, record
from ..common.masks import (
    TILE_BYTES,
    VECTOR_BYTES,
    Mask,
    add_slot,
    following,
    lane_start,
    of_previous_lane,
    remove_slot,
)
from ..common.utf8 import Decoded, decode_utf8, is_continuation
from ..common.warp import (
    WARP,
    any_lane,
    ballot,
    from_lane,
    join,
    lane,
    permute_bytes,
    sync_warp,
    trailing_zeros,
)
from ..language import device, i32, u32, u64
from .tile import (
    GAP,
    Context,
    SharedWords,
    Tile,
    Vector,
    View,
    make_list,
    put_character,
    put_token,
    report_rare_row,
    unlisted,
)

TextVectors: TypeAlias = Annotated[Cells[Vector], Pointer(Vector)]

_EACH_BYTE = 0x01010101
_FROM_A = (0x80 - ord("A")) * _EACH_BYTE
_PAST_Z = (0x7F - ord("Z")) * _EACH_BYTE


@record
class LaneText(NamedTuple):
    front: Vector
    back: Vector


@record
class Classes(NamedTuple):
    letters: Mask
    """The slots of words, with any dropped characters in or beside them."""
    alone: Mask
    """The first slot of each character that is a word by itself."""
    decode: Mask
    """What needs the character table; with no bit in `letters`, a continuation byte."""
    added: Mask
    """Where a raw added token may start."""


@record
class Normalized(NamedTuple):
    classes: Classes
    invalid: I32
    """The first slot that is not UTF-8, or TILE_BYTES."""


@device
def _vector_at(text: TextVectors) -> Vector:
    return text[0]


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
def _lowercase_four(four: U32) -> U32:
    # Adding to seven bits sets a byte's top bit just when it has reached a bound.
    seven = four & 0x7F * _EACH_BYTE
    capitals = (seven + _FROM_A) & ~(seven + _PAST_Z) & ~four
    return four | capitals >> 2 & 0x20 * _EACH_BYTE


@device
def _lowercase(text: Vector) -> Vector:
    return Vector(
        _lowercase_four(text.x),
        _lowercase_four(text.y),
        _lowercase_four(text.z),
        _lowercase_four(text.w),
    )


@device
def store_text(tile: Tile, text: LaneText, lowercase: bool) -> None:
    if lowercase:
        text = LaneText(_lowercase(text.front), _lowercase(text.back))
    vectors = tile.high_vectors + lane_start() // VECTOR_BYTES
    vectors[0] = text.front
    vectors[1] = text.back


@device
def _classify_eight(byte_classes: SharedWords, low: U32, high: U32) -> U32:
    """An entry has a flag in each byte, so eight shifted entries add up to a byte of each mask."""
    flags = u32(0)
    for index in range(8):
        byte = permute_bytes(low if index < 4 else high, 0, 0x4440 + index % 4)
        flags += byte_classes[byte] << index
    return flags


@device
def classify_bytes(byte_classes: SharedWords, text: LaneText) -> Classes:
    first = _classify_eight(byte_classes, text.front.x, text.front.y)
    second = _classify_eight(byte_classes, text.front.z, text.front.w)
    third = _classify_eight(byte_classes, text.back.x, text.back.y)
    fourth = _classify_eight(byte_classes, text.back.z, text.back.w)
    # Transpose the four by four bytes.
    front_01 = permute_bytes(first, second, 0x5140)
    front_23 = permute_bytes(first, second, 0x7362)
    back_01 = permute_bytes(third, fourth, 0x5140)
    back_23 = permute_bytes(third, fourth, 0x7362)
    return Classes(
        permute_bytes(front_01, back_01, 0x5410),
        permute_bytes(front_01, back_01, 0x7632),
        permute_bytes(front_23, back_23, 0x5410),
        permute_bytes(front_23, back_23, 0x7632),
    )


@device
def keep_only(classes: Classes, kept: Mask) -> Classes:
    return Classes(
        classes.letters & kept, classes.alone & kept, classes.decode & kept, classes.added & kept
    )


@device
def alone_tokens(classes: Classes) -> Mask:
    """The token of a character that is a word by itself is in its slot if ASCII, else the next."""
    return classes.alone & ~classes.decode | following(classes.alone & classes.decode)


@device
def _read_character(tile: Tile, position: I32, end: I32) -> Decoded:
    """It is invalid too if a stray continuation byte follows it."""
    words = tile.high_words + position // 4
    text = join(words[1], words[0]) >> 8 * (position % 4)
    character = decode_utf8(text)
    after = position + character.length
    is_followed = (after < end) & is_continuation(text >> 8 * character.length)
    return Decoded(character.code, 0 if (after > end) | is_followed else character.length)


@device
def _write_part(tile: Tile, position: I32, code: U32, width: I32) -> None:
    put_character(tile, position, code, width)
    add_slot(tile.characters, position)


@device
def _write_expansion(context: Context, position: I32, row: U32, width: I32) -> None:
    """It has two parts or three."""
    parts = context.tables.expansions + row * LONGEST_EXPANSION
    has_third = parts[2] != 0
    _write_part(context.tile, position, parts[0], 1)
    _write_part(context.tile, position + 1, parts[1], 1 if has_third else width - 1)
    if has_third:
        _write_part(context.tile, position + 2, parts[2], width - 2)


@device
def _write_normalized(context: Context, position: I32, character: Decoded) -> None:
    tile = context.tile
    entry = context.tables.characters[character.code]
    kind = entry & KIND_MASK
    code = entry & CODE_MASK
    if entry & EXPANDS:
        _write_expansion(context, position, code, character.length)
    elif kind == DROPPED:
        put_character(tile, position, GAP, character.length)
        remove_slot(tile.characters, position)
    else:
        put_character(tile, position, code, character.length)
        if kind != LETTER:
            add_slot(tile.alone if kind == ALONE else tile.spaces, position)
            # Its second slot takes its id, since an added token may yet need the character.
            put_token(context, position + 1, position + 1, context.tables.alone_ids[code], True)
            if code == RARE_CODE:
                report_rare_row(tile)


@device
def _decode_listed(context: Context, view: View, count: I32) -> I32:
    """Returns the first invalid slot, or TILE_BYTES."""
    done = i32(0)
    while done < count:
        active = done + lane() < count
        position = context.tile.listed[min(done + lane(), count - 1)]
        character = _read_character(context.tile, position, view.end)
        failed = ballot(character.length == 0)
        if failed:
            return from_lane(position, trailing_zeros(failed))
        sync_warp()
        if active:
            _write_normalized(context, position, character)
        sync_warp()
        done += WARP
    return TILE_BYTES


@device
def _whole_characters(firsts: Mask, continuations: Mask) -> Mask:
    """The slots of whole characters, given their first ones."""
    marks = join(firsts, of_previous_lane(firsts))
    runs = join(continuations, of_previous_lane(continuations))
    # A one added at the start of a run carries through it, and so clears it.
    return firsts | (runs & ~(runs + (marks << 1 & runs))) >> 32


@device
def decode_characters(context: Context, view: View, classes: Classes) -> Normalized:
    """Normalises all that is not plain ASCII."""
    tile = context.tile
    continuations = classes.decode & ~classes.letters
    tile.characters[lane()] = ~continuations
    if not any_lane(classes.decode != 0):
        return Normalized(classes, TILE_BYTES)
    strays = continuations & (~following(classes.decode) | tile.row_starts[lane()])
    tile.spaces[lane()] = tile.alone[lane()] = 0

    # Strays join the list, where they fail in their turn: the first fault is the one to report.
    listing = unlisted(classes.decode & classes.letters | strays)
    while not listing.is_last:
        listing = make_list(tile, listing.left_over)
        invalid = _decode_listed(context, view, listing.length)
        if invalid != TILE_BYTES:
            return Normalized(classes, invalid)

    alone = tile.alone[lane()]
    separators = _whole_characters(tile.spaces[lane()] | alone, continuations)
    letters = (classes.letters | continuations) & ~separators
    decoded = Classes(letters, classes.alone | alone, classes.decode, classes.added)
    return Normalized(decoded, TILE_BYTES)
