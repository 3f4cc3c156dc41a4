"""Flat NumPy arrays, for memory-mapping. Threads write at places that they reserved in turn."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from warppiece._corpus.shaping import WINDOW, Batch
from warppiece._corpus.writing.sink import Sink
from warppiece.implementations.packing.layout import IDS, MASK

OFFSETS = "offsets"
DTYPES = {IDS: "<i4", OFFSETS: "<i8", MASK: "|i1", WINDOW: "<i4"}

_HEADER_BYTES = 128  # NumPy leaves room in a header for any length


class NpySink(Sink):
    def __init__(self, paths: dict[str, Path]) -> None:
        """A file for each array, by its name."""
        self._paths, self._lengths = paths, dict.fromkeys(paths, 0)
        self._reserve(OFFSETS, np.zeros(1, np.int64))()

    def append(self, prepared: Batch) -> Callable[[], None]:
        arrays = {
            IDS: prepared.ids.ids,
            OFFSETS: prepared.ids.offsets[1:] + self._lengths[IDS],
            MASK: prepared.mask,
            WINDOW: prepared.window,
        }
        writes = [self._reserve(name, arrays[name]) for name in self._paths]

        def write_all() -> None:
            for write in writes:
                write()

        return write_all

    def finish(self) -> None:
        for name, length in self._lengths.items():
            header = io.BytesIO()
            fields = {"descr": DTYPES[name], "fortran_order": False, "shape": (length,)}
            np.lib.format.write_array_header_1_0(header, fields)
            assert header.tell() == _HEADER_BYTES
            _write_at(self._paths[name], 0, header.getvalue())

    def _reserve(self, name: str, array: Any) -> Callable[[], None]:
        array = np.ascontiguousarray(array, DTYPES[name])
        position = _HEADER_BYTES + self._lengths[name] * array.itemsize
        self._lengths[name] += len(array)
        return lambda: _write_at(self._paths[name], position, array.data)


def _write_at(path: Path, position: int, data: Any) -> None:
    with path.open("r+b") as file:  # a handle of its own, so that no thread shares a position
        file.seek(position)
        file.write(data)
