"""A file that many threads fill at once.

Linux lets one thread at a time `write` to a file, and a core fills fresh pages of the cache more
slowly than a GPU makes ids. So a thread that finds the file busy copies through a memory map.
"""

import ctypes
import mmap
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, BinaryIO, TypeAlias

import numpy as np
from numpy.typing import NDArray

Bytes: TypeAlias = NDArray[np.uint8]

HUGE_PAGE = 2 << 20
"""A map of whole ones takes a single fault for each. Less than one is not worth a map."""
_MOST_SPARE_BYTES = 256 << 20
# ext4, XFS, tmpfs and overlays. Others are remote, or may run out of room that they have promised,
# which in a map is a fatal signal and not an error.
_SUITABLE_FILE_SYSTEMS = (0xEF53, 0x58465342, 0x01021994, 0x794C7630)


class SharedFile:
    def __init__(self, file: BinaryIO) -> None:
        """`file` is empty, and can be read too."""
        self._file, self._busy = file, threading.Lock()
        self.size = 0
        self._room = 0
        self._may_allocate = _suits_maps(file)

    def append(self, array: NDArray[Any]) -> Callable[[], None]:
        """Called in order. What it returns does the writing, on any thread."""
        position, self.size = self.size, self.size + array.nbytes
        if self._may_allocate and array.nbytes >= HUGE_PAGE and _page_end(self.size) > self._room:
            room = _page_end(self.size + min(self.size // 8, _MOST_SPARE_BYTES))
            self._may_allocate = _allocate(self._file, self._room, room)
            self._room = room if self._may_allocate else self._room
        return partial(self.write, position, array.view(np.uint8))

    def write(self, position: int, data: Bytes) -> None:
        may_map = len(data) >= HUGE_PAGE and _page_end(position + len(data)) <= self._room
        is_free = self._busy.acquire(blocking=sys.platform == "win32")
        try:
            if is_free or not may_map or not self._write_through_map(position, data):
                _write_at(self._file, position, data.data)
        finally:
            if is_free:
                self._busy.release()

    def finish(self) -> None:
        """Give back the spare room."""
        self._file.truncate(self.size)

    def _write_through_map(self, position: int, data: Bytes) -> bool:
        start = position - position % HUGE_PAGE
        size = _page_end(position + len(data)) - start
        try:
            pages = mmap.mmap(self._file.fileno(), size, offset=start)
        except OSError:
            return False
        with pages:
            with suppress(OSError, AttributeError):  # a system without huge pages
                pages.madvise(mmap.MADV_HUGEPAGE)
            # NumPy copies without the GIL, and the map's own methods do not.
            np.frombuffer(pages, np.uint8, len(data), position - start)[:] = data
        return True


def _write_at(file: BinaryIO, position: int, data: memoryview) -> None:
    """Only Windows needs a lock for it, which its holder would keep while waiting for the GIL."""
    if sys.platform == "win32":
        file.seek(position)
        file.write(data)
        return
    while data:
        written = os.pwrite(file.fileno(), data, position)
        position, data = position + written, data[written:]


def _page_end(position: int) -> int:
    return position + -position % HUGE_PAGE


def _suits_maps(file: BinaryIO) -> bool:
    if sys.platform != "linux":
        return False
    facts = (ctypes.c_long * 32)()  # a `struct statfs`, which starts with the type
    found = ctypes.CDLL(None).fstatfs(file.fileno(), facts) == 0
    return found and facts[0] in _SUITABLE_FILE_SYSTEMS


def _allocate(file: BinaryIO, start: int, stop: int) -> bool:
    """Not `os.posix_fallocate`, whose stand-in for old file systems races with other writers."""
    span = ctypes.c_int64(start), ctypes.c_int64(stop - start)
    return bool(ctypes.CDLL(None).fallocate(file.fileno(), 0, *span) == 0)
