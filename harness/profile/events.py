"""Each kernel's own time, by CUDA events, and what the driver knows of its launch."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any

from warppiece.implementations.device.cupy_runtime import WATCHER, Function, Watcher
from warppiece.implementations.device.loader import WARP

from ..clocks import read_clocks, worst_of
from .record import KernelProfile, Profile

_WARM_UP_SECONDS = 0.05  # an idle card has to raise its clocks
_BUDGET_SECONDS = 0.05
_FEWEST_ROUNDS, _MOST_ROUNDS = 5, 30
_HOLD_CYCLES = 400_000


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    token = WATCHER.set(watcher)
    try:
        yield
    finally:
        WATCHER.reset(token)


def time_call(call: Callable[[], object], profile: Profile) -> None:
    """Fills in the times and the clocks. `call` returns when the GPU has finished."""
    warm_up = [_wall_clock(call)]
    while sum(warm_up) < _WARM_UP_SECONDS:
        warm_up.append(_wall_clock(call))
    rounds = min(max(int(_BUDGET_SECONDS / warm_up[-1]), _FEWEST_ROUNDS), _MOST_ROUNDS)
    profile.call_seconds = _rounded(median(_wall_clock(call) for _ in range(rounds)))

    clocks, stopwatch = [read_clocks()], _Stopwatch()
    times = [stopwatch.time(call) for _ in range(rounds)]
    profile.clocks = worst_of([*clocks, read_clocks()])
    profile.kernels = list(stopwatch.kernels.values())
    for kernel in profile.kernels:
        kernel.launches = len(times[0][kernel.name])
        kernel.seconds = _rounded(median(sum(each[kernel.name]) for each in times))


class _Stopwatch:
    def __init__(self) -> None:
        import cupy

        self._cupy = cupy
        self._hold = cupy.RawKernel(Path(__file__).with_name("hold.cu").read_text("utf-8"), "hold")
        self._events: list[tuple[str, Any, Any]] = []
        self.kernels: dict[str, KernelProfile] = {}

    def time(self, call: Callable[[], object]) -> dict[str, list[float]]:
        """The seconds of each launch, by kernel."""
        self._events, seconds = [], defaultdict(list)
        with watching(self._launch):
            call()
        for name, start, end in self._events:
            seconds[name].append(self._cupy.cuda.get_elapsed_time(start, end) / 1000)
        return seconds

    @contextmanager
    def _launch(self, function: Function, blocks: int, threads: int, shared: int) -> Iterator[None]:
        if function.name not in self.kernels:
            self.kernels[function.name] = _describe(function, blocks, threads, shared)
        start, end = self._cupy.cuda.Event(), self._cupy.cuda.Event()
        self._hold((1,), (1,), (_HOLD_CYCLES,))
        start.record()
        yield
        end.record()
        self._events.append((function.name, start, end))


def _describe(function: Function, blocks: int, threads: int, dynamic_bytes: int) -> KernelProfile:
    import cupy

    driver, device, kernel = cupy.cuda.driver, cupy.cuda.Device().attributes, function.loaded.ptr

    def attribute(name: str) -> int:
        return int(driver.funcGetAttribute(getattr(driver, f"CU_FUNC_ATTRIBUTE_{name}"), kernel))

    fitting = driver.occupancyMaxActiveBlocksPerMultiprocessor(kernel, threads, dynamic_bytes)
    resident = min(fitting, blocks / device["MultiProcessorCount"])
    warps = resident * -(-threads // WARP)
    return KernelProfile(
        function.name,
        registers=attribute("NUM_REGS"),
        shared_bytes=attribute("SHARED_SIZE_BYTES") + dynamic_bytes,
        local_bytes=attribute("LOCAL_SIZE_BYTES"),
        blocks=blocks,
        threads=threads,
        occupancy=_rounded(warps * WARP / device["MaxThreadsPerMultiProcessor"]),
    )


def _wall_clock(call: Callable[[], object]) -> float:
    began = time.perf_counter()
    call()
    return time.perf_counter() - began


def _rounded(value: float) -> float:
    return float(f"{value:.4g}")
