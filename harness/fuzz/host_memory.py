"""What can be done for a backend that allocates host memory by itself."""

import ctypes
import mmap
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_ALIGNMENT = 256
_M_PERTURB = -6
_NUMPY_CACHES_BELOW, _NUMPY_CACHE_DEPTH = 1024, 7


def aligned_empty(count: int, dtype: DTypeLike) -> NDArray[Any]:
    size = count * np.dtype(dtype).itemsize
    raw = np.empty(size + _ALIGNMENT, np.uint8)
    start = -raw.ctypes.data % _ALIGNMENT
    return raw[start : start + size].view(dtype)


def fenced(array: NDArray[Any], *, at_end: bool) -> NDArray[Any]:
    """A copy that ends, or starts, at a page that cannot be read: a stray load crashes."""
    page = mmap.PAGESIZE
    room = -(-array.nbytes // page) * page
    pages = np.frombuffer(mmap.mmap(-1, room + 2 * page), np.uint8)
    for fence in (0, page + room):
        if _libc().mprotect(ctypes.c_void_p(pages.ctypes.data + fence), ctypes.c_size_t(page), 0):
            raise OSError("mprotect failed")
    start = page + (room - array.nbytes if at_end else 0)
    copy = pages[start : start + array.nbytes].view(array.dtype)
    copy[:] = array
    return copy


@contextmanager
def junk_from_malloc(byte: int, result_sizes: Iterable[int]) -> Iterator[None]:
    """Make `np.empty` and `malloc` give junk, where the C library is glibc."""
    for size in result_sizes:
        if size < _NUMPY_CACHES_BELOW:  # or the last run's right answer would be handed out again
            dirty = [np.full(size, byte, np.uint8) for _ in range(_NUMPY_CACHE_DEPTH)]
            dirty.clear()
    perturb = getattr(_libc(), "mallopt", None) if sys.platform == "linux" else None
    if perturb:
        perturb(_M_PERTURB, 0x100 | (byte ^ 0xFF))  # it fills with the complement; 0 is off
    try:
        yield
    finally:
        if perturb:
            perturb(_M_PERTURB, 0)


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None)
