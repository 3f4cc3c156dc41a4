"""Fills a tile: checks its UTF-8, normalises it and classifies every slot.

ASCII is finished 32 bytes a lane with no branch. The other characters are listed and decoded a
lane each, so a curly quote costs one round and Russian keeps all lanes busy.
"""

from typing import NamedTuple

import triton
import triton.language as tl

from ..common.masks import (
    TILE_BYTES,
    add_slot,
    load_own,
    no_slots,
    of_previous_lane,
    remove_slot,
    store_own,
)
from ..common.segments import report_rare_rows
from ..common.utf8 import View, decode_each, flag_bytes, store_bytes
from ..common.warp import any_lane
from .tables import (
    ALONE,
    CODE_MASK,
    DROPPED,
    EXPANDS,
    KIND_MASK,
    LETTER,
    LONGEST_EXPANSION,
    RARE_CODE,
)
from .tile import GAP, Context, put_character, put_token

EACH_BYTE = tl.constexpr(0x01010101)
# Added to seven bits, these set a byte's top bit just when it has reached "A", or passed "Z".
FROM_A = tl.constexpr((0x80 - ord("A")) * EACH_BYTE.value)
PAST_Z = tl.constexpr((0x7F - ord("Z")) * EACH_BYTE.value)
CASE_BITS = tl.constexpr(0x20 * EACH_BYTE.value)
SEVEN_BITS = tl.constexpr(0x7F * EACH_BYTE.value)


class Classes(NamedTuple):
    """Masks."""

    letters: tl.tensor
    """The slots of words, with any dropped characters in or beside them."""
    alone: tl.tensor
    """The first slot of each character that is a word by itself."""
    decode: tl.tensor
    """What needs the character table; with no bit in `letters`, a continuation byte."""
    added: tl.tensor
    """Where a raw added token may start."""


@triton.jit
def lowercase_ascii(four: tl.tensor) -> tl.tensor:
    seven = four & SEVEN_BITS
    capitals = (seven + FROM_A) & ~(seven + PAST_Z) & ~four
    return four | capitals >> 2 & CASE_BITS


@triton.jit
def store_text(context: Context, text: tl.tuple) -> None:
    if context.tables.lowercase != 0:
        store_bytes(context.tile.high, [lowercase_ascii(four) for four in text])
    else:
        store_bytes(context.tile.high, text)


@triton.jit
def classify_bytes(context: Context, text: tl.tuple) -> Classes:
    letters, alone, decode, added = flag_bytes(text, context.tables.byte_classes)
    return Classes(letters, alone, decode, added)


@triton.jit
def keep_only(classes: Classes, kept: tl.tensor) -> Classes:
    letters, alone, decode, added = classes
    return Classes(letters & kept, alone & kept, decode & kept, added & kept)


@triton.jit
def write_expansion(
    context: Context, position: tl.tensor, row: tl.tensor, length: tl.tensor, active: tl.tensor
) -> None:
    """Each part takes one slot, but for the last, which takes all that are left."""
    parts = context.tables.expansions + row * LONGEST_EXPANSION
    part = tl.load(parts, mask=active, other=0).to(tl.int32)
    for i in range(LONGEST_EXPANSION):
        is_followed = active & (i + 1 < LONGEST_EXPANSION)
        next_part = tl.load(parts + i + 1, mask=is_followed, other=0).to(tl.int32)
        width = tl.where(next_part != 0, 1, length - i)
        put_character(context.tile, position + i, part, width, part != 0)
        add_slot(context.tile.characters, position + i, part != 0)
        part = next_part


@triton.jit
def write_separator(
    context: Context, position: tl.tensor, code: tl.tensor, kind: tl.tensor, active: tl.tensor
) -> None:
    add_slot(tl.where(kind == ALONE, context.tile.tokens, context.tile.joined), position, active)
    # Its second slot takes its id, since an added token may yet need the character.
    token = tl.load(context.tables.alone_ids + code, mask=active)
    put_token(context, position + 1, position + 1, token, True, active)
    report_rare_rows(context.chunk, active & (code == RARE_CODE))


@triton.jit
def write_normalized(
    context: Context, position: tl.tensor, raw_code: tl.tensor, length: tl.tensor, active: tl.tensor
) -> None:
    entry = tl.load(context.tables.characters + raw_code).to(tl.int32)
    code, kind = entry & CODE_MASK, entry & KIND_MASK
    expands = active & (entry & EXPANDS != 0)
    is_one = active & ~expands
    is_dropped = is_one & (kind == DROPPED)
    put_character(context.tile, position, tl.where(is_dropped, GAP, code), length, is_one)
    remove_slot(context.tile.characters, position, is_dropped)
    separates = is_one & (kind != LETTER) & ~is_dropped
    if any_lane(separates):
        write_separator(context, position, code, kind, separates)
    if any_lane(expands):
        write_expansion(context, position, code, length, expands)


@triton.jit
def whole_characters(firsts: tl.tensor, continuations: tl.tensor) -> tl.tensor:
    """The slots of whole characters, given their first ones."""
    marks = firsts.to(tl.uint64) << 32 | of_previous_lane(firsts)
    runs = continuations.to(tl.uint64) << 32 | of_previous_lane(continuations)
    # A one added at the start of a run carries through it, and so clears it.
    return firsts | ((runs & ~(runs + (marks << 1 & runs))) >> 32).to(tl.uint32)


@triton.jit
def decode_characters(context: Context, view: View, classes: Classes) -> tuple[Classes, tl.tensor]:
    """Normalises what is not plain ASCII. Also returns the first invalid slot, or TILE_BYTES."""
    tile = context.tile
    letters, alone, decode, added = classes
    continuations = decode & ~letters
    store_own(tile.characters, ~continuations)
    invalid = TILE_BYTES
    if any_lane(decode != 0):
        store_own(tile.joined, no_slots())
        store_own(tile.tokens, no_slots())
        invalid = decode_each(
            context,
            tile.high,
            tile.entries,
            decode & letters,
            continuations,
            load_own(tile.row_starts),
            view.end,
            write_normalized,
        )
        spaces, decoded_alone = load_own(tile.joined), load_own(tile.tokens)
        separators = whole_characters(spaces | decoded_alone, continuations)
        letters, alone = (letters | continuations) & ~separators, alone | decoded_alone
    return Classes(letters, alone, decode, added), invalid
