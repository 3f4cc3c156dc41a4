"""Changing a thread's current GPU or stream for a while, and leaving both as they were.

CuPy's own `with` does neither. On a new thread, leaving a device makes a context on GPU 0, which
takes half a gigabyte there. Leaving a stream forgets one that was chosen with `use()`.
"""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def on_gpu(index: int) -> Iterator[None]:
    from cupy.cuda import driver, runtime

    previous, had_context = runtime.getDevice(), driver.ctxGetCurrent()
    runtime.setDevice(index)
    try:
        yield
    finally:
        if had_context or previous == index or has_context(previous):
            runtime.setDevice(previous)
        else:  # no thread has used that GPU, so this one had it only by default
            driver.ctxSetCurrent(0)


@contextmanager
def on_stream(stream: Any) -> Iterator[None]:
    from cupy.cuda import get_current_stream

    previous = get_current_stream()
    stream.use()
    try:
        yield
    finally:
        previous.use()


def has_context(index: int) -> bool:
    """Whether this process has used a GPU. CuPy does not offer the driver's call."""
    driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    flags, is_active = ctypes.c_uint(), ctypes.c_int()
    driver.cuDevicePrimaryCtxGetState(index, ctypes.byref(flags), ctypes.byref(is_active))
    return bool(is_active.value)
