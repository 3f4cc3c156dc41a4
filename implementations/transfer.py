"""Large copies between ordinary host memory and a GPU.

PCIe runs at full speed only from pinned memory, and one core cannot fill that fast enough. So
several threads each move slices through a small pinned buffer, on a stream of their own.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warppiece.implementations.threads import OrderedJob, thread_count

LARGE_BYTES = 8 << 20
"""Below this, CUDA's own staging is as quick."""
_SLICE_BYTES = 4 << 20
_MOST_THREADS = 12


def upload(host: NDArray[Any], device: Any) -> None:
    """Fill `device` from `host`, and wait. Both are contiguous, and of one size."""
    source = host.reshape(-1).view(np.uint8)

    def move(begin: int, pinned: NDArray[np.uint8], stream: Any) -> None:
        np.copyto(pinned, source[begin : begin + len(pinned)])
        (device.data + begin).copy_from_host_async(pinned.ctypes.data, len(pinned), stream)
        stream.synchronize()

    _move_slices(device, move)


def download(device: Any) -> NDArray[Any]:
    """A copy of a contiguous array."""
    host = np.empty(device.shape, device.dtype)
    target = host.reshape(-1).view(np.uint8)

    def move(begin: int, pinned: NDArray[np.uint8], stream: Any) -> None:
        (device.data + begin).copy_to_host_async(pinned.ctypes.data, len(pinned), stream)
        stream.synchronize()
        np.copyto(target[begin : begin + len(pinned)], pinned)

    _move_slices(device, move)
    return host


def _move_slices(device: Any, move: Callable[[int, NDArray[np.uint8], Any], None]) -> None:
    import cupy

    def move_slice(index: int) -> None:
        begin = index * _SLICE_BYTES
        with cupy.cuda.Device(device.device.id):
            pinned = np.frombuffer(cupy.cuda.alloc_pinned_memory(_SLICE_BYTES), np.uint8)
            size = min(_SLICE_BYTES, device.nbytes - begin)
            move(begin, pinned[:size], cupy.cuda.Stream(non_blocking=True))

    with cupy.cuda.Device(device.device.id):
        cupy.cuda.get_current_stream().synchronize()  # its work may still use this memory
    slices = -(-device.nbytes // _SLICE_BYTES)
    job = OrderedJob(slices, move_slice, size_of=lambda _: 0, store=lambda _, __: None)
    job.run(min(thread_count(), _MOST_THREADS))
