"""Finding a value in a large array, without the GIL and without fresh memory.

Page faults in many threads wait for each other, so each thread keeps its mask.
"""

import threading
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

_MASK_BYTES = 4 << 20

_kept = threading.local()


def count_equal(array: NDArray[Any], value: int) -> int:
    return sum(int(np.count_nonzero(mask)) for _, mask in _masks(array, value))


def find_equal(array: NDArray[Any], value: int) -> NDArray[np.int64]:
    found = [np.flatnonzero(mask) + start for start, mask in _masks(array, value)]
    return np.concatenate(found) if found else np.empty(0, np.int64)


def _masks(array: NDArray[Any], value: int) -> Iterator[tuple[int, NDArray[np.bool_]]]:
    """Each with its start. It lasts until the next."""
    if not hasattr(_kept, "mask"):
        _kept.mask = np.empty(_MASK_BYTES, np.bool_)
    for start in range(0, len(array), _MASK_BYTES):
        part = array[start : start + _MASK_BYTES]
        yield start, np.equal(part, value, out=_kept.mask[: len(part)])
