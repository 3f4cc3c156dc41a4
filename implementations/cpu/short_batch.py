"""From a short list of strings to padded rows, on the calling thread.

The steps are the general path's: read, encode, pack. On a few rows the Python between those kernels
takes longer than they do. So here the text and the tokens stay in buffers that are kept, and only
the result is allocated. Anything unusual, an error included, is left to the general path.
"""

from collections import deque
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..host.strings import compiled_reader
from ..packing.host import stacker_for
from ..packing.layout import NO_LIMIT, Layout, padded_width
from .common.chunk import Chunk
from .launcher import ALONE, Launcher

MOST_ROWS = 1024
MOST_BYTES = 64 << 10
"""More is worth a second thread."""
MOST_CELLS = 1 << 18
"""So many always fit in memory, even as lists."""

_NO_FRAME = np.empty(0, np.int32)
_KEPT_DESKS = 16


class ShortBatches:
    """One layout with one vocabulary, for any number of threads at once."""

    def __init__(self, launcher: Launcher, layout: Layout, most_bytes: int) -> None:
        """The layout's outputs must each have a number a cell."""
        self._launcher, self._layout, self._most_bytes = launcher, layout, most_bytes
        self._write_rows = compiled_reader()
        self._idle: deque[_Desk] = deque(maxlen=_KEPT_DESKS)

    def pad(self, rows: list[str]) -> NDArray[np.int64] | None:
        """An array of (outputs, rows, width), or None. There must be 1 to `MOST_ROWS`."""
        try:
            desk = self._idle.pop()
        except IndexError:
            desk = _Desk(self._launcher, self._layout)
        try:
            if len(rows) != desk.rows:
                desk.arrange(len(rows))
            if not 0 <= self._write_rows(rows, desk.data, desk.offsets) < self._most_bytes:
                return None
            return desk.pack() if 0 <= desk.encode()[0] <= desk.most_tokens else None
        finally:
            self._idle.append(desk)


class _Desk:
    """One thread's buffers, and the kernels' calls on them for a batch of so many `rows`."""

    offsets: NDArray[np.int64]
    encode: Callable[[], tuple[int, ...]]
    pack: Callable[[], NDArray[np.int64] | None]

    def __init__(self, launcher: Launcher, layout: Layout) -> None:
        self._launcher, self._layout = launcher, layout
        self._scratch, self._output = launcher.new_workspace()
        self._offsets, self._ends = np.zeros((2, MOST_ROWS + 1), np.int64)
        self._packer = lru_cache(partial(_packer, layout, self._output.ids, self._ends))
        self.data = np.zeros(MOST_BYTES, np.uint8)
        self.rows, self.most_tokens = 0, len(self._output.ids)

    def arrange(self, rows: int) -> None:
        launcher, layout = self._launcher, self._layout
        self.rows, self.offsets = 0, self._offsets[: rows + 1]
        where = self.data, self.offsets, launcher.cuts, NO_LIMIT
        chunk = Chunk(*where, _NO_FRAME, 0, self._ends, tokens_needed(layout))
        arguments = launcher.lookup, self._scratch, chunk, self._output, ALONE
        self.encode = partial(launcher.kernel, *arguments)
        if layout.width is None:
            packer, ends = self._packer, self._ends[: rows + 1]
            self.pack = lambda: packer(rows, padded_width(ends, layout))()
        else:
            self.pack = self._packer(rows, layout.width)
        self.rows = rows  # last, in case of an interrupt


def tokens_needed(layout: Layout) -> int:
    """How many tokens from the start of a row decide what the layout keeps of it."""
    return NO_LIMIT if layout.keep_end else layout.keep


def _packer(
    layout: Layout, ids: Any, ends: NDArray[np.int64], rows: int, width: int
) -> Callable[[], NDArray[np.int64] | None]:
    if 0 < rows * width <= MOST_CELLS:
        return stacker_for(ids, ends, layout, rows, width)
    return lambda: None
