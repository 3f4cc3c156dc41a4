"""From many `str` to `Text` in compiled code, since `str.encode` is slower than a GPU backend."""

import sys
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from warppiece.implementations.cpu.loading import LOADING, why_numba_cannot_compile
from warppiece.implementations.text import Text, ready_text

FEWEST_ROWS = 32
"""A shorter batch is not worth loading Numba, but uses the writer once it is there."""

_NO_ROOM = np.empty(0, np.uint8)
_BYTE, _INT64 = np.dtype(np.uint8), np.dtype(np.int64)
_HAS_GIL = getattr(sys, "_is_gil_enabled", lambda: True)()

_writer: Callable[..., int] | None = None


def text_from_strings(rows: Sequence[Any]) -> Text | None:
    """None leaves the rows to the caller: they are too few, or one is not a valid `str`."""
    global _writer
    if _writer is None and (len(rows) < FEWEST_ROWS or (_writer := _load_writer()) is None):
        return None
    if type(rows) is not list or not _HAS_GIL:
        rows = list(rows)  # exactly a list, and one that cannot change while the writer runs
    offsets = np.empty(len(rows) + 1, _INT64)
    if (room := _writer(rows, _NO_ROOM, offsets)) < 0:
        return None
    try:
        data = np.empty(room, _BYTE)  # only address space until it is written
    except MemoryError:
        return None
    if (size := _writer(rows, data, offsets)) < 0:
        return None
    # A view, since a copy is slow and the allocator recycles a whole block but not a shrunk one.
    return ready_text(data[:size], offsets)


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
