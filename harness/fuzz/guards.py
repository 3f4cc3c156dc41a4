"""Buffers that start as junk and lie between guard bytes, on a real GPU as on an emulated one."""

import weakref
from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from warppiece.implementations.arrays import Array, array_module, to_host
from warppiece.implementations.device.runtime import Kernel, Runtime

from .host_memory import aligned_empty

GUARD_BYTES = 256  # keeps an allocation's alignment


class OverrunError(RuntimeError):
    """A backend wrote where it must not."""


class _Watch(NamedTuple):
    where: str
    array: Array
    wanted: NDArray[Any] | int
    buffer: weakref.ref[Array] | None = None
    """What a guard lies beside."""


class GuardedMemory:
    """The buffers of one run, and any that a backend kept from earlier ones, from any allocator."""

    def __init__(
        self,
        allocate: Callable[[int, DTypeLike], Array],
        place: Callable[[Array], Array],
        guard_bytes: int = GUARD_BYTES,
    ) -> None:
        self._allocate, self._place, self._guard_bytes = allocate, place, guard_bytes
        self._watched: list[_Watch] = []
        self.start(0)

    def start(self, junk_byte: int) -> None:
        self._junk_byte = junk_byte
        self._forget_freed()

    def empty(self, count: int, dtype: DTypeLike) -> Array:
        margin = self._guard_bytes // np.dtype(dtype).itemsize
        whole = self._allocate(count + 2 * margin, dtype)
        whole.view(np.uint8).fill(self._junk_byte)
        return self._between_guards(whole)

    def copy_in(self, host: NDArray[Any], skew: int = 0) -> Array:
        """An input, `skew` elements past an aligned address, which must stay as it is."""
        margin = self._guard_bytes // host.itemsize
        image = aligned_empty(skew + len(host) + 2 * margin, host.dtype)  # to go up in one copy
        image.view(np.uint8).fill(self._junk_byte)
        image[margin + skew :][: len(host)] = host
        copy = self._between_guards(self._place(image))[skew:]
        self._watched.append(_Watch("to its input", copy, host))
        return copy

    def finish(self, results: Sequence[Array]) -> Callable[[], list[NDArray[Any]]]:
        """Ends a run without waiting. The function gives `results` on the host, or raises."""
        watched = self._watched
        fetch = _snapshot([*(watch.array for watch in watched), *results])
        self._forget_freed()

        def collect() -> list[NDArray[Any]]:
            fetched = fetch()
            for watch, found in zip(watched, fetched, strict=False):
                if (found != watch.wanted).any():
                    self._watched = []  # or a damaged guard would fail every later run
                    raise OverrunError(f"it wrote {watch.where}")
            return fetched[len(watched) :]

        return collect

    def _between_guards(self, whole: Array) -> Array:
        raw, margin = whole.view(np.uint8), self._guard_bytes // whole.dtype.itemsize
        buffer = whole[margin : len(whole) - margin]
        end = len(raw) - self._guard_bytes
        for side, guard in (("before", raw[: self._guard_bytes]), ("after", raw[end:])):
            where = f"{side} a buffer of {len(buffer)} {whole.dtype}"
            self._watched.append(_Watch(where, guard, self._junk_byte, weakref.ref(buffer)))
        return buffer

    def _forget_freed(self) -> None:
        self._watched = [w for w in self._watched if w.buffer and w.buffer() is not None]


def _snapshot(arrays: list[Array]) -> Callable[[], list[NDArray[Any]]]:
    """Copies them where they lie. The function brings the copy to the host in one transfer."""
    if len({array_module(array) for array in arrays}) != 1:
        copies = [to_host(array).copy() for array in arrays]
        return lambda: copies
    parts = [array.ravel().view(np.uint8) for array in arrays if array.size]
    joined = array_module(arrays[0]).concatenate(parts) if parts else np.empty(0, np.uint8)
    kinds = [(array.dtype, array.shape) for array in arrays]
    ends = np.cumsum([array.nbytes for array in arrays])

    def fetch() -> list[NDArray[Any]]:
        return [
            np.frombuffer(piece.tobytes(), dtype).reshape(shape)
            for piece, (dtype, shape) in zip(
                np.split(to_host(joined), ends[:-1]), kinds, strict=True
            )
        ]

    return fetch


class GuardedRuntime:
    """Another runtime, with all that a backend allocates in `memory`."""

    def __init__(self, inner: Runtime, memory: GuardedMemory) -> None:
        self._inner, self._memory = inner, memory

    def empty(self, count: int, dtype: DTypeLike) -> Array:
        return self._memory.empty(count, dtype)

    def zeros(self, count: int, dtype: DTypeLike) -> Array:
        array = self._memory.empty(count, dtype)
        array.fill(0)
        return array

    def call(self) -> AbstractContextManager[Hashable]:
        return self._inner.call()

    def place(self, array: Array) -> Array:
        return self._inner.place(array)

    def pinned(self, size: int) -> NDArray[np.uint8]:
        return self._inner.pinned(size)

    def send(self, array: Array, pinned_address: int, size: int) -> None:
        self._inner.send(array, pinned_address, size)

    def address(self, array: Array) -> int:
        return self._inner.address(array)

    def wait(self) -> None:
        self._inner.wait()

    def compile(self, source: str, name: str) -> Kernel:
        return self._inner.compile(source, name)

    def __getattr__(self, name: str) -> Any:
        """Whatever else a backend asks of its runtime."""
        return getattr(self._inner, name)
