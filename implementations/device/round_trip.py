"""From host memory through a GPU to host memory, with the two directions overlapped.

The host's memory is the limit: text must be copied into pinned memory on its way up. Ids would be
copied again on their way down, so they are left in the pinned memory at which they arrive.
"""

import threading

import numpy as np
from numpy.typing import NDArray

from ..arrays import Array, is_on_device, to_host
from ..engine import Engine
from ..host.threads import OrderedTasks
from ..ragged import Frame, Ragged
from ..text import InvalidUtf8Error, Text, ready_text
from .backend import GpuBackend
from .pipeline import ESTIMATE_MARGIN
from .places import place_of

LEAST_PIECE_BYTES = 128 << 20
"""With smaller pieces the threads queue for the GIL."""
MOST_BYTES = 4 << 30
"""The ids of a larger text would pin too much memory."""
_PIECES = 8
_PIECES_UNDER_WAY = 3


def encode_to_host(backend: Engine, text: Text, frame: Frame) -> Ragged:
    """If `text` is on the host, its offsets have been checked."""
    is_large = LEAST_PIECE_BYTES // 2 <= len(text.data) <= MOST_BYTES
    if is_large and isinstance(backend, GpuBackend) and not is_on_device(text.data) and len(text):
        return _RoundTrip(backend, text, frame).run()
    return backend.encode_framed(text, frame).to_host()


class _RoundTrip:
    """A few threads each take a piece of whole rows there and back."""

    def __init__(self, backend: Engine, text: Text, frame: Frame) -> None:
        self._backend, self._text, self._frame = backend, text, frame
        self._place = place_of(backend)
        step = max(len(text.data) // _PIECES + 1, LEAST_PIECE_BYTES)
        starts = text.offsets[:-1].searchsorted(np.arange(0, len(text.data), step))
        self._first_rows: list[int] = np.union1d(starts, [0, len(text)]).tolist()
        self._offsets = np.zeros(len(text) + 1, np.int64)
        self._ids: NDArray[np.int32] | None = None
        self._reserving = threading.Lock()
        self._left_over: list[tuple[int, Array]] = []
        self._slow_rows: list[int] = []

    def run(self) -> Ragged:
        pieces = len(self._first_rows) - 1
        tasks = OrderedTasks(pieces, self._encode, lambda piece: len(piece[1].ids), self._store)
        total = tasks.run(_PIECES_UNDER_WAY)
        assert self._ids is not None
        ids = self._ids[:total]
        if self._left_over:
            ids, fitted = self._place.reserve(total)[:total], min(at for at, _ in self._left_over)
            ids[:fitted] = self._ids[:fitted]
            for start, piece in self._left_over:
                self._place.fetch_into(ids[start : start + len(piece)], piece)
        return Ragged(
            ids, self._offsets, backend=self._backend.name, slow_rows=sum(self._slow_rows)
        )

    def _encode(self, index: int) -> tuple[int, Ragged]:
        first, end = self._first_rows[index : index + 2]
        bounds = self._text.offsets[first : end + 1]
        piece = ready_text(self._text.data[bounds[0] : bounds[-1]], bounds - bounds[0])
        try:
            with self._place.holding(piece, threads=None) as held:
                ragged = self._backend.encode_framed(held, self._frame)
                offsets = to_host(ragged.offsets)  # which waits for the ids too
        except InvalidUtf8Error as error:
            raise InvalidUtf8Error(first + error.row, error.byte, error.reason) from None
        self._slow_rows.append(ragged.slow_rows)
        with self._reserving:
            if self._ids is None:
                share = max(len(piece.data) / len(self._text.data), 1 / _PIECES / 2)
                self._ids = self._place.reserve(
                    int(len(ragged.ids) / share * (1 + ESTIMATE_MARGIN))
                )
        return first, Ragged(ragged.ids, offsets)

    def _store(self, piece: tuple[int, Ragged], start: int) -> None:
        """Ids that the estimate left no room for wait on the device."""
        first, ragged = piece
        assert self._ids is not None
        np.add(ragged.offsets[1:], start, out=self._offsets[first + 1 : first + len(ragged) + 1])
        if start + len(ragged.ids) <= len(self._ids):
            self._place.fetch_into(self._ids[start : start + len(ragged.ids)], ragged.ids)
        else:
            self._left_over.append((start, ragged.ids))
