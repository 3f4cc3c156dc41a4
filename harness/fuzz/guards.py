"""Buffers that start as junk and lie between guard bytes, on a real GPU as on an emulated one."""

import weakref
from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from warppiece.implementations.arrays import Array, array_module, to_host
from warppiece.implementations.gpu.runtime import Kernel, Runtime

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
        itemsize = np.dtype(dtype).itemsize
        margin, size = self._guard_bytes // itemsize, count * itemsize
        whole = self._allocate(count + 2 * margin, dtype)
        raw = whole.view(np.uint8)
        raw.fill(self._junk_byte)
        buffer = whole[margin : margin + count]
        guards = {"before": raw[: self._guard_bytes], "after": raw[self._guard_bytes + size :]}
        for side, guard in guards.items():
            where = f"{side} a buffer of {count} {np.dtype(dtype)}"
            self._watched.append(_Watch(where, guard, self._junk_byte, weakref.ref(buffer)))
        return buffer

    def copy_in(self, host: NDArray[Any], skew: int = 0) -> Array:
        """An input, `skew` elements past an aligned address, which must stay as it is."""
        copy = self.empty(skew + len(host), host.dtype)[skew:]
        copy[:] = self._place(host)
        self._watched.append(_Watch("to its input", copy, host))
        return copy

    def finish(self, results: Sequence[Array]) -> list[NDArray[Any]]:
        """`results` on the host, or an `OverrunError`."""
        watched, self._watched = self._watched, []
        fetched = _fetch([*(watch.array for watch in watched), *results])
        for watch, found in zip(watched, fetched, strict=False):
            if (found != watch.wanted).any():
                raise OverrunError(f"it wrote {watch.where}")
        self._watched = watched  # only now, or a damaged guard would fail every later run
        self._forget_freed()
        return fetched[len(watched) :]

    def _forget_freed(self) -> None:
        self._watched = [w for w in self._watched if w.buffer and w.buffer() is not None]


def _fetch(arrays: list[Array]) -> list[NDArray[Any]]:
    """In one transfer, since processes that share a GPU queue for it at each."""
    if len({array_module(array) for array in arrays}) != 1:
        return list(map(to_host, arrays))
    parts = [array.ravel().view(np.uint8) for array in arrays if array.size]
    joined = to_host(array_module(arrays[0]).concatenate(parts)) if parts else np.empty(0, np.uint8)
    pieces = np.split(joined, np.cumsum([array.nbytes for array in arrays])[:-1])
    return [
        np.frombuffer(piece.tobytes(), array.dtype).reshape(array.shape)
        for piece, array in zip(pieces, arrays, strict=True)
    ]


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
