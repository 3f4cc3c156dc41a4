"""The structs of chunk.cuh and gather.cu, which explain their fields."""

from typing import Annotated, NamedTuple, TypeAlias

from ..models.ids import RARE_ID
from ..structs import I64, INT64, UINT8, UINT16, UINT32, UINT64, Cells, Pointer, record
from ..text import Text, check_offsets, raise_invalid_utf8

GROUP_SEGMENTS = 256
FILLER = -1

TextBytes: TypeAlias = Annotated[Cells[int], Pointer(UINT8, constant=True)]
Ids: TypeAlias = Annotated[Cells[int], Pointer(UINT32)]
NarrowIds: TypeAlias = Annotated[Cells[int], Pointer(UINT16)]
Positions: TypeAlias = Annotated[Cells[int], Pointer(INT64)]
Counters: TypeAlias = Annotated[Cells[int], Pointer(UINT64)]
Flags: TypeAlias = Annotated[Cells[int], Pointer(UINT8)]


class Status(NamedTuple):
    tokens: int
    invalid_byte: int
    bad_offsets: int
    has_rare_rows: int
    first_byte: int
    text_end: int
    next_byte: int
    next_row: int
    segments_taken: int

    def check(self, text: Text) -> None:
        """Raise for whatever the kernels found wrong with `text`."""
        if self.bad_offsets:
            check_offsets(text)
            raise RuntimeError("the offsets changed while the text was being encoded")
        if self.invalid_byte:
            raise_invalid_utf8(text, near=~self.invalid_byte)


@record
class Chunk(NamedTuple):
    data: TextBytes
    size: I64
    offsets: Positions
    rows: I64
    start_byte: I64
    start_row: I64
    segment_bytes: I64
    segments: I64
    narrow: I64
    status: Counters
    group_tokens: Counters
    segment_tokens: Positions
    cuts: Positions
    row_offsets: Positions
    staged_ids: Ids
    staged_spans: Positions
    staged_word_starts: Flags


class Result(NamedTuple):
    status_copy: Counters
    earlier_tokens: I64
    frame: Ids
    frame_before: I64
    frame_after: I64
    ids: Ids
    spans: Positions
    word_starts: Flags


def fits_narrow(highest_id: int) -> bool:
    """Whether ids can be staged in 16 bits, where `RARE_ID` keeps only its low ones."""
    return highest_id < RARE_ID % (1 << 16)
