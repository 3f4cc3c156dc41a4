"""From a short list of strings to padded rows, on the calling thread.

The steps are the general path's: read, encode, pack. On a few rows the Python between those kernels
takes longer than they do. So here the text and the tokens stay in buffers that are kept, and only
the result is allocated. Anything unusual, an error included, is left to the general path.
"""

from collections import deque
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from ..host.frozen import Frozen
from ..host.strings import compiled_reader
from ..packing.host import Stacker
from ..packing.layout import NO_LIMIT, Layout, padded_width
from .common.chunk import Chunk
from .common.team import Stop
from .launcher import ALONE, Launcher

MOST_ROWS = 1024
MOST_BYTES = 64 << 10
"""More is worth a second thread."""
MOST_CELLS = 1 << 18
"""So many always fit in memory, even as lists."""

_NO_FRAME = np.empty(0, np.int32)
_KEPT_DESKS = 16

_Pack = Callable[[], NDArray[np.int64] | None]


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
            offsets, encode, pack = desk.calls.get(len(rows)) or desk.prepare(len(rows))
            if not 0 <= self._write_rows(rows, desk.data, offsets) < self._most_bytes:
                return None
            return pack() if 0 <= encode()[0] <= desk.most_tokens else None
        finally:
            self._idle.append(desk)


class _Desk:
    """One thread's buffers, and the kernels' calls on them."""

    def __init__(self, launcher: Launcher, layout: Layout) -> None:
        self._launcher, self._layout = launcher, layout
        scratch, output = launcher.new_workspace()
        self._kernel = partial(launcher.kernel, Frozen(launcher.lookup), Frozen(scratch))
        self._output = Frozen(output), Frozen(ALONE)
        self._offsets, self._ends = np.zeros((2, MOST_ROWS + 1), np.int64)
        self._packer = lru_cache(partial(_packer, Stacker(output.ids, self._ends, layout)))
        self.data, self.most_tokens = np.zeros(MOST_BYTES, np.uint8), len(output.ids)
        self.calls: dict[int, tuple[NDArray[np.int64], Callable[[], Stop], _Pack]] = {}
        """By the number of rows: where their offsets go, and what encodes and packs them."""

    def prepare(self, rows: int) -> tuple[NDArray[np.int64], Callable[[], Stop], _Pack]:
        layout, packer = self._layout, self._packer
        offsets, ends = self._offsets[: rows + 1], self._ends[: rows + 1]
        where = self.data, offsets, self._launcher.cuts, NO_LIMIT
        chunk = Chunk(*where, _NO_FRAME, 0, ends, tokens_needed(layout))

        def pack_to_longest() -> NDArray[np.int64] | None:
            return packer(rows, padded_width(ends, layout))()

        pack = pack_to_longest if layout.width is None else packer(rows, layout.width)
        self.calls[rows] = offsets, partial(self._kernel, Frozen(chunk), *self._output), pack
        return self.calls[rows]


def tokens_needed(layout: Layout) -> int:
    """How many tokens from the start of a row decide what the layout keeps of it."""
    return NO_LIMIT if layout.keep_end else layout.keep


def _packer(stacker: Stacker, rows: int, width: int) -> _Pack:
    return stacker.for_shape(rows, width) if 0 < rows * width <= MOST_CELLS else lambda: None
