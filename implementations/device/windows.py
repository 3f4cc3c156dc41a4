"""Launches the kernels of windows.cu."""

from functools import cache

import numpy as np

from ..arrays import Array, beside, to_host
from ..arrays.runs import bounds_of
from ..packing.room import require_room
from ..packing.window_kernel import COLUMNS, Rules
from ..structs import pack_fields
from .cuda_source import read_source
from .cupy_runtime import CupyRuntime
from .runtime import Runtime

Listed = tuple[Array, list[int]]
"""The table and the three lengths of `window_kernel.list_windows`."""

_THREADS = 256
_SUMMARY_FIELDS = 4


class WindowLister:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        source = read_source("device/windows.cu")
        self._count = runtime.compile(source, "count_windows")
        self._list = runtime.compile(source, "list_windows")

    def list_windows(self, rules: Rules, offsets: Array) -> Listed | None:
        """There must be a sample. None if one is refused, for which the host finds the words."""
        runtime, rows = self._runtime, rules.samples
        summary = bounds = runtime.zeros(_SUMMARY_FIELDS, np.int64)
        given = *rules, runtime.address(offsets), runtime.address(summary)
        if rules.overflow:
            counts = runtime.empty(rows, np.int64)
            counting = pack_fields(*given, runtime.address(counts), 0, 0)
            self._count(-(-rows // _THREADS), _THREADS, counting)
            bounds = runtime.place(bounds_of(counts))
            rows = int(bounds[-1])
            is_real = isinstance(runtime, CupyRuntime)
            require_room(8 * COLUMNS * rows, f"{rows:,} windows", on_device=is_real)
        table = runtime.empty(COLUMNS * rows, np.int64)
        listing = pack_fields(*given, runtime.address(bounds), rows, runtime.address(table))
        self._list(-(-rows // _THREADS), _THREADS, listing)
        is_refused, longest_first, shortest_inverted, longest = to_host(summary).tolist()
        lengths = [longest_first, ~shortest_inverted, longest]
        return None if is_refused else (table.reshape(COLUMNS, rows), lengths)


def list_on_device(rules: Rules, offsets: Array) -> Listed | None:
    """On the GPU that holds `offsets`, which are contiguous int64."""
    with beside(offsets), CupyRuntime().call() as gpu:
        return _lister_on(gpu).list_windows(rules, offsets)


@cache
def _lister_on(gpu: int) -> WindowLister:
    return WindowLister(CupyRuntime())
