"""From many `str` to UTF-8 in compiled code, since `str.encode` is slower than a GPU backend."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from .loading import CompiledWhenWorthIt

FEWEST_ROWS = 32
"""A shorter batch is not worth loading Numba."""

_NO_ROOM = np.empty(0, np.uint8)
_BYTE, _INT64 = np.dtype(np.uint8), np.dtype(np.int64)
_HAS_GIL = getattr(sys, "_is_gil_enabled", lambda: True)()


def _find_reader() -> Callable[..., int]:
    from .string_reader import write_rows  # imports Numba

    return write_rows


_reader = CompiledWhenWorthIt(
    _find_reader, "the reader of strings", Path(__file__).parent, nogil=False
)


def compiled_reader() -> Callable[..., int]:
    """`write_rows`, for a caller that has loaded Numba."""
    return cast(Callable[..., int], _reader.load(True))


def read_strings(rows: Sequence[Any]) -> tuple[NDArray[np.uint8], NDArray[np.int64]] | None:
    """Bytes and offsets. None leaves the rows to the caller: too few, or not all valid `str`."""
    if (write_rows := _reader.code or _reader.load(len(rows) >= FEWEST_ROWS)) is None:
        return None
    if type(rows) is not list or not _HAS_GIL:
        rows = list(rows)  # exactly a list, and one that cannot change while it is read
    offsets = np.empty(len(rows) + 1, _INT64)
    if (room := write_rows(rows, _NO_ROOM, offsets)) < 0:
        return None
    try:
        data = np.empty(room, _BYTE)  # only address space until it is written
    except MemoryError:
        return None
    if (size := write_rows(rows, data, offsets)) < 0:
        return None
    # A view, since a copy is slow and the allocator recycles a whole block but not a shrunk one.
    return data[:size], offsets
