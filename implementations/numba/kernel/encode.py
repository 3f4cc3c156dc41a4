"""UTF-8 in, WordPiece ids out, in one pass. What makes it fast:

- Work is divided by bytes. A warp takes a segment of a few kibibytes and never waits for another
  warp: there is no barrier in the loop, and no look-back.
- Normalised text never leaves shared memory, and is never compacted (window.py).
- Word boundaries are found with bit masks, 32 bytes a lane. Characters to decode, words and tokens
  are then listed, so that each lane has one to work on.
- Most words cost one 16-byte load. The others are split together afterwards, so that they hold up
  a warp once a window and not once a round (wordpiece.py). Punctuation and CJK need no search, and
  most pieces of an ASCII word cost one load (alphanumeric.py).
- The compiler can prove that a warp stays together, and so puts no check before each shuffle.
  That takes a `sync_warp` wherever one lane has gone alone, and a warp number from a shuffle.
- Integers stay 32 bits wide, and memory is bare pointers (../language.py). State is passed and
  returned in records, which inlining turns into registers.
"""

from collections.abc import Callable
from typing import NamedTuple

from numba import cuda, uint8

from warppiece.implementations.numba.arguments import (
    VECTOR_BYTES,
    WARP,
    WINDOW_BYTES,
    Chunk,
    DeviceTables,
    Variant,
)
from warppiece.implementations.numba.kernel.added_tokens import Contents, cut_added_tokens
from warppiece.implementations.numba.kernel.masks import (
    before,
    between,
    contains,
    first_of,
    following,
    last_of,
)
from warppiece.implementations.numba.kernel.normalize import (
    alone_tokens,
    classify_bytes,
    decode_characters,
    keep_only,
    load_text,
    store_text,
)
from warppiece.implementations.numba.kernel.output import (
    Output,
    mark_row_starts,
    write_row_offsets,
    write_tokens,
)
from warppiece.implementations.numba.kernel.segments import (
    BAD_OFFSETS,
    HAS_RARE_ROWS,
    INVALID_BYTE,
    NO_CUT,
    Segment,
    find_segment,
    report_segment,
    take_segment,
)
from warppiece.implementations.numba.kernel.utf8 import LONGEST_UTF8, is_continuation
from warppiece.implementations.numba.kernel.warp import (
    from_lane,
    lane,
    leading_zeros,
    sync_warp,
    thread,
)
from warppiece.implementations.numba.kernel.window import (
    FIRST_NON_ASCII,
    Job,
    View,
    window_at,
    window_size,
)
from warppiece.implementations.numba.kernel.wordpiece import encode_words, split_long_word
from warppiece.implementations.numba.kernel.words import collect_long_word
from warppiece.implementations.numba.language import (
    I32,
    I64,
    address_of,
    atomic_max,
    device,
    i32,
    i64,
    record,
    shared_cells,
)

_BYTE_VALUES = 256
_ASCII_IDS = 4 * _BYTE_VALUES  # a block's memory starts with the byte classes
_WINDOWS = _ASCII_IDS + 4 * FIRST_NON_ASCII
_NO_LONG_WORD = -1


@record
class Filled(NamedTuple):
    contents: Contents
    is_valid: bool


@record
class Progress(NamedTuple):
    """What passes from one window to the next."""

    position: I64
    output: Output
    long_word_chars: I32


def make_kernel(variant: Variant) -> Callable[[Chunk, DeviceTables], None]:
    hash_file, spans, normalized, block_warps, refill_lanes, steps_per_check = variant
    window_bytes = window_size(spans)
    shared_bytes = _WINDOWS + block_warps * window_bytes

    def encode(chunk: Chunk, tables: DeviceTables) -> None:
        constants = Variant(
            hash_file, spans, normalized, block_warps, refill_lanes, steps_per_check
        )
        memory = shared_cells(cuda.shared.array(shared_bytes, uint8, alignment=VECTOR_BYTES))
        warp = from_lane(thread() // WARP, 0)
        window = window_at(memory + (_WINDOWS + warp * window_bytes))
        if chunk.status[BAD_OFFSETS] == 0:
            _run_warp(Job(constants, chunk, tables, memory, memory + _ASCII_IDS, window))

    return encode


@device
def _run_warp(job: Job) -> None:
    byte = thread()
    while byte < _BYTE_VALUES:
        job.byte_classes[byte] = job.tables.byte_classes[byte]
        if byte < FIRST_NON_ASCII:
            job.ascii_ids[byte] = job.tables.alone_ids[byte]
        byte += job.variant.block_warps * WARP
    if lane() == 0:
        job.window.has_rare_rows[0] = job.window.joined[WARP] = 0
    cuda.syncthreads()

    # Segments differ in cost, so each warp takes a new one when it is free.
    index = take_segment(job.chunk)
    while index <= job.chunk.segments:
        segment = find_segment(job.chunk, index)
        tokens = _encode_segment(job, segment) if segment.end.byte != NO_CUT else i64(0)
        if lane() == 0:
            report_segment(job.chunk, segment, index, tokens)
        sync_warp()
        index = take_segment(job.chunk)
    if lane() == 0 and job.window.has_rare_rows[0] != 0:
        atomic_max(job.chunk.status, HAS_RARE_ROWS, 1)


@device
def _encode_segment(job: Job, segment: Segment) -> I64:
    """Returns the number of tokens. After invalid UTF-8 it means nothing."""
    output = Output(segment.staged, segment.begin.row)
    progress = Progress(segment.begin.byte, output, _NO_LONG_WORD)
    while progress.position < segment.end.byte:
        filled = _fill_window(job, segment, progress)
        if not filled.is_valid:
            return 0
        progress = _encode_window(job, segment, cut_added_tokens(job, filled.contents), progress)

    tokens = progress.output.next_token - segment.staged
    row = progress.output.next_row + lane()
    while row < segment.end.row:
        job.chunk.row_offsets[row] = tokens
        row += WARP
    return tokens


@device
def _fill_window(job: Job, segment: Segment, progress: Progress) -> Filled:
    # A normalised token can end inside a character that expanded, and a window with it.
    may_split = job.variant.normalized_added_tokens and progress.position != segment.begin.byte
    start = _resume_point(job.chunk, segment, progress.position) if may_split else progress.position
    skew = i32(address_of(job.chunk.data + start) % VECTOR_BYTES)
    base = start - skew
    is_last = segment.end.byte - base <= WINDOW_BYTES
    view = View(base, progress.position - base, min(segment.end.byte - base, WINDOW_BYTES), is_last)

    text = load_text(job.chunk, view)
    mark_row_starts(job, segment, view, progress.output.next_row)
    classes = classify_bytes(job.byte_classes, text)
    store_text(job.window, text, job.tables.lowercase != 0)
    if not is_last:
        # Leave out the last character, which may be cut short.
        firsts = classes.letters | ~classes.decode
        end = from_lane(WINDOW_BYTES - 1 - leading_zeros(firsts), WARP - 1)
        view = View(base, view.first, end, is_last)

    normalized = decode_characters(job, view, keep_only(classes, between(skew, view.end)))
    is_valid = normalized.invalid == WINDOW_BYTES
    if not is_valid:
        if lane() == 0:
            atomic_max(job.chunk.status, INVALID_BYTE, ~(base + normalized.invalid))
        sync_warp()
    classes = normalized.classes
    if may_split:
        classes = keep_only(classes, ~before(view.first))
    return Filled(Contents(view, classes, 0), is_valid)


@device
def _resume_point(chunk: Chunk, segment: Segment, position: I64) -> I64:
    """The start of the character that holds `position`, which an earlier window has reached."""
    earliest = max(position - (LONGEST_UTF8 - 1), segment.begin.byte)
    while position > earliest and is_continuation(chunk.data[position]):
        position -= 1
    return position


@device
def _encode_window(job: Job, segment: Segment, contents: Contents, progress: Progress) -> Progress:
    """Encodes the words that end in the window."""
    view = contents.view
    letters = contents.classes.letters
    joinable = letters & ~job.window.row_starts[lane()]
    joined = joinable & following(letters)
    starts = letters & ~joined

    end = view.end
    if not view.is_last and contains(letters, view.end - 1):
        end = last_of(starts)
    output = progress.output
    if progress.long_word_chars != _NO_LONG_WORD:
        end = first_of(~joinable & ~before(view.first))
    elif end == view.first:
        output = write_row_offsets(job, segment, view, 0, 0, view.first + 1, output)  # its row's
        end = view.end
    else:
        pieces = encode_words(job, starts & before(end), joined, letters & contents.classes.decode)
        tokens = pieces | alone_tokens(contents.classes) | contents.tokens
        output = write_tokens(job, segment, view, tokens, end, output)
        return Progress(view.base + end, output, _NO_LONG_WORD)
    return _continue_long_word(job, segment, view, end, output, max(progress.long_word_chars, 0))


@device
def _continue_long_word(
    job: Job, segment: Segment, view: View, end: I32, output: Output, chars: I32
) -> Progress:
    sync_warp()
    chars = collect_long_word(job, view, end, output.next_token, chars)
    if end >= view.end and not view.is_last:
        return Progress(view.base + end, output, chars)
    next_token = output.next_token + split_long_word(job, segment, output.next_token, chars)
    return Progress(view.base + end, Output(next_token, output.next_row), _NO_LONG_WORD)
