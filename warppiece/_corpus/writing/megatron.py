"""Megatron's indexed dataset: the ids in a .bin, and where each row is in an .idx.

After its header, the index has three tables: each sequence's length in tokens, each one's place in
the .bin in bytes, and the sequence at which each document starts, with their number at the end.
"""

import struct
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ..batch import Batch
from .shared_file import SharedFile
from .sink import Sink

_HEADER = struct.Struct("<9sQBQQ")
_MAGIC, _VERSION = b"MMIDIDX\0\0", 1
_TYPE_CODES = {"<u2": 8, "<i4": 4}
_LENGTH, _PLACE = np.dtype("<i4"), np.dtype("<i8")
_ROWS_AT_ONCE = 1 << 20


class MegatronSink(Sink):
    def __init__(self, ids: BinaryIO, index: BinaryIO, largest_id: int) -> None:
        """Both files are empty, and can be read too."""
        self._ids, self._index, self._rows = SharedFile(ids), index, 0
        self._type = "<u2" if largest_id < 1 << 16 else "<i4"
        index.seek(_HEADER.size)

    def prepare(self, batch: Batch) -> tuple[NDArray[Any], NDArray[Any]]:
        return np.ascontiguousarray(batch.ids.ids, self._type), batch.ids.lengths.astype(_LENGTH)

    def append(self, prepared: tuple[NDArray[Any], NDArray[Any]]) -> Callable[[], None]:
        ids, lengths = prepared
        self._index.write(lengths.data)
        self._rows += len(lengths)
        return self._ids.append(ids)

    def finish(self) -> None:
        """The lengths are read back, so that memory does not grow with the rows."""
        index, rows, size = self._index, self._rows, 0
        index.seek(0)
        index.write(_HEADER.pack(_MAGIC, _VERSION, _TYPE_CODES[self._type], rows, rows + 1))
        for first, end in _runs(rows):
            index.seek(_HEADER.size + first * _LENGTH.itemsize)
            lengths = np.frombuffer(index.read((end - first) * _LENGTH.itemsize), _LENGTH)
            sizes = lengths.astype(_PLACE) * np.dtype(self._type).itemsize
            index.seek(_HEADER.size + rows * _LENGTH.itemsize + first * _PLACE.itemsize)
            index.write((size + np.cumsum(sizes) - sizes).astype(_PLACE).data)
            size += int(sizes.sum())
        for first, end in _runs(rows + 1):
            index.write(np.arange(first, end, dtype=_PLACE).data)
        self._ids.finish()


def _runs(count: int) -> Iterator[tuple[int, int]]:
    return ((n, min(n + _ROWS_AT_ONCE, count)) for n in range(0, count, _ROWS_AT_ONCE))
