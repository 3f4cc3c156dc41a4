"""Arrays that are either NumPy's, on the host, or CuPy's, on a device."""

from types import ModuleType
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from warppiece.implementations import transfer

Array: TypeAlias = Any


def is_on_device(array: Array) -> bool:
    return not isinstance(array, np.ndarray)


def to_host(array: Array) -> NDArray[Any]:
    host: NDArray[Any] = array
    if is_on_device(array):
        is_large = array.nbytes >= transfer.LARGE_BYTES and array.flags.c_contiguous
        host = transfer.download(array) if is_large else array.get()
    return host


def array_module(array: Array) -> ModuleType:
    """`numpy` or `cupy`, whichever `array` belongs to."""
    if not is_on_device(array):
        return np
    import cupy

    module: ModuleType = cupy
    return module
