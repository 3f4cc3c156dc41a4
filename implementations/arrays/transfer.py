"""Large copies between ordinary host memory and a GPU.

PCIe runs at full speed only from pinned memory, and one core cannot fill that fast enough. So
several threads each move slices through a small pinned buffer, on a stream of their own.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..host.threads import OrderedTasks, thread_count
from .current import on_gpu

LARGE_BYTES = 8 << 20
"""Below this, CUDA's own staging is as quick."""
_SLICE_BYTES = 8 << 20
"""With smaller slices the threads queue for the GIL, and with larger ones PCIe waits for them."""
_LEAST_SLICE_BYTES = 2 << 20
_MOST_THREADS = 16

# By GPU: pinned buffers, each with a stream. Making either takes longer than moving a slice.
_idle_lanes: dict[int, list[tuple[NDArray[np.uint8], Any]]] = defaultdict(list)


def pinned_bytes(size: int) -> NDArray[np.uint8]:
    """They go back to CuPy's pool with their last view."""
    import cupy

    return np.frombuffer(cupy.cuda.alloc_pinned_memory(size), np.uint8, size)


def upload(host: NDArray[Any], device: Any, threads: int | None = None) -> None:
    """Fill `device` from `host`, and wait. Both are contiguous, and of one size."""
    source = host.reshape(-1).view(np.uint8)

    def move(begin: int, pinned: NDArray[np.uint8], stream: Any) -> None:
        np.copyto(pinned, source[begin : begin + len(pinned)])
        _copy(device.data.ptr + begin, pinned.ctypes.data, len(pinned), stream)

    _move_slices(device, move, threads)


def download(device: Any) -> NDArray[Any]:
    """A copy of a contiguous array."""
    target = np.empty(device.nbytes, np.uint8)

    def move(begin: int, pinned: NDArray[np.uint8], stream: Any) -> None:
        _copy(pinned.ctypes.data, device.data.ptr + begin, len(pinned), stream)
        np.copyto(target[begin : begin + len(pinned)], pinned)

    _move_slices(device, move)
    host: NDArray[Any] = target.view(device.dtype)
    return host.reshape(device.shape)


def _copy(target: int, source: int, size: int, stream: Any) -> None:
    """CuPy's own copies would give up the GIL once more, and then queue for it."""
    from cupy.cuda import runtime

    runtime.memcpyAsync(target, source, size, runtime.memcpyDefault, stream.ptr)
    stream.synchronize()


def _move_slices(
    device: Any, move: Callable[[int, NDArray[np.uint8], Any], None], threads: int | None = None
) -> None:
    import cupy

    size, gpu = device.nbytes, device.device.id
    threads = threads or min(thread_count(), _MOST_THREADS)
    step = min(max(size // threads + 1, _LEAST_SLICE_BYTES), _SLICE_BYTES)
    begins = iter(range(0, size, step))  # shared: each thread takes the next when it is free

    def work(_: int) -> None:
        with on_gpu(gpu):
            try:
                pinned, stream = _idle_lanes[gpu].pop()
            except IndexError:
                pinned = pinned_bytes(_SLICE_BYTES)
                stream = cupy.cuda.Stream(non_blocking=True)
            for begin in begins:
                move(begin, pinned[: min(step, size - begin)], stream)
            _idle_lanes[gpu].append((pinned, stream))

    with on_gpu(gpu):
        cupy.cuda.get_current_stream().synchronize()  # its work may still use this memory
    workers = min(threads, -(-size // step))
    OrderedTasks(workers, work, size_of=lambda _: 0, store=lambda _, __: None).run(threads)
