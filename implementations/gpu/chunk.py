"""The structs of chunk.cuh and gather.cu. Every field is 64 bits, and a pointer is its address."""

from collections.abc import Sequence
from functools import cache
from struct import Struct
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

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


def as_struct(fields: Sequence[int]) -> NDArray[Any]:
    """The fields as one array element, which a launch passes by value."""
    layout, dtype = _struct_of(len(fields))
    return np.frombuffer(layout.pack(*fields), dtype)


@cache
def _struct_of(fields: int) -> tuple[Struct, np.dtype[np.void]]:
    return Struct(f"{fields}q"), np.dtype((np.void, 8 * fields))
