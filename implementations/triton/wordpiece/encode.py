"""UTF-8 in, WordPiece ids out, in one pass, by the design of cupy/wordpiece/encode.cu.

- A program is one warp, and a tensor has an element a lane, so a barrier waits for no other warp.
  Programs persist, taking segments of a few kibibytes until none is left.
- Normalised text never leaves the program's own memory, and is never compacted (tile.py).
- Word boundaries are found with bit masks, 32 bytes a lane. Characters to decode, words and tokens
  are then listed, so that each lane has one to work on.
- Most words cost one 16-byte load. The others are split together afterwards, so that they hold up
  the warp once a tile and not once a round (words.py). Punctuation and CJK need no search, and most
  pieces of an ASCII word cost one load (splitters.py).
- Lanes never part. Where CUDA has a branch or a loop for each lane, this has a mask, `active`, and
  goes on while any lane is.
"""

from typing import NamedTuple

import triton
import triton.language as tl

from ...device.chunk import Chunk
from ...models.wordpiece.fields import DeviceTables, Switches
from ..common.masks import (
    TILE_BYTES,
    before,
    between,
    contains,
    first_of,
    following,
    last_of,
    load_own,
    no_slots,
)
from ..common.segments import (
    Output,
    Segment,
    encode_segments,
    finish_segment,
    mark_row_starts,
    report_invalid_byte,
    skip_filler,
    write_row_offsets,
)
from ..common.utf8 import (
    LONGEST_UTF8,
    View,
    is_continuation,
    leave_out_last_character,
    load_text,
    view_from,
)
from ..common.warp import LANES, sync_lanes
from .added_tokens import Found, take_added_tokens
from .long_words import collect_long_word, split_long_word
from .normalize import Classes, classify_bytes, decode_characters, keep_only, store_text
from .output import write_tokens
from .tile import Context, make_tile
from .words import encode_words

NO_LONG_WORD = tl.constexpr(-1)


class Place(NamedTuple):
    """How far a segment has been encoded."""

    byte: tl.tensor
    output: Output
    long_word: tl.tensor
    """How many characters have been collected of a word that outlasts a tile."""


@triton.jit
def encode(chunk: Chunk, scratch: tl.tensor, tables: DeviceTables, switches: Switches) -> None:
    tile = make_tile(scratch, switches)
    encode_segments(Context(chunk, tables, switches, tile), chunk, encode_segment)


@triton.jit
def encode_segment(context: Context, segment: Segment) -> tl.tensor:
    """Returns the number of tokens. After invalid UTF-8 it means nothing."""
    long_word = tl.full((), NO_LONG_WORD, tl.int32)
    place = Place(segment.first_byte, Output(segment.staged, segment.first_row), long_word)
    while place.byte < segment.end_byte:
        view, classes, invalid = fill_tile(context, segment, place)
        if invalid < TILE_BYTES:
            report_invalid_byte(context.chunk, view.base + invalid)
            place = Place(segment.end_byte, place.output, place.long_word)
            sync_lanes()
        else:
            place = encode_tile(context, segment, place, take_added_tokens(context, view, classes))
    return finish_segment(context.chunk, segment, place.output)


@triton.jit
def fill_tile(context: Context, segment: Segment, place: Place) -> tuple[View, Classes, tl.tensor]:
    """Also returns the first invalid slot, or TILE_BYTES."""
    chunk, start = context.chunk, place.byte
    if context.switches.normalized_added_tokens:
        # Such a token can end inside a character that expanded, and a tile with it.
        for _ in range(LONGEST_UTF8 - 1):
            is_inside = is_continuation(tl.load(chunk.data + start)) & (start > segment.first_byte)
            start -= is_inside.to(tl.int64)
    view = view_from(chunk, segment.end_byte, start, place.byte)

    text = load_text(chunk, view)
    mark_row_starts(context.tile.row_starts, chunk, segment, view, place.output.next_row)
    classes = classify_bytes(context, text)
    store_text(context, text)
    view = leave_out_last_character(view, classes.letters | ~classes.decode)
    classes = keep_only(classes, between((start - view.base).to(tl.int32), view.end))

    classes, invalid = decode_characters(context, view, classes)
    if context.switches.normalized_added_tokens:
        classes = keep_only(classes, ~before(view.first))
    return view, classes, invalid


@triton.jit
def encode_tile(context: Context, segment: Segment, place: Place, found: Found) -> Place:
    """Encodes the words that end in the tile, or goes on with a long one."""
    view = found.view
    letters, alone, decode, _added = found.classes
    joinable = letters & ~load_own(context.tile.row_starts)
    joined = joinable & following(letters)
    starts = letters & ~joined
    may_go_on = contains(letters, view.end - 1) & ~view.is_last
    end = tl.where(may_go_on, last_of(starts), view.end)

    if (place.long_word != NO_LONG_WORD) | (end == view.first):
        place = continue_long_word(context, segment, place, view, joinable)
    else:
        pieces = encode_words(context, starts & before(end), joined, letters & decode)
        # The token of a character that is a word by itself is in its next slot, unless it is ASCII.
        tokens = pieces | following(alone & decode) | found.tokens
        output = write_tokens(context, segment, view, tokens, alone & ~decode, end, place.output)
        place = Place(view.base + end, output, place.long_word)
    return place


@triton.jit
def continue_long_word(
    context: Context, segment: Segment, place: Place, view: View, joinable: tl.tensor
) -> Place:
    chunk, tables = context.chunk, context.tables
    _byte, output, collected = place
    end = first_of(~joinable & ~before(view.first))
    if collected == NO_LONG_WORD:
        none, own_row = tl.zeros((LANES,), tl.int32), view.first + 1
        output = write_row_offsets(chunk, segment, view, no_slots(), none, own_row, output)
        collected, end = 0, view.end

    token, byte = output.next_token, view.base + end
    collected = collect_long_word(context, view, end, token, collected)
    if (end < view.end) | view.is_last:
        token += split_long_word(chunk, tables, context.switches, segment, token, collected)
        collected = NO_LONG_WORD
    elif collected > tl.maximum(tables.max_word_chars, 1):
        byte = skip_filler(chunk, byte)
    sync_lanes()
    return Place(byte, Output(token, output.next_row), collected)
