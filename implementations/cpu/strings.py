"""From many `str` to `Text` in compiled code, since `str.encode` is slower than a GPU backend."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from warppiece.implementations.cpu.loading import LOADING, why_numba_cannot_compile
from warppiece.implementations.text import Text, ready_text

FEWEST_ROWS = 32
"""A shorter batch would gain too little to be worth loading Numba."""

_NO_ROOM = np.empty(0, np.uint8)
_MOST_BYTES_COPIED = 1 << 20


def text_from_many_strings(rows: Sequence[Any]) -> Text | None:
    """None leaves the rows to the caller: they are few, or one is not a valid `str`."""
    if len(rows) < FEWEST_ROWS or (write_rows := _load_writer()) is None:
        return None
    rows = list(rows)  # exactly a list, and one that no other thread can change
    offsets = np.empty(len(rows) + 1, np.int64)
    if (room := write_rows(rows, _NO_ROOM, offsets)) < 0:
        return None
    try:
        data = np.empty(room, np.uint8)  # only address space until it is written
    except MemoryError:
        return None
    if (size := write_rows(rows, data, offsets)) < 0:
        return None
    if size <= _MOST_BYTES_COPIED:  # the allocator recycles a whole block, but not a shrunk one
        return ready_text(data[:size].copy(), offsets)
    data.resize(size, refcheck=False)
    return ready_text(data, offsets)


@cache
def _load_writer() -> Callable[..., int] | None:
    if why_numba_cannot_compile():
        return None
    with LOADING:
        try:
            from warppiece.implementations.cpu.compiler import load_string_writer
        except (ImportError, OSError):  # a broken Numba must not stop the other backends
            return None
        return load_string_writer()
