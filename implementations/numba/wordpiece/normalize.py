"""Fills a tile: normalises its text and classifies every slot.

ASCII is finished 32 bytes a lane with no branch. The other characters are listed and decoded a
lane each, so a curly quote costs one round and Russian keeps all lanes busy.
"""

from typing import NamedTuple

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
from ...structs import I32, U32, record
from ..common.masks import (
    TILE_BYTES,
    Mask,
    SharedWords,
    add_slot,
    following,
    of_previous_lane,
    remove_slot,
)
from ..common.utf8 import Decoded, LaneText, Vector, View, decode_each, flag_bytes, store_bytes
from ..common.warp import (
    any_lane,
    join,
    lane,
)
from ..language import device
from .tile import GAP, Context, Tile, put_character, put_token, report_rare_row

_EACH_BYTE = 0x01010101
_FROM_A = (0x80 - ord("A")) * _EACH_BYTE
_PAST_Z = (0x7F - ord("Z")) * _EACH_BYTE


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
    store_bytes(tile.high, text)


@device
def classify_bytes(byte_classes: SharedWords, text: LaneText) -> Classes:
    flags = flag_bytes(byte_classes, text)
    return Classes(flags.x, flags.y, flags.z, flags.w)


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
def _write_normalized(context: Context, view: View, position: I32, character: Decoded) -> None:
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
    tile.spaces[lane()] = tile.alone[lane()] = 0
    leads = classes.decode & classes.letters
    invalid = decode_each(
        context, view, tile.high, tile.listed, leads, continuations, _write_normalized
    )
    if invalid != TILE_BYTES:
        return Normalized(classes, invalid)

    alone = tile.alone[lane()]
    separators = _whole_characters(tile.spaces[lane()] | alone, continuations)
    letters = (classes.letters | continuations) & ~separators
    decoded = Classes(letters, classes.alone | alone, classes.decode, classes.added)
    return Normalized(decoded, TILE_BYTES)
