"""Writes a segment's tokens and row offsets, and what the host must know."""

import triton
import triton.language as tl

from ...device.chunk import Chunk
from ...models.wordpiece.fields import Switches
from ..common.masks import count_before
from ..common.segments import STATUS_HAS_RARE_ROWS, STATUS_INVALID_BYTE, Segment, narrow_ids
from ..common.utf8 import character_end, character_start
from ..common.warp import LANES, count_true
from .tables import NO_ID
from .tile import Tile, load_listed, unpack_span

LOADS_IN_FLIGHT = tl.constexpr(4)


@triton.jit
def report_rare_row(chunk: Chunk) -> None:
    tl.atomic_or(chunk.status + STATUS_HAS_RARE_ROWS, 1, sem="relaxed")


@triton.jit
def report_invalid_byte(chunk: Chunk, byte: tl.tensor) -> None:
    tl.atomic_max(chunk.status + STATUS_INVALID_BYTE, (~byte).to(tl.uint64), sem="relaxed")


@triton.jit
def write_spans(
    chunk: Chunk, token: tl.tensor, first: tl.tensor, last: tl.tensor, active: tl.tensor
) -> None:
    """A slot may lie inside a character that expanded. Spans cover whole characters."""
    span = chunk.staged_spans + 2 * token
    tl.store(span, character_start(chunk.data, first, active), mask=active)
    tl.store(span + 1, character_end(chunk.data, last, active), mask=active)


@triton.jit
def write_tokens(
    chunk: Chunk,
    switches: Switches,
    tile: Tile,
    segment: Segment,
    base: tl.tensor,
    words: tl.tensor,
    next_token: tl.tensor,
) -> tl.tensor:
    """Stages the words' tokens, a lane a word, and returns their number."""
    written = 0
    done = 0
    while done <= words:  # a row may start after the last word, so that place is counted too
        number = done + tl.arange(0, LANES)
        active = number < words
        whole_id = tl.load(tile.whole_ids + number, mask=active, other=0)
        is_split = whole_id == NO_ID
        begin = load_listed(tile.begins + number, active)
        count = tl.where(is_split, load_listed(tile.counts + number, is_split), active.to(tl.int32))
        earlier = written + tl.cumsum(count, axis=0) - count
        tl.store(tile.counts + number, earlier, mask=number <= words)
        source = tl.where(is_split, tile.slots + begin, tile.whole_ids + number)
        if chunk.narrow != 0:
            copy_ids(source, narrow_ids(chunk, segment) + next_token + earlier, count)
        else:
            copy_ids(source, chunk.staged_ids + next_token + earlier, count)
        if switches.spans:
            copy_spans(chunk, tile.spans + begin, base, next_token + earlier, count)
        written += tl.sum(count, axis=0)
        done += LANES
    tl.debug_barrier()
    return written


@triton.jit
def copy_ids(source: tl.tensor, target: tl.tensor, count: tl.tensor) -> None:
    most = tl.max(count, axis=0)
    while most > 0:
        ids = ()
        for i in tl.static_range(LOADS_IN_FLIGHT):
            ids += (tl.load(source + i, mask=count > i),)  # type: ignore[assignment]
        for i in tl.static_range(LOADS_IN_FLIGHT):
            tl.store(target + i, ids[i], mask=count > i)
        source += LOADS_IN_FLIGHT
        target += LOADS_IN_FLIGHT
        count -= LOADS_IN_FLIGHT
        most -= LOADS_IN_FLIGHT


@triton.jit
def copy_spans(
    chunk: Chunk, spans: tl.tensor, base: tl.tensor, token: tl.tensor, count: tl.tensor
) -> None:
    most = tl.max(count, axis=0)
    piece = 0
    while piece < most:
        first, last = unpack_span(tl.load(spans + piece, mask=piece < count, other=0))
        write_spans(chunk, token + piece, base + first, base + last, piece < count)
        tl.store(chunk.staged_word_starts + token + piece, piece == 0, mask=piece < count)
        piece += 1


@triton.jit
def write_row_offsets(
    chunk: Chunk,
    tile: Tile,
    base: tl.tensor,
    end: tl.tensor,
    word_starts: tl.tensor,
    row: tl.tensor,
    end_row: tl.tensor,
    earlier_tokens: tl.tensor,
) -> tl.tensor:
    """For the rows from `row` that start before slot `end`. Returns the next row."""
    written = LANES
    while written == LANES:
        rows = row + tl.arange(0, LANES)
        slot = tl.load(chunk.offsets + rows, mask=rows < end_row, other=0) - base
        inside = (rows < end_row) & (slot < end)
        first_word = count_before(word_starts, tl.where(inside, slot, 0).to(tl.int32))
        offset = earlier_tokens + load_listed(tile.counts + first_word, inside)
        tl.store(chunk.row_offsets + rows, offset, mask=inside)
        written = count_true(inside)
        row += written
    return row
