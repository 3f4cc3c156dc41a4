"""Flat NumPy arrays, for memory-mapping. Threads write at places that they reserved in turn."""

import io
from collections.abc import Callable
from typing import BinaryIO

import numpy as np

from warppiece.implementations.packing.layout import IDS

from ..batch import PER_ROW, PER_TOKEN, WINDOW, Batch
from .shared_file import SharedFile
from .sink import Sink

OFFSETS = "offsets"
DTYPES = {OFFSETS: "<i8", WINDOW: PER_ROW[WINDOW], **PER_TOKEN}

_HEADER_BYTES = 128  # NumPy leaves room in a header for any length


class NpySink(Sink):
    def __init__(self, files: dict[str, BinaryIO]) -> None:
        """A file for each array, by its name."""
        self._files = {name: SharedFile(file) for name, file in files.items()}
        for file in self._files.values():
            file.append(np.zeros(_HEADER_BYTES, np.uint8))()
        self._files[OFFSETS].append(np.zeros(1, DTYPES[OFFSETS]))()

    def append(self, prepared: Batch) -> Callable[[], None]:
        arrays = {
            IDS: prepared.ids.ids,
            OFFSETS: prepared.ids.offsets[1:] + self._length(IDS),
            **prepared.columns,
        }
        writes = [
            file.append(np.ascontiguousarray(arrays[name], DTYPES[name]))
            for name, file in self._files.items()
        ]

        def write_all() -> None:
            for write in writes:
                write()

        return write_all

    def finish(self) -> None:
        for name, file in self._files.items():
            header = io.BytesIO()
            fields = {"descr": DTYPES[name], "fortran_order": False, "shape": (self._length(name),)}
            np.lib.format.write_array_header_1_0(header, fields)
            assert header.tell() == _HEADER_BYTES
            file.write(0, np.frombuffer(header.getvalue(), np.uint8))
            file.finish()

    def _length(self, name: str) -> int:
        return (self._files[name].size - _HEADER_BYTES) // np.dtype(DTYPES[name]).itemsize
