"""Host memory for large results. Faulting in fresh pages takes longer than filling them.

So the block of the last result that was dropped is kept for the next. Meanwhile it is marked as
free, and Linux takes its pages back whenever it needs them.
"""

import mmap
import sys
import weakref
from collections import deque
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

RECYCLED_BYTES = 32 << 20
"""`malloc` recycles smaller blocks itself."""

_spare: deque[mmap.mmap] = deque(maxlen=1)


def empty_bytes(size: int) -> NDArray[np.uint8]:
    if size < RECYCLED_BYTES or sys.platform != "linux":
        return np.empty(size, np.uint8)
    block = _take_spare(size) or _map(size)
    array = np.frombuffer(block, np.uint8)
    weakref.finalize(array, _retire, block).atexit = False  # every view keeps `array` alive
    return array


def _take_spare(size: int) -> mmap.mmap | None:
    with suppress(IndexError, BufferError, OSError):  # there is none, or it cannot be resized
        block = _spare.pop()
        block.resize(size)
        return block
    return None


def _map(size: int) -> mmap.mmap:
    try:
        block = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE)
    except OSError as error:
        raise MemoryError(f"the host has no room for a result of {size:,} bytes") from error
    with suppress(OSError):
        block.madvise(mmap.MADV_HUGEPAGE)
    return block


def _retire(block: mmap.mmap) -> None:
    with suppress(OSError, AttributeError):  # without MADV_FREE it is not kept
        block.madvise(mmap.MADV_FREE)
        _spare.append(block)
