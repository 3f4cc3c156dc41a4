"""Gives each character beyond ASCII its kind, and finds the flaws of text that is not in NFC.

One lane normalises a short stretch round a flaw. models/bpe/normalizer.py explains its table.
"""

from ...models.bpe.characters import (
    ACTIVE,
    CHANGES,
    CONTINUATION,
    FIRST_ORDER_SHIFT,
    JOINS,
    LAST_ORDER_SHIFT,
    ORDER_MASK,
    WHITESPACE,
)
from ...models.bpe.fields import KIND_MASK, WIDE_KINDS
from ...models.bpe.normalizer import MOST_GROWTH, MOST_PARTS
from ...models.ids import NO_ID
from ...structs import I32, U32
from ..common.masks import TILE_BYTES, Mask, SharedWords, add_slot, lane_start
from ..common.utf8 import (
    LONGEST_UTF8,
    Decoded,
    View,
    character_start,
    decode_each,
    encode_utf8,
    read_character,
)
from ..common.warp import any_lane, lane, trailing_zeros
from ..language import device, i32, u32
from .lookups import find_composition
from .tile import Context, Range

LONGEST_FLAWED = (TILE_BYTES - 1) // MOST_GROWTH
_SPACE = ord(" ")
_ORDER_SHIFT = 24  # a part is a code with its combining class above it


@device
def _may_change(context: Context, view: View, position: I32, code: U32, entry: U32) -> bool:
    """Whether NFC may change an active character. The text before it has been checked.

    It may by itself, by moving it, or by joining it to the last one with no combining class.
    """
    if entry & CHANGES:
        return True
    order = entry >> FIRST_ORDER_SHIFT & ORDER_MASK
    while position > view.first:
        position = i32(character_start(context.tile.text, position - 1))
        earlier = read_character(context.tile.text, position, view.end).code
        its_entry = context.tables.characters[earlier]
        if order != 0 and order < its_entry >> LAST_ORDER_SHIFT & ORDER_MASK:
            return True
        if entry & JOINS == 0:
            return False
        is_starter = its_entry >> FIRST_ORDER_SHIFT & ORDER_MASK == 0
        if is_starter:
            return find_composition(context.tables, earlier, code) != NO_ID
    return False


@device
def _classify(context: Context, view: View, position: I32, character: Decoded) -> None:
    entry = context.tables.characters[character.code]
    kinds = context.tile.kinds + position
    kinds[0] = WIDE_KINDS | entry & KIND_MASK
    for index in range(1, LONGEST_UTF8):
        if index < character.length:
            kinds[index] = WIDE_KINDS | CONTINUATION | entry & WHITESPACE
    is_active = context.variant.nfc and entry & ACTIVE != 0
    if is_active and _may_change(context, view, position, character.code, entry):
        add_slot(context.tile.flaws, position)


@device
def classify_characters(context: Context, view: View, leads: Mask, continuations: Mask) -> I32:
    """Returns the first invalid slot, or TILE_BYTES."""
    if not any_lane(leads | continuations != 0):
        return TILE_BYTES
    text, listed = context.tile.text, context.tile.decoding_list
    return decode_each(context, view, text, listed, leads, continuations, _classify)


@device
def unspaced_row_starts(context: Context) -> Mask:
    """Where a row lacks the space that `add_prefix_space` gives it."""
    unspaced = u32(0)
    left = context.tile.row_starts[lane()] if context.variant.prefix_space else u32(0)
    while left != 0:
        bit = trailing_zeros(left)
        if context.tile.text[lane_start() + bit] != _SPACE:
            unspaced |= u32(1) << bit
        left &= left - 1
    return unspaced


@device
def _order_at(parts: SharedWords, place: I32) -> U32:
    return parts[place] >> _ORDER_SHIFT


@device
def _insert(context: Context, place: I32, code: U32) -> None:
    """A mark goes before those of a greater class."""
    parts = context.tile.slots
    order = context.tables.characters[code] >> FIRST_ORDER_SHIFT & ORDER_MASK
    while order != 0 and place > 0 and order < _order_at(parts, place - 1):
        parts[place] = parts[place - 1]
        place -= 1
    parts[place] = order << _ORDER_SHIFT | code


@device
def _decompose(context: Context, stretch: Range) -> I32:
    """Into the slots. Returns the number of parts."""
    count = i32(0)
    position = stretch.begin
    while position < stretch.end:
        character = read_character(context.tile.text, position, stretch.end)
        for index in range(MOST_PARTS):
            part = find_composition(context.tables, character.code, index)
            if part != NO_ID or index == 0:
                _insert(context, count, character.code if part == NO_ID else part)
                count += 1
            if part == NO_ID:
                break
        position += character.length
    return count


@device
def _compose(context: Context, count: I32) -> I32:
    """Returns the number of parts that are left."""
    parts = context.tile.slots
    place = kept = i32(0)
    starter = i32(-1)  # the last part with no combining class
    while place < count:
        part, order = parts[place], _order_at(parts, place)
        both = u32(NO_ID)
        if starter >= 0 and (starter == kept - 1 or _order_at(parts, kept - 1) < order):
            # The table has decompositions where the second is below MOST_PARTS.
            both = find_composition(context.tables, parts[starter], max(part & NO_ID, MOST_PARTS))
        if both != NO_ID:
            parts[starter] = both
        else:
            if order == 0:
                starter = kept
            parts[kept] = part
            kept += 1
        place += 1
    return kept


@device
def normalize(context: Context, stretch: Range, after_space: bool) -> I32:
    """Its NFC replaces the tile's text. Returns its size."""
    tile = context.tile
    count = _compose(context, _decompose(context, stretch))
    place = size = i32(0)
    if after_space:
        tile.text[0] = _SPACE
        size += 1
    while place < count:
        size += encode_utf8(tile.slots[place] & NO_ID, tile.text + size)
        place += 1
    return size
