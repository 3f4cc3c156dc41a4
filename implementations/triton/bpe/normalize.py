"""Gives each character beyond ASCII its kind, finds the flaws of text that is not in NFC, and
normalises a short stretch round one.
"""

from typing import NamedTuple

import triton
import triton.language as tl

from ...models.bpe.fields import DeviceTables
from ..common.masks import TILE_BYTES, add_slot, first_in_lane, load_own, no_slots
from ..common.memory import load, store
from ..common.trie import NO_ID
from ..common.utf8 import LONGEST_UTF8, View, decode_each, read_character
from ..common.warp import any_lane, count_true, lane, sync_lanes, value_in_lane
from .lookups import character_before, code_in_tile, find_composition
from .tables import (
    ACTIVE,
    CHANGES,
    CONTINUATION,
    FIRST_ORDER_SHIFT,
    JOINS,
    KIND_MASK,
    LAST_ORDER_SHIFT,
    MOST_GROWTH,
    MOST_PARTS,
    ORDER_MASK,
    WHITESPACE,
    WIDE_KINDS,
)
from .tile import Encoder, Range, Tile

SPACE = tl.constexpr(ord(" "))
LONGEST_FLAWED = tl.constexpr((TILE_BYTES.value - 1) // MOST_GROWTH.value)
ORDER_SHIFT = tl.constexpr(24)
"""A part is a code with its combining class above it."""
KEEPER = tl.constexpr(0)
"""The one lane that reads and writes the parts."""


class Classifier(NamedTuple):
    encoder: Encoder
    view: View


@triton.jit
def order_of(entry: tl.tensor) -> tl.tensor:
    return entry >> FIRST_ORDER_SHIFT & ORDER_MASK


@triton.jit
def may_change(
    tables: DeviceTables,
    tile: Tile,
    view: View,
    position: tl.tensor,
    code: tl.tensor,
    entry: tl.tensor,
) -> tl.tensor:
    """Whether NFC may change a character: by itself, by moving it, or by joining it to the last
    character with no combining class. The text before it has been checked.
    """
    changes, order = entry & CHANGES != 0, order_of(entry)
    looks_back = (entry & ACTIVE != 0) & ~changes & (position > view.first)
    while any_lane(looks_back):
        position = character_before(tile, position, looks_back)
        earlier = code_in_tile(tile, position, looks_back)
        its_entry = tl.load(tables.characters + earlier)
        moves = looks_back & (order != 0) & (order < its_entry >> LAST_ORDER_SHIFT & ORDER_MASK)
        looks_back &= ~moves & (entry & JOINS != 0)
        at_starter = looks_back & (order_of(its_entry) == 0)
        changes |= moves | (find_composition(tables, earlier, code, at_starter) != NO_ID)
        looks_back &= ~at_starter & (position > view.first)
    return changes


@triton.jit
def classify(
    classifier: Classifier,
    position: tl.tensor,
    code: tl.tensor,
    length: tl.tensor,
    active: tl.tensor,
) -> None:
    tables, tile = classifier.encoder.tables, classifier.encoder.tile
    entry = tl.load(tables.characters + code, mask=active, other=0)
    store(tile.kinds + position, entry & KIND_MASK | WIDE_KINDS, active)
    later_kind = entry & WHITESPACE | WIDE_KINDS | CONTINUATION
    for i in tl.static_range(1, LONGEST_UTF8):
        store(tile.kinds + position + i, later_kind, active & (length > i))
    if classifier.encoder.switches.nfc:  # noqa: SIM102, since only this is known when it is compiled
        if any_lane(entry & ACTIVE != 0):
            changes = may_change(tables, tile, classifier.view, position, code, entry)
            add_slot(tile.flaws, position, changes)


@triton.jit
def classify_characters(
    encoder: Encoder, view: View, leads: tl.tensor, continuations: tl.tensor
) -> tl.tensor:
    """Returns the first invalid slot, or TILE_BYTES."""
    tile, invalid = encoder.tile, TILE_BYTES
    if any_lane(leads | continuations != 0):
        invalid = decode_each(
            Classifier(encoder, view),
            tile.text,
            tile.decoding_list,
            leads,
            continuations,
            load_own(tile.row_starts),
            view.end,
            classify,
        )
    return invalid


@triton.jit
def unspaced_row_starts(encoder: Encoder) -> tl.tensor:
    """Where a row lacks the space that `add_prefix_space` gives it."""
    unspaced = no_slots()
    if encoder.switches.prefix_space:
        left = load_own(encoder.tile.row_starts)
        while any_lane(left != 0):
            byte = load(encoder.tile.text + first_in_lane(left), left != 0)
            unspaced |= tl.where(byte != SPACE, left & ~(left - 1), 0)
            left &= left - 1
    return unspaced


@triton.jit
def normalize(
    tables: DeviceTables, tile: Tile, stretch: Range, after_space: tl.tensor
) -> tl.tensor:
    """Replaces the tile's text with NFC of the stretch, and returns its size.

    It works in scalars, a part at a time. models/bpe/normalizer.py explains the table.
    """
    count = compose(tables, tile, decompose(tables, tile, stretch))
    sync_lanes()
    store(tile.text, SPACE, after_space & (lane() == 0))
    size, place = after_space.to(tl.int32), 0
    while place < count:
        size += put_utf8(tile.text + size, part_at(tile, place) & NO_ID)
        place += 1
    sync_lanes()
    return size


@triton.jit
def decompose(tables: DeviceTables, tile: Tile, stretch: Range) -> tl.tensor:
    count = 0
    position = stretch.begin
    while position < stretch.end:
        code, length, _valid = read_character(tile.text, position, stretch.end)
        parts = find_composition(tables, code, lane(), lane() < MOST_PARTS)  # a lane a part
        parts = tl.where((lane() == 0) & (parts == NO_ID), code.to(tl.uint32), parts)
        first, end = count, count + count_true(parts != NO_ID)
        while count < end:
            insert(tables, tile, count, value_in_lane(parts, count - first))
            count += 1
        position += value_in_lane(length, KEEPER)
    return count


@triton.jit
def insert(tables: DeviceTables, tile: Tile, place: tl.tensor, code: tl.tensor) -> None:
    """A mark goes before those of a greater class."""
    order = order_of(tl.load(tables.characters + code))
    if order != 0:
        while order < part_at(tile, place - 1) >> ORDER_SHIFT:
            put_part(tile, place, part_at(tile, place - 1))
            place -= 1
    put_part(tile, place, order << ORDER_SHIFT | code)


@triton.jit
def compose(tables: DeviceTables, tile: Tile, count: tl.tensor) -> tl.tensor:
    place = 0
    kept = 0
    starter = -1  # the last part with no combining class
    while place < count:
        part = part_at(tile, place)
        order = part >> ORDER_SHIFT
        is_near = (starter == kept - 1) | (part_at(tile, kept - 1) >> ORDER_SHIFT < order)
        # The table has decompositions where the second is below MOST_PARTS.
        second = tl.maximum(part & NO_ID, MOST_PARTS)
        both = find_composition(tables, part_at(tile, starter), second, (starter >= 0) & is_near)
        if both != NO_ID:
            put_part(tile, starter, both)
        else:
            starter = tl.where(order == 0, kept, starter)
            put_part(tile, kept, part)
            kept += 1
        place += 1
    return kept


@triton.jit
def part_at(tile: Tile, place: tl.tensor) -> tl.tensor:
    """0 before the first."""
    return value_in_lane(load(tile.slots + place, (lane() == KEEPER) & (place >= 0)), KEEPER)


@triton.jit
def put_part(tile: Tile, place: tl.tensor, part: tl.tensor) -> None:
    store(tile.slots + place, part, lane() == KEEPER)


@triton.jit
def put_utf8(text: tl.tensor, code: tl.tensor) -> tl.tensor:
    """A lane a byte. Returns how many it wrote."""
    length = (
        1
        + (code >= 0x80).to(tl.int32)
        + (code >= 0x800).to(tl.int32)
        + (code >= 0x10000).to(tl.int32)
    )
    payload = code.to(tl.int32) >> 6 * tl.maximum(length - 1 - lane(), 0)
    lead = tl.where(length == 1, payload, 0xFF00 >> length | payload)
    store(text + lane(), tl.where(lane() == 0, lead, 0x80 | payload & 0x3F), lane() < length)
    return length
