"""UTF-8 in, WordPiece ids out, in one pass. What makes it fast:

- A program is one warp, and a tensor has an element a lane. Scans, reductions and gathers then
  compile to warp instructions, with no change of layout, and a barrier waits for no other warp.
- Programs persist, taking segments of a few kibibytes until none is left, so their small scratch
  areas stay in the caches and stand in for shared memory (tile.py).
- Word boundaries are found with bit masks, 32 bytes a lane. Words are then listed, so that each
  lane has one to work on.
- Most words cost one 16-byte load. The others are split together afterwards, by a flat state
  machine, so that they hold up the warp once a tile and not once a round (words.py).

Loops of a fixed length use `range` where they can, and LLVM unrolls them. With `tl.static_range`
Triton would analyse every copy of each load and store, which is most of its time to compile.
"""

from typing import NamedTuple

import triton
import triton.language as tl

from ...device.chunk import Chunk
from ...models.wordpiece.fields import DeviceTables, Switches
from ..common.masks import (
    STRIPS,
    TILE_BYTES,
    VECTOR_BYTES,
    before,
    between,
    first_of,
    following,
    is_empty,
    last_of,
)
from ..common.segments import (
    NO_CUT,
    STATUS_BAD_OFFSETS,
    Segment,
    find_segment,
    report_segment,
    skip_filler,
    take_segment,
)
from ..common.utf8 import LONGEST_UTF8, is_continuation
from ..common.warp import LANES
from .added_tokens import keep_only, take_added_tokens
from .long_words import collect_long_word, split_long_word
from .normalize import (
    classify_bytes,
    decode_characters,
    end_of_whole_characters,
    find_source,
    mark_row_starts,
    store_text,
)
from .output import report_invalid_byte, write_row_offsets, write_tokens
from .tile import Classes, Tile, View, tile_of_program
from .words import encode_words

NO_LONG_WORD = tl.constexpr(-1)


class Place(NamedTuple):
    """How far a segment has been encoded."""

    byte: tl.tensor
    row: tl.tensor
    token: tl.tensor
    """An index into the staged arrays."""
    long_word: tl.tensor
    """How many characters have been collected of a word that outlasts a tile."""


@triton.jit
def encode(chunk: Chunk, scratch: tl.tensor, tables: DeviceTables, switches: Switches) -> None:
    if tl.load(chunk.status + STATUS_BAD_OFFSETS) == 0:
        tile = tile_of_program(scratch)
        # Segments differ in cost, so each program takes a new one when it is free.
        index = take_segment(chunk)
        while index <= chunk.segments:
            segment = find_segment(chunk, index)
            tokens = tl.full((), 0, tl.int64)
            if segment.end_byte != NO_CUT:
                tokens = encode_segment(chunk, tables, switches, tile, segment)
            report_segment(chunk, index, tokens)
            index = take_segment(chunk)


@triton.jit
def encode_segment(
    chunk: Chunk, tables: DeviceTables, switches: Switches, tile: Tile, segment: Segment
) -> tl.tensor:
    """Returns the number of tokens. After invalid UTF-8 it means nothing."""
    long_word = tl.full((), NO_LONG_WORD, tl.int32)
    place = Place(segment.first_byte, segment.first_row, segment.staged, long_word)
    while place.byte < segment.end_byte:
        view, classes, row_starts, invalid = fill_tile(
            chunk, tables, switches, tile, segment, place
        )
        if invalid < TILE_BYTES:
            report_invalid_byte(chunk, view.base + invalid)
            place = Place(segment.end_byte, place.row, place.token, place.long_word)
        else:
            place = encode_tile(
                chunk, tables, switches, tile, segment, place, view, classes, row_starts
            )
        tl.debug_barrier()

    tokens = place.token - segment.staged
    row = place.row
    while row < segment.end_row:
        rows = row + tl.arange(0, LANES)
        tl.store(chunk.row_offsets + rows, tokens, mask=rows < segment.end_row)
        row += LANES
    return tokens


@triton.jit
def fill_tile(
    chunk: Chunk,
    tables: DeviceTables,
    switches: Switches,
    tile: Tile,
    segment: Segment,
    place: Place,
) -> tuple[View, Classes, tl.tensor, tl.tensor]:
    """Also returns the slots where rows start, and the first invalid one or TILE_BYTES."""
    start = place.byte
    if switches.normalized_added_tokens:
        # Such a token can end inside a character that expanded, and a tile with it.
        for _ in range(LONGEST_UTF8 - 1):
            is_inside = is_continuation(tl.load(chunk.data + start)) & (start > segment.first_byte)
            start -= is_inside.to(tl.int64)
    skew = (chunk.data + start).to(tl.int64) & VECTOR_BYTES - 1
    base = start - skew

    row_starts = mark_row_starts(chunk, tile, base, place.row, segment.end_row)
    source = find_source(chunk, tile, base)
    letters, alone, decode, added = classify_bytes(tables, source)
    tl.debug_barrier()  # the source may be the tile's own text
    store_text(tables, tile, source)
    tl.debug_barrier()

    is_last = segment.end_byte - base < TILE_BYTES
    last_end = (segment.end_byte - base).to(tl.int32)
    end = tl.where(is_last, last_end, end_of_whole_characters(letters, decode))
    text = between(skew.to(tl.int32), end)
    continuations = decode & ~letters
    letters, alone, invalid = decode_characters(
        chunk, tables, tile, end, letters & text, alone & text, decode & text, row_starts
    )

    view = View(base, (place.byte - base).to(tl.int32), end, is_last)
    no_tokens = tl.zeros((STRIPS,), tl.uint32)
    text = between(view.first, end)
    classes = keep_only(Classes(letters, alone, no_tokens, no_tokens), text)
    if is_empty(invalid):
        view, classes = take_added_tokens(
            chunk, tables, switches, tile, view, classes, added, ~continuations, row_starts
        )
    return view, classes, row_starts, first_of(invalid)


@triton.jit
def encode_tile(
    chunk: Chunk,
    tables: DeviceTables,
    switches: Switches,
    tile: Tile,
    segment: Segment,
    place: Place,
    view: View,
    classes: Classes,
    row_starts: tl.tensor,
) -> Place:
    """Encodes the words that end in the tile, or goes on with a long one."""
    joinable = classes.letters & ~row_starts
    joined = joinable & following(classes.letters) | classes.token_rests
    starts = classes.alone | classes.token_starts | classes.letters & ~joined
    may_go_on = (last_of(classes.letters) == view.end - 1) & ~view.is_last
    end = tl.where(may_go_on, last_of(starts), view.end)

    _, row, token, long_word = place
    if long_word == NO_LONG_WORD:
        starts &= before(end)
        words = encode_words(tables, switches, tile, classes, starts, joined & before(end))
        count = write_tokens(chunk, switches, tile, segment, view.base, words, token)
        rows_end = tl.maximum(end, view.first + 1)  # a long word's row starts with it
        earlier = token - segment.staged
        row = write_row_offsets(
            chunk, tile, view.base, rows_end, starts, row, segment.end_row, earlier
        )
        token += count
        if end == view.first:
            long_word = 0
            end = view.end
    else:
        end = first_of(~joinable & ~before(view.first))

    byte = view.base + end
    if long_word != NO_LONG_WORD:
        long_word = collect_long_word(chunk, tables, switches, tile, view, end, token, long_word)
        if (end < view.end) | view.is_last:
            token += split_long_word(chunk, tables, switches, segment, token, long_word)
            long_word = NO_LONG_WORD
        elif long_word > tl.maximum(tables.max_word_chars, 1):
            byte = skip_filler(chunk, byte)
    return Place(byte, row, token, long_word)
