"""Writes a segment's tokens and row offsets to global memory."""

from typing import NamedTuple

from ...device.chunk import Chunk
from ...structs import I32, I64, record
from ..common.masks import LANE_BYTES, TILE_BYTES, Mask, add_slot
from ..common.segments import Segment, narrow_ids
from ..common.utf8 import character_start, leading_ones
from ..common.warp import WARP, all_lanes, ballot, count_ones, from_lane, lane, low_bits, sync_warp
from ..language import device
from .tile import STARTS_WORD, Context, View, holds_id, id_at, make_list


@record
class Output(NamedTuple):
    next_token: I64
    """An index into the staged arrays."""
    next_row: I64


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
def mark_row_starts(context: Context, segment: Segment, view: View, row: I64) -> None:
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
def _write_listed(
    context: Context, segment: Segment, view: View, count: I32, first_token: I64
) -> None:
    tile, chunk = context.tile, context.chunk
    wide, narrow = chunk.staged_ids + first_token, narrow_ids(chunk, segment) + first_token
    index = lane()
    while index < count:
        first = tile.listed[index]
        has_id = holds_id(tile, first)
        token = id_at(tile, first) if has_id else context.ascii_ids[tile.high[first]]
        if chunk.narrow != 0:
            narrow[index] = token
        else:
            wide[index] = token
        if context.variant.spans:
            span_end = tile.span_ends[first] if has_id else first | STARTS_WORD
            last = span_end & ~STARTS_WORD
            write_span(chunk, first_token + index, view.base + first, view.base + last)
            chunk.staged_word_starts[first_token + index] = span_end & STARTS_WORD != 0
        index += WARP


@device
def write_row_offsets(
    context: Context,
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
        start = _row_start(context.chunk, segment, view, row)
        owner = start // LANE_BYTES % WARP
        nearby = from_lane(tokens, owner) & low_bits(start % LANE_BYTES)
        earlier = from_lane(before_lane, owner) + count_ones(nearby)
        if start < end:
            context.chunk.row_offsets[row + lane()] = output.next_token - segment.staged + earlier
        written = count_ones(ballot(start < end))
        row += written
        if written < WARP:
            return Output(output.next_token, row)


@device
def write_tokens(
    context: Context, segment: Segment, view: View, tokens: Mask, end: I32, output: Output
) -> Output:
    """Writes `tokens`, and the offsets of the rows that start before slot `end`."""
    listing = make_list(context.tile, tokens)
    output = write_row_offsets(context, segment, view, tokens, listing.before_lane, end, output)
    while True:
        _write_listed(context, segment, view, listing.length, output.next_token)
        output = Output(output.next_token + listing.length, output.next_row)
        if listing.is_last:
            return output
        listing = make_list(context.tile, listing.left_over)
