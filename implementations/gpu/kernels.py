"""The kernels that encode one chunk, and the shapes in which they are launched."""

from collections.abc import Callable
from dataclasses import dataclass

from warppiece.implementations.gpu.runtime import Kernel

_THREADS = 256
_WARPS = _THREADS // 32
_ROWS_PER_CHECKING_THREAD = 16

EncodeKernel = Callable[[bytes, int], None]
"""Launches a backend's kernel, given a `Chunk` and how many segments it must report."""
PaddedRowsKernel = Callable[[bytes, int], None]
"""Launches a kernel that encodes and packs at once, given a `ShortBatch` and its rows."""


@dataclass(frozen=True)
class Kernels:
    plan: Kernel
    characters: bytes
    """The second argument of `plan`."""
    encode: EncodeKernel
    gather: Kernel
    padded_rows: PaddedRowsKernel | None
    narrow: bool
    """Whether ids fit in 16 bits on their way from `encode` to `gather`."""

    def plan_and_encode(self, chunk: bytes, segments: int, unchecked_rows: int) -> None:
        threads = max(segments + 1, unchecked_rows // _ROWS_PER_CHECKING_THREAD)
        self.plan(-(-threads // _THREADS), _THREADS, chunk, self.characters)
        self.encode(chunk, segments + 1)

    def gather_into(self, result: bytes, chunk: bytes, segments: int) -> None:
        self.gather(-(-segments // _WARPS), _THREADS, chunk, result)
