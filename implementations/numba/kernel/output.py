"""Writes a segment's tokens and row offsets to global memory."""

from typing import NamedTuple

from warppiece.implementations.numba.arguments import LANE_BYTES, WARP, WINDOW_BYTES, Chunk
from warppiece.implementations.numba.kernel.masks import Mask, add_slot
from warppiece.implementations.numba.kernel.segments import Segment, narrow_ids
from warppiece.implementations.numba.kernel.utf8 import is_continuation, leading_ones
from warppiece.implementations.numba.kernel.warp import (
    all_lanes,
    ballot,
    count_ones,
    from_lane,
    lane,
    low_bits,
    sync_warp,
)
from warppiece.implementations.numba.kernel.window import (
    STARTS_WORD,
    Job,
    View,
    holds_id,
    id_at,
    make_list,
)
from warppiece.implementations.numba.language import I32, I64, device, record


@record
class Output(NamedTuple):
    next_token: I64
    """An index into the staged arrays."""
    next_row: I64


@device
def _character_start(chunk: Chunk, byte: I64) -> I64:
    while is_continuation(chunk.data[byte]):
        byte -= 1
    return byte


@device
def write_span(chunk: Chunk, token: I64, first_byte: I64, last_byte: I64) -> None:
    """A slot may lie inside a character that expanded. Spans cover whole characters."""
    last = _character_start(chunk, last_byte)
    chunk.staged_spans[2 * token] = _character_start(chunk, first_byte)
    chunk.staged_spans[2 * token + 1] = last + max(leading_ones(chunk.data[last]), 1)


@device
def _row_start(chunk: Chunk, segment: Segment, view: View, first_row: I64) -> I32:
    """The slot where the lane's row of the 32 from `first_row` starts, at most WINDOW_BYTES."""
    row = first_row + lane()
    if row >= segment.end.row:
        return WINDOW_BYTES
    return min(chunk.offsets[row] - view.base, WINDOW_BYTES)


@device
def mark_row_starts(job: Job, segment: Segment, view: View, row: I64) -> None:
    job.window.row_starts[lane()] = 0
    sync_warp()
    while True:
        start = _row_start(job.chunk, segment, view, row)
        if start < view.end:
            add_slot(job.window.row_starts, start)
        if not all_lanes(start < view.end):
            break
        row += WARP
    sync_warp()


@device
def _write_listed(job: Job, segment: Segment, view: View, count: I32, first_token: I64) -> None:
    window, chunk = job.window, job.chunk
    wide, narrow = chunk.staged_ids + first_token, narrow_ids(chunk, segment) + first_token
    index = lane()
    while index < count:
        first = window.listed[index]
        has_id = holds_id(window, first)
        token = id_at(window, first) if has_id else job.ascii_ids[window.high[first]]
        if chunk.narrow != 0:
            narrow[index] = token
        else:
            wide[index] = token
        if job.variant.spans:
            span_end = window.span_ends[first] if has_id else first | STARTS_WORD
            last = span_end & ~STARTS_WORD
            write_span(chunk, first_token + index, view.base + first, view.base + last)
            chunk.staged_word_starts[first_token + index] = span_end & STARTS_WORD != 0
        index += WARP


@device
def write_row_offsets(
    job: Job, segment: Segment, view: View, tokens: Mask, before_lane: I32, end: I32, output: Output
) -> Output:
    """For the rows that start before slot `end`, given the window's tokens."""
    row = output.next_row
    while True:
        start = _row_start(job.chunk, segment, view, row)
        owner = start // LANE_BYTES % WARP
        nearby = from_lane(tokens, owner) & low_bits(start % LANE_BYTES)
        earlier = from_lane(before_lane, owner) + count_ones(nearby)
        if start < end:
            job.chunk.row_offsets[row + lane()] = output.next_token - segment.staged + earlier
        written = count_ones(ballot(start < end))
        row += written
        if written < WARP:
            return Output(output.next_token, row)


@device
def write_tokens(
    job: Job, segment: Segment, view: View, tokens: Mask, end: I32, output: Output
) -> Output:
    """Writes `tokens`, and the offsets of the rows that start before slot `end`."""
    listing = make_list(job.window, tokens)
    output = write_row_offsets(job, segment, view, tokens, listing.before_lane, end, output)
    while True:
        _write_listed(job, segment, view, listing.length, output.next_token)
        output = Output(output.next_token + listing.length, output.next_row)
        if listing.is_last:
            return output
        listing = make_list(job.window, listing.left_over)
