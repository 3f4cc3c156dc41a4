"""Checks each access of an interpreted Triton program, which by itself would notice nothing."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...emulators.errors import KernelError

LANES = 32
_SEVERAL_LANES = -1


class AccessChecker:
    """Finds accesses that are out of bounds or misaligned, and races between a program's lanes.

    It takes element i of a tensor's first axis to be in lane i % 32, as in a program of one warp.
    Every lane loads a scalar, and lane 0 stores it.
    """

    def __init__(self, buffers: Iterable[tuple[int, int]]) -> None:
        """Each buffer is its first address and its end."""
        buffers = sorted(buffers)
        self._starts = [0, *(start for start, _ in buffers)]
        self._ends = [0, *(end for _, end in buffers)]
        # The lane that has touched each byte since the last barrier.
        self._readers: dict[int, int] = {}
        self._writers: dict[int, int] = {}

    def barrier(self) -> None:
        self._readers.clear()
        self._writers.clear()

    def load(self, addresses: NDArray[Any], mask: NDArray[Any], size: int) -> None:
        for byte, lane in self._touched(addresses, mask, size, scalar_lane=_SEVERAL_LANES):
            if self._writers.get(byte, lane) != lane:
                raise KernelError("a lane loads what another stored, with no barrier between")
            if self._readers.setdefault(byte, lane) != lane:
                self._readers[byte] = _SEVERAL_LANES

    def store(self, addresses: NDArray[Any], mask: NDArray[Any], size: int) -> None:
        for byte, lane in self._touched(addresses, mask, size, scalar_lane=0):
            if self._writers.setdefault(byte, lane) != lane:
                raise KernelError("two lanes store to one place, with no barrier between")
            if self._readers.get(byte, lane) != lane:
                raise KernelError("a lane stores over what another loaded, with no barrier between")

    def atomic(self, addresses: NDArray[Any], mask: NDArray[Any], size: int) -> None:
        """Lanes may share a place, but to a plain access each atomic is another lane's store."""
        for byte, _ in self._touched(addresses, mask, size, scalar_lane=0):
            if self._writers.setdefault(byte, LANES) != LANES:
                raise KernelError("an atomic follows a store, with no barrier between")

    def _touched(
        self, addresses: NDArray[Any], mask: NDArray[Any], size: int, scalar_lane: int
    ) -> list[tuple[int, int]]:
        """Each byte of the access, and its lane."""
        active = np.broadcast_to(mask, addresses.shape).astype(np.bool_)
        firsts: list[int] = addresses[active].tolist()
        if not firsts:
            return []
        buffer = bisect_right(self._starts, min(firsts)) - 1
        start, end = self._starts[buffer], self._ends[buffer]
        if max(firsts) + size > end:
            place = f"byte {max(firsts) - start} of a buffer of {end - start} bytes"
            raise KernelError(f"an access is out of bounds, at {place}")
        if any(first % size for first in firsts):
            raise KernelError(f"an access of {size} bytes is misaligned")
        lanes = [scalar_lane] if addresses.size == 1 else (active.nonzero()[0] % LANES).tolist()
        pairs = zip(firsts, lanes, strict=True)
        return [(byte, lane) for first, lane in pairs for byte in range(first, first + size)]
