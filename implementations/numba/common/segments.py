"""The kernel's side of the contract in device/chunk.cuh."""

from collections.abc import Callable
from typing import NamedTuple

from ...device.chunk import FILLER, GROUP_SEGMENTS, Chunk, NarrowIds, Status
from ...models.ids import RARE_ID
from ...structs import I32, I64, U32, record
from ..language import AnyContext, atomic_add, atomic_max, device, i64, u32, u64
from .masks import LANE_BYTES, TILE_BYTES, Mask, add_slot, make_list
from .utf8 import View, character_start, leading_ones
from .warp import WARP, all_lanes, ballot, count_ones, from_lane, join, lane, low_bits, sync_warp

NO_CUT = -1
STARTS_WORD = 0x8000
"""A flag beside the last slot of a token."""

# The cells of `chunk.status`.
BAD_OFFSETS = Status._fields.index("bad_offsets")
_HAS_RARE_ROWS = Status._fields.index("has_rare_rows")
_TOKENS = Status._fields.index("tokens")
_NEXT_BYTE = Status._fields.index("next_byte")
_NEXT_ROW = Status._fields.index("next_row")
_SEGMENTS_TAKEN = Status._fields.index("segments_taken")


@record
class Cut(NamedTuple):
    byte: I64
    row: I64


@record
class Segment(NamedTuple):
    """The text between two cuts: the work of one warp. There is none if `end` has NO_CUT."""

    begin: Cut
    end: Cut
    staged: I64
    """Where its tokens are staged."""


@device
def _take_segment(chunk: Chunk) -> I64:
    index = u64(0)
    if lane() == 0:
        index = atomic_add(chunk.status, _SEGMENTS_TAKEN, 1)
    return join(from_lane(index >> 32, 0), from_lane(index, 0))


@device
def _cut_at(chunk: Chunk, index: I64) -> Cut:
    return Cut(chunk.cuts[2 * index], chunk.cuts[2 * index + 1])


@device
def _find_segment(chunk: Chunk, index: I64) -> Segment:
    """A stretch with no cut belongs to the segment before it."""
    begin = _cut_at(chunk, index)
    end = Cut(NO_CUT, 0)
    if begin.byte != NO_CUT:
        while end.byte == NO_CUT and index < chunk.segments:
            index += 1
            end = _cut_at(chunk, index)
    return Segment(begin, end, begin.byte - _cut_at(chunk, 0).byte)


@device
def _divide(size: I64, divisor: U32) -> I64:
    """48 bits by 16, in two steps.

    A 64-bit division is a call, past which the compiler cannot prove that the warp stays together.
    """
    high = u32(size >> 16)
    low = high % divisor << 16 | u32(size) & 0xFFFF
    return i64(high // divisor) << 16 | low // divisor


@device
def skip_filler(chunk: Chunk, position: I64) -> I64:
    """The start of the last stretch in a run of filler that holds `position`, if further on."""
    first_byte = _cut_at(chunk, 0).byte
    own = end = _divide(position - first_byte, chunk.segment_bytes)
    while _cut_at(chunk, end).row == FILLER:
        end += 1
    if end - 1 <= own:
        return position
    return character_start(chunk.data, first_byte + (end - 1) * chunk.segment_bytes)


@device
def _as_narrow(ids: NarrowIds) -> NarrowIds:
    """An annotation converts a pointer, as a cast does in C."""
    return ids


@device
def narrow_ids(chunk: Chunk, segment: Segment) -> NarrowIds:
    """What takes the place of `chunk.staged_ids` for the segment's ids, if `chunk.narrow`."""
    return _as_narrow(chunk.staged_ids) + segment.staged


@device
def _report_segment(chunk: Chunk, segment: Segment, index: I64, tokens: I64) -> None:
    """What is owed for each index from 0 to `chunk.segments`, with or without text."""
    chunk.segment_tokens[index] = tokens
    atomic_add(chunk.group_tokens, index // GROUP_SEGMENTS, tokens)
    atomic_add(chunk.status, _TOKENS, tokens)
    if segment.begin.byte != NO_CUT and segment.end.byte == NO_CUT:
        chunk.status[_NEXT_BYTE] = segment.begin.byte
        chunk.status[_NEXT_ROW] = segment.begin.row


@device
def encode_segments(context: AnyContext, encode: Callable[[AnyContext, Segment], int]) -> None:
    """Segments differ in cost, so each warp takes a new one when it is free.

    `encode` returns the number of tokens. After invalid UTF-8 it means nothing.
    """
    chunk = context.chunk
    index = _take_segment(chunk)
    while index <= chunk.segments:
        segment = _find_segment(chunk, index)
        tokens = encode(context, segment) if segment.end.byte != NO_CUT else i64(0)
        if lane() == 0:
            _report_segment(chunk, segment, index, tokens)
        sync_warp()
        index = _take_segment(chunk)
    if lane() == 0 and context.tile.has_rare_rows[0] != 0:
        atomic_max(chunk.status, _HAS_RARE_ROWS, 1)


@record
class Output(NamedTuple):
    next_token: I64
    """An index into the staged arrays."""
    next_row: I64


@record
class Staged(NamedTuple):
    output: Output
    has_rare_id: bool
    """Whether this lane wrote one."""


@device
def write_span(chunk: Chunk, token: I64, first_byte: I64, last_byte: I64) -> None:
    """A slot may lie inside a character that expanded. Spans cover whole characters."""
    last = character_start(chunk.data, last_byte)
    chunk.staged_spans[2 * token] = character_start(chunk.data, first_byte)
    chunk.staged_spans[2 * token + 1] = last + max(leading_ones(chunk.data[last]), 1)


@device
def _row_start(chunk: Chunk, segment: Segment, view: View, first_row: I64) -> I32:
    """The slot where the lane's row of the 32 from `first_row` starts, at most TILE_BYTES."""
    row = first_row + lane()
    if row >= segment.end.row:
        return TILE_BYTES
    return min(chunk.offsets[row] - view.base, TILE_BYTES)


@device
def mark_row_starts(context: AnyContext, segment: Segment, view: View, row: I64) -> None:
    context.tile.row_starts[lane()] = 0
    sync_warp()
    while True:
        start = _row_start(context.chunk, segment, view, row)
        if start < view.end:
            add_slot(context.tile.row_starts, start)
        if not all_lanes(start < view.end):
            break
        row += WARP
    sync_warp()


@device
def write_row_offsets(
    chunk: Chunk,
    segment: Segment,
    view: View,
    tokens: Mask,
    before_lane: I32,
    end: I32,
    output: Output,
) -> Output:
    """For the rows that start before slot `end`, given the tile's tokens."""
    row = output.next_row
    while True:
        start = _row_start(chunk, segment, view, row)
        owner = start // LANE_BYTES % WARP
        nearby = from_lane(tokens, owner) & low_bits(start % LANE_BYTES)
        earlier = from_lane(before_lane, owner) + count_ones(nearby)
        if start < end:
            chunk.row_offsets[row + lane()] = output.next_token - segment.staged + earlier
        written = count_ones(ballot(start < end))
        row += written
        if written < WARP:
            return Output(output.next_token, row)


@device
def finish_segment(chunk: Chunk, segment: Segment, output: Output) -> I64:
    """Writes the offsets of the rows that start where it ends. Returns its number of tokens."""
    tokens = output.next_token - segment.staged
    row = output.next_row + lane()
    while row < segment.end.row:
        chunk.row_offsets[row] = tokens
        row += WARP
    return tokens


@device
def stage_tokens(
    context: AnyContext,
    segment: Segment,
    view: View,
    tokens: Mask,
    end: I32,
    output: Output,
    id_at: Callable[[AnyContext, int], int],
    span_end_at: Callable[[AnyContext, int], int],
) -> Staged:
    """Writes `tokens`, and the offsets of the rows that start before slot `end`.

    From a token's first slot, `id_at` gives its id and `span_end_at` its last with STARTS_WORD.
    """
    chunk, listed = context.chunk, context.tile.listed
    listing = make_list(listed, tokens)
    output = write_row_offsets(chunk, segment, view, tokens, listing.before_lane, end, output)
    has_rare_id = False
    while True:
        wide = chunk.staged_ids + output.next_token
        narrow = narrow_ids(chunk, segment) + output.next_token
        index = lane()
        while index < listing.length:
            first = listed[index]
            token = id_at(context, first)
            has_rare_id |= token == RARE_ID
            if chunk.narrow != 0:
                narrow[index] = token
            else:
                wide[index] = token
            if context.variant.spans:
                span_end = span_end_at(context, first)
                last = span_end & ~STARTS_WORD
                write_span(chunk, output.next_token + index, view.base + first, view.base + last)
                chunk.staged_word_starts[output.next_token + index] = span_end & STARTS_WORD != 0
            index += WARP
        output = Output(output.next_token + listing.length, output.next_row)
        if listing.is_last:
            return Staged(output, has_rare_id)
        listing = make_list(listed, listing.left_over)
