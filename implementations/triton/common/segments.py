"""The kernel's side of device/chunk.cuh: taking, finding and reporting segments."""

from typing import NamedTuple

import triton
import triton.language as tl

from ...device.chunk import FILLER, GROUP_SEGMENTS, Chunk, Status
from .utf8 import character_start

NO_CUT = tl.constexpr(-1)
STATUS_TOKENS = tl.constexpr(Status._fields.index("tokens"))
STATUS_INVALID_BYTE = tl.constexpr(Status._fields.index("invalid_byte"))
STATUS_BAD_OFFSETS = tl.constexpr(Status._fields.index("bad_offsets"))
STATUS_HAS_RARE_ROWS = tl.constexpr(Status._fields.index("has_rare_rows"))
STATUS_NEXT_BYTE = tl.constexpr(Status._fields.index("next_byte"))
STATUS_NEXT_ROW = tl.constexpr(Status._fields.index("next_row"))
STATUS_SEGMENTS_TAKEN = tl.constexpr(Status._fields.index("segments_taken"))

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
