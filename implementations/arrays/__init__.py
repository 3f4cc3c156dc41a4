"""Arrays that are either NumPy's, on the host, or CuPy's, on a device."""

from contextlib import AbstractContextManager, nullcontext
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import transfer
from .current import on_gpu

Array: TypeAlias = Any


def is_on_device(array: Array) -> bool:
    return not isinstance(array, np.ndarray)


def to_host(array: Array) -> NDArray[Any]:
    host: NDArray[Any] = array
    if is_on_device(array):
        is_large = array.nbytes >= transfer.LARGE_BYTES and array.flags.c_contiguous
        with beside(array):
            host = transfer.download(array) if is_large else array.get()
    return host


def beside(array: Array) -> AbstractContextManager[None]:
    """Makes its GPU the current one, which is where CuPy works on it."""
    if is_on_device(array) and array.size:
        gpu = array.data.device_id
        if gpu != array_module(array).cuda.runtime.getDevice():
            return on_gpu(gpu)
    return nullcontext()


def array_module(array: Array) -> ModuleType:
    """`numpy` or `cupy`, whichever `array` belongs to."""
    if not is_on_device(array):
        return np
    import cupy

    module: ModuleType = cupy
    return module
