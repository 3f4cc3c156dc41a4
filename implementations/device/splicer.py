"""Launches the kernels of splice.cu."""

import math

import numpy as np
from numpy.typing import NDArray

from ..arrays import Array
from ..ragged import Ragged
from ..structs import pack_fields
from .cuda_source import read_source
from .loader import WARP
from .rare_rows import Splicer
from .runtime import Kernel, Runtime

_WARP_ITEMS = 2048
_BLOCK_WARPS = 4


def splice_source() -> str:
    return read_source("device/splice.cu", WARP_ITEMS=_WARP_ITEMS)


class DeviceSplicer(Splicer):
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        source = splice_source()
        self._find_marks = runtime.compile(source, "find_marks")
        self._interleave = runtime.compile(source, "interleave")

    def find_marks(self, marked: Ragged) -> Array:
        tokens, rows = len(marked.ids), len(marked.offsets) - 1
        is_marked = self._runtime.zeros(rows, np.bool_)
        ids, offsets, found = map(self._runtime.address, (marked.ids, marked.offsets, is_marked))
        _launch(self._find_marks, tokens, ids, tokens, offsets, rows, found)
        return is_marked

    def interleave(
        self, even: Array, odd: Array, begins: NDArray[np.int64], bounds: NDArray[np.int64]
    ) -> Array:
        runtime, items, width = self._runtime, int(bounds[-1]), math.prod(even.shape[1:])
        joined = runtime.empty(items * width, even.dtype)
        placed = [even, *map(runtime.place, (odd.ravel(), begins, bounds))]
        cell_bytes = min(even.itemsize, 4)
        sizes = len(begins), width * even.itemsize // cell_bytes, cell_bytes
        _launch(
            self._interleave, items, *map(runtime.address, placed), *sizes, runtime.address(joined)
        )
        return joined.reshape(items, *even.shape[1:])


def _launch(kernel: Kernel, items: int, *fields: int) -> None:
    if items:
        blocks = -(-items // (_WARP_ITEMS * _BLOCK_WARPS))
        kernel(blocks, WARP * _BLOCK_WARPS, pack_fields(*fields))
