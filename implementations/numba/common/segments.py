"""The kernel's side of the contract in device/chunk.cuh."""

from typing import NamedTuple

from ...device.chunk import FILLER, GROUP_SEGMENTS, Chunk, NarrowIds, Status
from ...structs import I64, record
from ..language import atomic_add, device, u64
from .utf8 import character_start
from .warp import from_lane, join, lane

NO_CUT = -1

# The cells of `chunk.status`.
INVALID_BYTE = Status._fields.index("invalid_byte")
BAD_OFFSETS = Status._fields.index("bad_offsets")
HAS_RARE_ROWS = Status._fields.index("has_rare_rows")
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
def take_segment(chunk: Chunk) -> I64:
    index = u64(0)
    if lane() == 0:
        index = atomic_add(chunk.status, _SEGMENTS_TAKEN, 1)
    return join(from_lane(index >> 32, 0), from_lane(index, 0))


@device
def _cut_at(chunk: Chunk, index: I64) -> Cut:
    return Cut(chunk.cuts[2 * index], chunk.cuts[2 * index + 1])


@device
def find_segment(chunk: Chunk, index: I64) -> Segment:
    """A stretch with no cut belongs to the segment before it."""
    begin = _cut_at(chunk, index)
    end = Cut(NO_CUT, 0)
    if begin.byte != NO_CUT:
        while end.byte == NO_CUT and index < chunk.segments:
            index += 1
            end = _cut_at(chunk, index)
    return Segment(begin, end, begin.byte - _cut_at(chunk, 0).byte)


@device
def skip_filler(chunk: Chunk, position: I64) -> I64:
    """The start of the last stretch in a run of filler that holds `position`, if further on."""
    first_byte = _cut_at(chunk, 0).byte
    own = end = (position - first_byte) // chunk.segment_bytes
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
def report_segment(chunk: Chunk, segment: Segment, index: I64, tokens: I64) -> None:
    """What is owed for each index from 0 to `chunk.segments`, with or without text."""
    chunk.segment_tokens[index] = tokens
    atomic_add(chunk.group_tokens, index // GROUP_SEGMENTS, tokens)
    atomic_add(chunk.status, _TOKENS, tokens)
    if segment.begin.byte != NO_CUT and segment.end.byte == NO_CUT:
        chunk.status[_NEXT_BYTE] = segment.begin.byte
        chunk.status[_NEXT_ROW] = segment.begin.row
