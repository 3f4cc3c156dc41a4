"""Emulated device memory: NumPy arrays that start as junk and notice an overrun."""

import ctypes
import functools
import random
import sys
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .errors import KernelError

ALIGNMENT = 256  # cudaMalloc's
GUARD_BYTES = 256
_JUNK_BYTES = 1 << 16


@functools.cache
def _libc() -> ctypes.CDLL:
    """The process's own allocator, which is AddressSanitizer's when that is loaded."""
    libc = ctypes.CDLL(None)
    libc.posix_memalign.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_size_t]
    libc.free.argtypes = [ctypes.c_void_p]
    return libc


@functools.cache
def _junk() -> bytes:
    """Twice as much as is ever taken, so that a seed can choose where to start."""
    return random.Random(0).randbytes(2 * _JUNK_BYTES)


class _Allocation:
    """Bytes between two guards. They are freed when the last array that views them is."""

    def __init__(self, memory: "DeviceMemory", size: int, skew: int) -> None:
        self.memory, self.size = memory, size
        self.start = ctypes.c_void_p()
        self.guards: dict[int, bytes] = {}
        before, after = GUARD_BYTES + skew, 0 if memory.sanitize and size else GUARD_BYTES
        if _libc().posix_memalign(ctypes.byref(self.start), ALIGNMENT, before + size + after):
            raise MemoryError(f"the host has no room for {size:,} bytes of emulated device memory")
        self.address = (self.start.value or 0) + before
        self._guard(self.address - before, before)
        self._guard(self.address + size, after)
        self.__array_interface__ = {
            "version": 3,
            "data": (self.address, False),
            "shape": (size,),
            "typestr": "|u1",
        }

    def _guard(self, address: int, size: int) -> None:
        if self.memory.sanitize:
            poison = _libc()["__asan_poison_memory_region"]
            poison(ctypes.c_void_p(address), ctypes.c_size_t(size))
        else:
            self.guards[address] = self.memory.junk(size)
            ctypes.memmove(address, self.guards[address], size)

    def inspect_guards(self) -> None:
        for address, expected in list(self.guards.items()):
            found = ctypes.string_at(address, len(expected))
            if found != expected:
                self.guards[address] = found  # so that it is reported once
                first = next(i for i, byte in enumerate(found) if byte != expected[i])
                self.memory.overruns.append(
                    f"byte {address + first - self.address} of a buffer of {self.size} bytes"
                )

    def __del__(self, is_exiting: Callable[[], bool] = sys.is_finalizing) -> None:
        if is_exiting():  # this module's globals may be gone
            return
        self.inspect_guards()
        self.memory.allocations.pop(id(self), None)
        _libc().free(self.start)


class DeviceMemory:
    def __init__(self, *, sanitize: bool, seed: int, limit: int | None) -> None:
        self.sanitize = sanitize
        self.limit = limit
        self.allocations: dict[int, weakref.ref[_Allocation]] = {}
        self.overruns: list[str] = []
        self._random = random.Random(seed)

    def junk(self, size: int) -> bytes:
        start = self._random.randrange(_JUNK_BYTES)
        return _junk()[start : start + size]

    def allocate(self, count: int, dtype: DTypeLike, skew: int = 0) -> NDArray[Any]:
        """An array of junk that starts `skew` bytes past an aligned address."""
        if count < 0:
            raise ValueError(f"cannot allocate {count} elements")
        size = int(count) * np.dtype(dtype).itemsize
        if self.limit is not None and (used := self.bytes_in_use()) + size > self.limit:
            raise MemoryError(
                f"out of emulated device memory: {size:,} bytes were asked for, "
                f"with {used:,} of {self.limit:,} in use"
            )
        allocation = _Allocation(self, size, skew)
        self.allocations[id(allocation)] = weakref.ref(allocation)
        for start in range(0, size, _JUNK_BYTES):
            junk = self.junk(min(size - start, _JUNK_BYTES))
            ctypes.memmove(allocation.address + start, junk, len(junk))
        return np.asarray(allocation).view(dtype)

    def holds(self, array: object) -> bool:
        while isinstance(array, np.ndarray):
            array = array.base
        return isinstance(array, _Allocation) and array.memory is self

    def buffer_at(self, address: int) -> range:
        """The addresses of the buffer that holds or ends at this one; none if there is no such."""
        buffers = (range(live.address, live.address + live.size) for live in self._live())
        return next((found for found in buffers if found.start <= address <= found.stop), range(0))

    def bytes_in_use(self) -> int:
        return sum(allocation.size for allocation in self._live())

    def check_guards(self) -> None:
        """Raises for any write beside a buffer since the last check, even one freed since."""
        for allocation in self._live():
            allocation.inspect_guards()
        overruns, self.overruns = self.overruns, []
        if overruns:
            raise KernelError(f"a kernel wrote out of bounds: {'; '.join(overruns)}")

    def _live(self) -> list[_Allocation]:
        references = self.allocations.copy().values()  # other threads allocate and free meanwhile
        return [allocation for reference in references if (allocation := reference())]
