"""The kernel's side of device/chunk.cuh: taking, finding and reporting segments."""

from typing import NamedTuple

import triton
import triton.language as tl

from ...device.chunk import FILLER, GROUP_SEGMENTS, Chunk, Status
from .masks import TILE_BYTES, add_slot, make_list, no_slots, store_own
from .memory import load
from .utf8 import View, character_end, character_start
from .warp import (
    LANE_BITS,
    LANES,
    all_lanes,
    bit_at,
    count_bits,
    count_true,
    lane,
    shuffle,
    sync_lanes,
)

NO_CUT = tl.constexpr(-1)
STARTS_WORD = tl.constexpr(0x8000)
"""A flag beside the last slot of a token."""
STATUS_TOKENS = tl.constexpr(Status._fields.index("tokens"))
STATUS_INVALID_BYTE = tl.constexpr(Status._fields.index("invalid_byte"))
STATUS_BAD_OFFSETS = tl.constexpr(Status._fields.index("bad_offsets"))
STATUS_HAS_RARE_ROWS = tl.constexpr(Status._fields.index("has_rare_rows"))
STATUS_NEXT_BYTE = tl.constexpr(Status._fields.index("next_byte"))
STATUS_NEXT_ROW = tl.constexpr(Status._fields.index("next_row"))
STATUS_SEGMENTS_TAKEN = tl.constexpr(Status._fields.index("segments_taken"))

_IDS_IN_FLIGHT = tl.constexpr(2)
_FILLER = tl.constexpr(FILLER)
_GROUP_SEGMENTS = tl.constexpr(GROUP_SEGMENTS)


class Segment(NamedTuple):
    """The text between two cuts."""

    first_byte: tl.tensor
    first_row: tl.tensor
    end_byte: tl.tensor
    """NO_CUT if the segment has no text of its own."""
    end_row: tl.tensor
    staged: tl.tensor
    """Where its tokens are staged."""


class Output(NamedTuple):
    next_token: tl.tensor
    """An index into the staged arrays."""
    next_row: tl.tensor


@triton.jit
def take_segment(chunk: Chunk) -> tl.tensor:
    return tl.atomic_add(chunk.status + STATUS_SEGMENTS_TAKEN, 1, sem="relaxed").to(tl.int64)


@triton.jit
def load_cut(chunk: Chunk, index: tl.tensor) -> tuple[tl.tensor, tl.tensor]:
    return tl.load(chunk.cuts + 2 * index), tl.load(chunk.cuts + 2 * index + 1)


@triton.jit
def find_segment(chunk: Chunk, index: tl.tensor) -> Segment:
    """A stretch with no cut belongs to the segment before. The last cut starts the next chunk."""
    first_byte, first_row = load_cut(chunk, index)
    end_byte, end_row = tl.full((), NO_CUT, tl.int64), first_row
    if first_byte != NO_CUT:
        while (end_byte == NO_CUT) & (index < chunk.segments):
            index += 1
            end_byte, end_row = load_cut(chunk, index)
        if end_byte == NO_CUT:
            tl.store(chunk.status + STATUS_NEXT_BYTE, first_byte)
            tl.store(chunk.status + STATUS_NEXT_ROW, first_row)
    staged = first_byte - tl.load(chunk.cuts)
    return Segment(first_byte, first_row, end_byte, end_row, staged)


@triton.jit
def skip_filler(chunk: Chunk, position: tl.tensor) -> tl.tensor:
    """The start of the last stretch in a run of filler that holds `position`, if further on."""
    first_byte = tl.load(chunk.cuts)
    own = (position - first_byte) // chunk.segment_bytes
    end = own
    while load_cut(chunk, end)[1] == _FILLER:
        end += 1
    skips = end - 1 > own
    target = character_start(chunk.data, first_byte + (end - 1) * chunk.segment_bytes, skips)
    return tl.where(skips, target, position)


@triton.jit
def narrow_ids(chunk: Chunk, segment: Segment) -> tl.tensor:
    """What takes the place of `chunk.staged_ids` for the segment's ids, if `chunk.narrow`."""
    return tl.cast(chunk.staged_ids, tl.pointer_type(tl.int16)) + segment.staged


@triton.jit
def report_segment(chunk: Chunk, index: tl.tensor, tokens: tl.tensor) -> None:
    """Owed for each index from 0 to `chunk.segments`, with or without text."""
    tl.store(chunk.segment_tokens + index, tokens)
    tl.atomic_add(
        chunk.group_tokens + index // _GROUP_SEGMENTS, tokens.to(tl.uint64), sem="relaxed"
    )
    tl.atomic_add(chunk.status + STATUS_TOKENS, tokens.to(tl.uint64), sem="relaxed")


@triton.jit
def encode_segments(encoder: tl.tuple, chunk: Chunk, encode: tl.constexpr) -> None:
    """`encode(encoder, segment)` returns the number of tokens, as an `int64`."""
    if tl.load(chunk.status + STATUS_BAD_OFFSETS) == 0:
        # Segments differ in cost, so each program takes a new one when it is free.
        index = take_segment(chunk)
        while index <= chunk.segments:
            segment = find_segment(chunk, index)
            tokens = tl.full((), 0, tl.int64)
            if segment.end_byte != NO_CUT:
                tokens = encode(encoder, segment)
            report_segment(chunk, index, tokens)
            index = take_segment(chunk)


@triton.jit
def report_rare_rows(chunk: Chunk, is_rare: tl.tensor) -> None:
    """If any lane's is."""
    flag = tl.broadcast_to(chunk.status + STATUS_HAS_RARE_ROWS, (LANES,))
    tl.atomic_or(flag, 1, mask=is_rare, sem="relaxed")


@triton.jit
def report_invalid_byte(chunk: Chunk, byte: tl.tensor) -> None:
    tl.atomic_max(chunk.status + STATUS_INVALID_BYTE, (~byte).to(tl.uint64), sem="relaxed")


@triton.jit
def write_span(
    chunk: Chunk, token: tl.tensor, first_byte: tl.tensor, last_byte: tl.tensor, active: tl.tensor
) -> None:
    """A slot may lie inside a character that expanded. Spans cover whole characters."""
    span = chunk.staged_spans + 2 * token
    tl.store(span, character_start(chunk.data, first_byte, active), mask=active)
    tl.store(span + 1, character_end(chunk.data, last_byte, active), mask=active)


@triton.jit
def row_start(chunk: Chunk, segment: Segment, view: View, first_row: tl.tensor) -> tl.tensor:
    """The slot where each of the LANES rows from `first_row` starts; TILE_BYTES if further on."""
    row = first_row + lane()
    byte = tl.load(chunk.offsets + row, mask=row < segment.end_row, other=view.base + TILE_BYTES)
    return tl.minimum(byte - view.base, TILE_BYTES).to(tl.int32)


@triton.jit
def mark_row_starts(
    row_starts: tl.tensor, chunk: Chunk, segment: Segment, view: View, row: tl.tensor
) -> None:
    store_own(row_starts, no_slots())
    sync_lanes()
    has_more = True
    while has_more:
        start = row_start(chunk, segment, view, row)
        add_slot(row_starts, start, start < view.end)
        has_more = all_lanes(start < view.end)
        row += LANES
    sync_lanes()


@triton.jit
def write_row_offsets(
    chunk: Chunk,
    segment: Segment,
    view: View,
    tokens: tl.tensor,
    tokens_before_lane: tl.tensor,
    end: tl.tensor,
    output: Output,
) -> Output:
    """For the rows that start before slot `end`, given the tile's tokens."""
    row = output.next_row
    written = LANES
    while written == LANES:
        start = row_start(chunk, segment, view, row)
        nearby = shuffle(tokens, start >> LANE_BITS) & bit_at(start) - 1
        earlier = shuffle(tokens_before_lane, start >> LANE_BITS) + count_bits(nearby)
        offset = output.next_token - segment.staged + earlier
        tl.store(chunk.row_offsets + row + lane(), offset, mask=start < end)
        written = count_true(start < end)
        row += written
    return Output(output.next_token, row)


@triton.jit
def finish_segment(chunk: Chunk, segment: Segment, output: Output) -> tl.tensor:
    """Writes the offsets of the rows that start where it ends. Returns its count of tokens."""
    count, row = output.next_token - segment.staged, output.next_row
    while row < segment.end_row:
        tl.store(chunk.row_offsets + row + lane(), count, mask=row + lane() < segment.end_row)
        row += LANES
    return count


@triton.jit
def _write_listed_ids(
    source: tl.tuple, entries: tl.tensor, count: tl.tensor, ids: tl.tensor, id_at: tl.constexpr
) -> None:
    done = 0
    while done < count:
        for part in tl.static_range(_IDS_IN_FLIGHT):
            index = done + part * LANES + lane()
            token = id_at(source, load(entries + tl.minimum(index, count - 1)))
            tl.store(ids + index, token, mask=index < count)
        done += _IDS_IN_FLIGHT * LANES


@triton.jit
def _write_listed_spans(
    chunk: Chunk,
    view: View,
    entries: tl.tensor,
    count: tl.tensor,
    span_ends: tl.tensor,
    token: tl.tensor,
) -> None:
    done = 0
    while done < count:
        index = done + lane()
        first = load(entries + tl.minimum(index, count - 1))
        span_end = load(span_ends + first)
        last = span_end & STARTS_WORD - 1
        write_span(chunk, token + index, view.base + first, view.base + last, index < count)
        tl.store(chunk.staged_word_starts + token + index, span_end != last, mask=index < count)
        done += LANES


@triton.jit
def stage_tokens(
    source: tl.tuple,
    chunk: Chunk,
    segment: Segment,
    view: View,
    entries: tl.tensor,
    span_ends: tl.tensor,
    tokens: tl.tensor,
    end: tl.tensor,
    output: Output,
    spans: tl.constexpr,
    id_at: tl.constexpr,
) -> Output:
    """Writes `tokens`, and the offsets of the rows that start before slot `end`.

    For a token's first slot, `id_at(source, first)` gives its id, and `span_ends` its last slot
    with STARTS_WORD.
    """
    listing = make_list(entries, tokens)
    token, row = write_row_offsets(chunk, segment, view, tokens, listing.before_lane, end, output)
    has_more = True
    while has_more:
        if chunk.narrow != 0:
            ids = narrow_ids(chunk, segment) + token
            _write_listed_ids(source, entries, listing.size, ids, id_at)
        else:
            _write_listed_ids(source, entries, listing.size, chunk.staged_ids + token, id_at)
        if spans:
            _write_listed_spans(chunk, view, entries, listing.size, span_ends, token)
        token += listing.size
        has_more = ~listing.is_last
        if has_more:
            listing = make_list(entries, listing.left)
    sync_lanes()
    return Output(token, row)
