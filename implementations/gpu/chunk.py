"""The structs of chunk.cuh and gather.cu. Every field is 64 bits, and a pointer is its address."""

from functools import cache
from struct import Struct
from typing import NamedTuple

from warppiece.implementations.tables.trie import RARE_ID
from warppiece.implementations.text import Text, check_offsets, raise_invalid_utf8

GROUP_SEGMENTS = 256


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


class Chunk(NamedTuple):
    data: int
    size: int
    offsets: int
    rows: int
    start_byte: int
    start_row: int
    segment_bytes: int
    segments: int
    narrow: int
    status: int
    group_tokens: int
    segment_tokens: int
    cuts: int
    row_offsets: int
    staged_ids: int
    staged_spans: int = 0
    staged_word_starts: int = 0


class Result(NamedTuple):
    status_copy: int
    earlier_tokens: int
    framed: int
    first_id: int
    last_id: int
    ids: int
    spans: int = 0
    word_starts: int = 0


def fits_narrow(highest_id: int) -> bool:
    """Whether ids can be staged in 16 bits, where `RARE_ID` keeps only its low ones."""
    return highest_id < RARE_ID % (1 << 16)


def pack_fields(*fields: int) -> bytes:
    """A struct of 64-bit fields, as a launch takes it."""
    return _layout_of(len(fields)).pack(*fields)


@cache
def _layout_of(fields: int) -> Struct:
    return Struct(f"{fields}q")
