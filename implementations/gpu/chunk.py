"""The structs of chunk.cuh and gather.cu. Every field is 64 bits, and a pointer is its address."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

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


class Chunk(NamedTuple):
    data: int
    size: int
    offsets: int
    rows: int
    start_byte: int
    start_row: int
    segment_bytes: int
    segments: int
    status: int
    group_tokens: int
    segment_tokens: int
    cuts: int
    row_offsets: int
    staged_ids: int
    staged_spans: int = 0
    staged_word_starts: int = 0


class Result(NamedTuple):
    earlier_tokens: int
    framed: int
    first_id: int
    last_id: int
    ids: int
    spans: int = 0
    word_starts: int = 0


def as_struct(fields: tuple[int, ...]) -> NDArray[Any]:
    """The fields as one array element, which a launch passes by value."""
    return np.array(fields, np.int64).view(f"V{8 * len(fields)}")
