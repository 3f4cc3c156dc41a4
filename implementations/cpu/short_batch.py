"""From a short list of strings to padded rows, on the calling thread.

The steps are the general path's: read, encode, pack. On a few rows the Python between those kernels
takes longer than they do. So here the text and the tokens stay in buffers that are kept, and only
the result is allocated. Anything unusual, an error included, is left to the general path.
"""

from collections import deque
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from ..host.strings import compiled_reader
from ..packing.host import stacker_for
from ..packing.layout import NO_LIMIT, Layout, padded_width
from .launcher import Launcher

MOST_ROWS = 1024
MOST_BYTES = 64 << 10
"""More is worth a second thread."""
MOST_CELLS = 1 << 18
"""So many always fit in memory, even as lists."""

_NO_FRAME = np.empty(0, np.int32)
_KEPT_ROOMS = 16

_Room = tuple[NDArray[np.uint8], NDArray[np.int64], NDArray[np.int64]]
"""For a text, its offsets, and those of its tokens."""
_idle_rooms: deque[_Room] = deque(maxlen=_KEPT_ROOMS)


class ShortBatches:
    """One layout with one vocabulary, for any number of threads at once."""

    def __init__(self, launcher: Launcher, layout: Layout, most_bytes: int) -> None:
        """The layout's outputs must each have a number a cell."""
        self._launcher, self._layout, self._most_bytes = launcher, layout, most_bytes
        self._width, self._keep = layout.width, tokens_needed(layout)
        self._write_rows = compiled_reader()
        self._stacker_for = lru_cache(partial(stacker_for, layout))

    def pad(self, rows: list[str]) -> NDArray[np.int64] | None:
        """An array of (outputs, rows, width), or None. No other thread may hold `rows`."""
        launcher, count = self._launcher, len(rows)
        if count > MOST_ROWS:
            return None
        try:
            workspace = scratch, output = launcher.idle.pop()
        except IndexError:
            workspace = scratch, output = launcher.new_workspace()
        try:
            room = data, offsets, ends = _idle_rooms.pop()
        except IndexError:
            room = data, offsets, ends = _new_room()
        try:
            offsets = offsets[: count + 1]
            if not 0 <= self._write_rows(rows, data, offsets) < self._most_bytes:
                return None
            # A `Chunk`, which takes as long to make as a short row takes to encode.
            chunk = data, offsets, launcher.cuts, 0, NO_LIMIT, _NO_FRAME, 0, ends, self._keep
            ids = output.ids
            if not 0 <= launcher.kernel(launcher.lookup, scratch, chunk, output)[0] <= len(ids):
                return None
            width = self._width
            if width is None:
                width = padded_width(ends[: count + 1], self._layout)
            if not 0 < count * width <= MOST_CELLS:
                return None
            return self._stacker_for(count, width)(ids, ends)
        finally:
            _idle_rooms.append(room)
            launcher.idle.append(workspace)


def tokens_needed(layout: Layout) -> int:
    """How many tokens from the start of a row decide what the layout keeps of it."""
    return NO_LIMIT if layout.keep_end else layout.keep


def _new_room() -> _Room:
    offsets, ends = np.zeros((2, MOST_ROWS + 1), np.int64)
    return np.zeros(MOST_BYTES, np.uint8), offsets, ends
