"""Taking a piece of text to a backend and its ids back, in one of several threads."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Array, is_on_device, to_host, transfer
from ..arrays.current import on_gpu, on_stream
from ..interface import Backend
from ..ragged import Ragged
from ..text import Text, ready_text
from .probe import why_cupy_cannot_run

_MOST_PINNED_BYTES = 64 << 20
"""CuPy's pool never gives pinned memory back, so the rare larger array goes the usual way."""

# By device. CuPy pools memory by stream, so a new stream for each job would strand it.
_idle_streams: defaultdict[int, list[Any]] = defaultdict(list)


class Place:
    """Where a backend works: here, the host."""

    @contextmanager
    def holding(self, text: Text, threads: int | None = 1) -> Iterator[Text]:
        """`text` as the backend should get it, moved by `threads`. Encode it inside."""
        yield text

    def fetch(self, ragged: Ragged) -> Ragged:
        return ragged.to_host()

    def reserve(self, count: int) -> NDArray[np.int32]:
        """Room that `fetch_into` fills quickly, rounded up as CuPy's pool would round it anyway."""
        return self._allocate(4 << max(count - 1, 0).bit_length()).view(np.int32)

    def fetch_into(self, room: NDArray[np.int32], ids: Array) -> None:
        room[:] = ids

    def _allocate(self, size: int) -> NDArray[np.uint8]:
        return np.empty(size, np.uint8)


class _Gpu(Place):
    """Each thread has a stream of its own."""

    def __init__(self) -> None:
        import cupy

        self._cupy, self._device = cupy, cupy.cuda.runtime.getDevice()

    @contextmanager
    def holding(self, text: Text, threads: int | None = 1) -> Iterator[Text]:
        with self._on_own_stream():
            placed = []
            for host in map(np.ascontiguousarray, (text.data, text.offsets)):
                placed.append(self._cupy.empty(len(host), host.dtype))
                transfer.upload(host, placed[-1], threads)
            yield ready_text(*placed)

    def fetch(self, ragged: Ragged) -> Ragged:
        ids, offsets = _fetched(ragged.ids), _fetched(ragged.offsets)
        return replace(ragged, ids=ids, offsets=offsets).to_host()

    def fetch_into(self, room: NDArray[np.int32], ids: Array) -> None:
        with self._on_own_stream():
            ids.get(out=room)

    def _allocate(self, size: int) -> NDArray[np.uint8]:
        with on_gpu(self._device):
            return transfer.pinned_bytes(size)

    @contextmanager
    def _on_own_stream(self) -> Iterator[None]:
        with on_gpu(self._device):
            try:
                stream = _idle_streams[self._device].pop()
            except IndexError:
                stream = self._cupy.cuda.Stream(non_blocking=True)
            try:
                with on_stream(stream):
                    yield
            finally:
                _idle_streams[self._device].append(stream)


def _fetched(array: Array) -> NDArray[Any]:
    """The ids are used straight from pinned memory, which saves a copy of them."""
    if is_on_device(array) and 0 < array.nbytes <= _MOST_PINNED_BYTES:
        pinned: NDArray[Any] = transfer.pinned_bytes(array.nbytes).view(array.dtype)
        array.get(out=pinned)
        return pinned
    return to_host(array)


def place_of(backend: Backend) -> Place:
    """For any thread. A GPU is the caller's current one."""
    return _Gpu() if backend.on_device and not why_cupy_cannot_run() else Place()
