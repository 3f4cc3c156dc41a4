"""The GPUs over which a job can be spread."""

import os

from warppiece.implementations.device.probe import why_cupy_cannot_run


def visible_gpus() -> list[str]:
    """Each usable GPU, as CUDA_VISIBLE_DEVICES names it."""
    if why_cupy_cannot_run():
        return []
    import cupy

    count = cupy.cuda.runtime.getDeviceCount()
    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    return listed.split(",")[:count] if listed else [str(index) for index in range(count)]
