"""The benchmarks' own use of the GPU. In any other mode, the host stands in for it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from warppiece.implementations.text import Text

from ..targets import Mode
from ..workloads import on_device, repeat_text

COPIES = ("device_copy", "host_to_device", "device_to_host")


def placed(text: Text, mode: Mode, size: int = 0) -> Text:
    """`text` where the backend works, and repeated there to fill `size` bytes."""
    text = on_device(text) if mode is Mode.GPU else text
    return repeat_text(text, size) if size > len(text.data) else text


def finishing(call: Callable[[Any], Any], mode: Mode) -> Callable[[Any], Any]:
    """`call`, which now returns only when the device has done its work."""
    if mode is not Mode.GPU:
        return call
    import cupy

    wait = cupy.cuda.get_current_stream().synchronize

    def finished(argument: Any) -> Any:
        result = call(argument)
        wait()
        return result

    return finished


def copier(name: str, size: int) -> tuple[Callable[[Any], Any], Callable[[], bool]]:
    """A function that makes one of `COPIES`, and one that says whether the bytes arrived."""
    import cupy
    import cupyx

    noise = np.resize(np.random.default_rng(0).integers(1, 256, 100_003, np.uint8), size)
    source, target = cupy.asarray(noise), cupy.zeros(size, np.uint8)
    if name == "device_copy":
        return (
            lambda _: target.data.copy_from_device_async(source.data, size),
            lambda: not (target != source).any(),
        )
    pinned = cupyx.empty_pinned(size, np.uint8)
    if name == "host_to_device":
        pinned[:] = noise
        return lambda _: target.set(pinned), lambda: not (target != source).any()
    pinned[:] = 0
    return lambda _: source.get(out=pinned), lambda: np.array_equal(pinned, noise)


def peak_bytes(work: Callable[[], Any]) -> int:
    """All the device memory that `work` takes, from a new pool, which gives none back."""
    import cupy

    pool = cupy.cuda.MemoryPool()
    with cupy.cuda.using_allocator(pool.malloc):
        work()
    peak = int(pool.total_bytes())
    pool.free_all_blocks()
    return peak


def cache_bytes() -> int:
    import cupy

    return int(cupy.cuda.Device().attributes["L2CacheSize"])


def is_usable() -> bool:
    """After some faults, every later CUDA call in the process fails."""
    import cupy

    try:
        cupy.cuda.runtime.deviceSynchronize()
    except cupy.cuda.runtime.CUDARuntimeError:
        return False
    return True
