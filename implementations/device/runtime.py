"""The little that the host code asks of a GPU, so that an emulator can stand in for one."""

from collections.abc import Hashable
from contextlib import AbstractContextManager
from typing import Protocol

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ..arrays import Array


class Kernel(Protocol):
    def __call__(self, blocks: int, threads: int, *structs: bytes) -> None:
        """Launch on the current stream. Each struct is passed by value."""


class Runtime(Protocol):
    """Memory and launches on the caller's current device and stream."""

    def call(self) -> AbstractContextManager[Hashable]:
        """Encloses one encoding call, and gives a key for the device that it runs on."""

    def empty(self, count: int, dtype: DTypeLike) -> Array: ...

    def zeros(self, count: int, dtype: DTypeLike) -> Array: ...

    def place(self, array: Array) -> Array:
        """`array` in this device's memory: itself if it is there, otherwise a copy."""

    def pinned(self, size: int) -> NDArray[np.uint8]:
        """Host memory that kernels can reach too, at the same address."""

    def send(self, array: Array, pinned_address: int, size: int) -> None:
        """Queue a copy of `size` bytes of pinned memory to the start of `array`."""

    def address(self, array: Array) -> int: ...

    def wait(self) -> None:
        """Wait for everything on the current stream."""

    def compile(self, source: str, name: str) -> Kernel:
        """The `extern "C"` kernel `name` of CUDA C++ `source`, which has no includes."""
