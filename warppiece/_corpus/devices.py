"""All that a job on files asks of CuPy."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Any

from warppiece.implementations.gpu.cupy_runtime import why_cupy_cannot_run
from warppiece.implementations.interface import Backend

# By device. CuPy pools memory by stream, so a new stream for each job would strand it.
_idle_streams: defaultdict[int, list[Any]] = defaultdict(list)


def stream_lender(backend: Backend) -> Callable[[], AbstractContextManager[None]]:
    """Makes contexts that give any thread a stream of its own, on the caller's current GPU."""
    if not backend.on_device or why_cupy_cannot_run():
        return nullcontext
    import cupy

    return partial(_own_stream, cupy.cuda.runtime.getDevice())


@contextmanager
def _own_stream(device: int) -> Iterator[None]:
    import cupy

    with cupy.cuda.Device(device):
        try:
            stream = _idle_streams[device].pop()
        except IndexError:
            stream = cupy.cuda.Stream(non_blocking=True)
        try:
            with stream:
                yield
        finally:
            _idle_streams[device].append(stream)


def visible_gpus() -> list[str]:
    """Each usable GPU, as CUDA_VISIBLE_DEVICES names it."""
    if why_cupy_cannot_run():
        return []
    import cupy

    count = cupy.cuda.runtime.getDeviceCount()
    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    return listed.split(",")[:count] if listed else [str(index) for index in range(count)]
