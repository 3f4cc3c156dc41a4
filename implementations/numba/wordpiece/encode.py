"""UTF-8 in, WordPiece ids out, in one pass. What makes it fast:

- Work is divided by bytes. A warp takes a segment of a few kibibytes and never waits for another
  warp: there is no barrier in the loop, and no look-back.
- Normalised text never leaves shared memory, and is never compacted (tile.py).
- Word boundaries are found with bit masks, 32 bytes a lane. Characters to decode, words and tokens
  are then listed, so that each lane has one to work on.
- Most words cost one 16-byte load. The others are split together afterwards, so that they hold up
  a warp once a tile and not once a round (words.py). Punctuation and CJK need no search, and
  most pieces of an ASCII word cost one load (splitters.py).
- The compiler can prove that a warp stays together, and so puts no check before each shuffle.
  That takes a `sync_warp` wherever one lane has gone alone, and a warp number from a shuffle.
- Integers stay 32 bits wide, and memory is bare pointers (../language.py). State is passed and
  returned in records, which inlining turns into registers.
"""

from collections.abc import Callable
from typing import NamedTuple

from numba import cuda, uint8

from ...device.chunk import Chunk
from ...models.wordpiece.fields import DeviceTables
from ...structs import I32, I64, record
from ..common.masks import (
    TILE_BYTES,
    VECTOR_BYTES,
    before,
    between,
    contains,
    first_of,
    following,
    last_of,
)
from ..common.segments import (
    BAD_OFFSETS,
    Output,
    Segment,
    encode_segments,
    finish_segment,
    mark_row_starts,
    skip_filler,
    write_row_offsets,
)
from ..common.utf8 import (
    BYTE_VALUES,
    FIRST_NON_ASCII,
    LONGEST_UTF8,
    View,
    is_continuation,
    leave_out_last_character,
    load_text,
    report_invalid_byte,
    view_from,
)
from ..common.warp import WARP, lane, sync_warp, thread, warp_in_block
from ..language import device, shared_cells
from .added_tokens import Contents, take_added_tokens
from .long_words import collect_long_word
from .normalize import (
    alone_tokens,
    classify_bytes,
    decode_characters,
    keep_only,
    store_text,
)
from .output import write_tokens
from .tables import Variant
from .tile import Context, tile_at, tile_size
from .words import encode_words, split_long_word

_ASCII_IDS = 4 * BYTE_VALUES  # a block's memory starts with the byte classes
_TILES = _ASCII_IDS + 4 * FIRST_NON_ASCII
_NO_LONG_WORD = -1


@record
class Filled(NamedTuple):
    contents: Contents
    is_valid: bool


@record
class Progress(NamedTuple):
    """What passes from one tile to the next."""

    position: I64
    output: Output
    long_word_chars: I32


def make_kernel(variant: Variant) -> Callable[[Chunk, DeviceTables], None]:
    hash_file, spans, normalized, single_word, block_warps, refill_lanes, steps_per_check = variant
    tile_bytes = tile_size(spans)
    shared_bytes = _TILES + block_warps * tile_bytes

    def encode(chunk: Chunk, tables: DeviceTables) -> None:
        constants = Variant(
            hash_file, spans, normalized, single_word, block_warps, refill_lanes, steps_per_check
        )
        memory = shared_cells(cuda.shared.array(shared_bytes, uint8, alignment=VECTOR_BYTES))
        tile = tile_at(memory + (_TILES + warp_in_block() * tile_bytes))
        if chunk.status[BAD_OFFSETS] == 0:
            _run_warp(Context(constants, chunk, tables, memory, memory + _ASCII_IDS, tile))

    return encode


@device
def _run_warp(context: Context) -> None:
    byte = thread()
    while byte < BYTE_VALUES:
        context.byte_classes[byte] = context.tables.byte_classes[byte]
        if byte < FIRST_NON_ASCII:
            context.ascii_ids[byte] = context.tables.alone_ids[byte]
        byte += context.variant.block_warps * WARP
    if lane() == 0:
        context.tile.has_rare_rows[0] = context.tile.joined[WARP] = 0
    cuda.syncthreads()
    encode_segments(context, _encode_segment)


@device
def _encode_segment(context: Context, segment: Segment) -> I64:
    output = Output(segment.staged, segment.begin.row)
    progress = Progress(segment.begin.byte, output, _NO_LONG_WORD)
    while progress.position < segment.end.byte:
        filled = _fill_tile(context, segment, progress)
        if not filled.is_valid:
            return 0
        progress = _encode_tile(
            context, segment, take_added_tokens(context, filled.contents), progress
        )
    return finish_segment(context.chunk, segment, progress.output)


@device
def _fill_tile(context: Context, segment: Segment, progress: Progress) -> Filled:
    # A normalised token can end inside a character that expanded, and a tile with it.
    may_split = context.variant.normalized_added_tokens and progress.position != segment.begin.byte
    start = (
        _resume_point(context.chunk, segment, progress.position) if may_split else progress.position
    )
    view = view_from(context.chunk, segment.end.byte, start, progress.position)
    text = load_text(context.chunk, view)
    mark_row_starts(context, segment, view, progress.output.next_row)
    classes = classify_bytes(context.byte_classes, text)
    store_text(context.tile, text, context.tables.lowercase != 0)
    view = leave_out_last_character(view, classes.letters | ~classes.decode)

    loaded = between(start - view.base, view.end)
    normalized = decode_characters(context, view, keep_only(classes, loaded))
    is_valid = normalized.invalid == TILE_BYTES
    if not is_valid:
        report_invalid_byte(context.chunk, view.base + normalized.invalid)
    classes = normalized.classes
    if may_split:
        classes = keep_only(classes, ~before(view.first))
    return Filled(Contents(view, classes, 0, 0, 0), is_valid)


@device
def _resume_point(chunk: Chunk, segment: Segment, position: I64) -> I64:
    """The start of the character that holds `position`, which an earlier tile has reached."""
    earliest = max(position - (LONGEST_UTF8 - 1), segment.begin.byte)
    while position > earliest and is_continuation(chunk.data[position]):
        position -= 1
    return position


@device
def _encode_tile(
    context: Context, segment: Segment, contents: Contents, progress: Progress
) -> Progress:
    """Encodes the words that end in the tile."""
    view = contents.view
    letters = contents.classes.letters
    joinable = letters & ~context.tile.row_starts[lane()]
    joined = joinable & following(letters)
    starts = letters & ~joined

    end = view.end
    if not view.is_last and contains(letters, view.end - 1):
        end = last_of(starts)
    output = progress.output
    if progress.long_word_chars != _NO_LONG_WORD:
        end = first_of(~joinable & ~before(view.first))
    elif end == view.first:
        # A long word starts here, and perhaps its row.
        output = write_row_offsets(context.chunk, segment, view, 0, 0, view.first + 1, output)
        end = view.end
    else:
        pieces = encode_words(
            context, starts & before(end), joined, letters & contents.classes.decode
        )
        tokens = pieces | alone_tokens(contents.classes) | contents.tokens
        output = write_tokens(context, segment, view, tokens, end, output)
        return Progress(view.base + end, output, _NO_LONG_WORD)
    return _continue_long_word(
        context, segment, view, end, output, max(progress.long_word_chars, 0)
    )


@device
def _continue_long_word(
    context: Context, segment: Segment, view: View, end: I32, output: Output, chars: I32
) -> Progress:
    sync_warp()
    chars = collect_long_word(context, view, end, output.next_token, chars)
    if end >= view.end and not view.is_last:
        position = view.base + end
        if chars > max(context.tables.max_word_chars, 1):
            position = skip_filler(context.chunk, position)
        return Progress(position, output, chars)
    next_token = output.next_token + split_long_word(context, segment, output.next_token, chars)
    return Progress(view.base + end, Output(next_token, output.next_row), _NO_LONG_WORD)
