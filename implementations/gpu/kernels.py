"""The kernels that encode one chunk, and the shapes in which they are launched."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from warppiece.implementations.gpu.runtime import Kernel

_THREADS = 256
_WARPS = _THREADS // 32
_ROWS_PER_CHECKING_THREAD = 16

EncodeKernel = Callable[[NDArray[Any], int], None]
"""Launches a backend's kernel, given a `Chunk` and how many segments it must report."""


@dataclass(frozen=True)
class Kernels:
    plan: Kernel
    characters: NDArray[Any]
    """The second argument of `plan`."""
    encode: EncodeKernel
    gather: Kernel

    def plan_and_encode(self, chunk: NDArray[Any], segments: int, unchecked_rows: int) -> None:
        threads = max(segments + 1, unchecked_rows // _ROWS_PER_CHECKING_THREAD)
        self.plan(-(-threads // _THREADS), _THREADS, chunk, self.characters)
        self.encode(chunk, segments + 1)

    def gather_into(self, result: NDArray[Any], chunk: NDArray[Any], segments: int) -> None:
        self.gather(-(-segments // _WARPS), _THREADS, chunk, result)
