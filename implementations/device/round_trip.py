"""From host memory through a GPU to host memory, with the two directions overlapped.

Threads each take a piece of the text there and back, so that one's text goes up while another's
ids come down. The device holds only the pieces that are under way.
"""

import numpy as np
from numpy.typing import NDArray

from ..arrays import is_on_device
from ..engine import Engine
from ..host.threads import OrderedTasks, thread_count
from ..ragged import Frame, Ragged
from ..text import InvalidUtf8Error, Text, ready_text
from .backend import GpuBackend
from .places import place_of

PIECE_BYTES = 8 << 20
"""With smaller pieces the threads queue for the GIL. Offsets count too."""
_FEWEST_PIECES = 4
_MOST_THREADS = 16


def encode_to_host(backend: Engine, text: Text, frame: Frame) -> Ragged:
    """If `text` is on the host, its offsets have been checked."""
    if isinstance(backend, GpuBackend) and not is_on_device(text.data):
        firsts = _first_rows(text)
        if len(firsts) > _FEWEST_PIECES and (ids := _reserve(backend, text, frame)) is not None:
            return _encode_pieces(backend, text, frame, firsts, ids)
    return backend.encode_framed(text, frame).to_host()


def _first_rows(text: Text) -> list[int]:
    """Of each piece, and then the number of rows."""
    offsets = text.offsets
    if len(text.data) + offsets.nbytes < _FEWEST_PIECES * PIECE_BYTES:
        return []
    firsts, most_rows = [0], max(PIECE_BYTES // offsets.itemsize, 1)
    while (first := firsts[-1]) < len(text):
        end = int(offsets.searchsorted(offsets[first] + PIECE_BYTES, "right")) - 1
        firsts.append(min(max(end, first + 1), first + most_rows))
    return firsts


def _reserve(backend: Engine, text: Text, frame: Frame) -> NDArray[np.int32] | None:
    """Room for the most ids there can be is only address space until it is written."""
    size = text.offsets.item(-1) - text.offsets.item(0)
    try:
        return np.empty(size * backend.tables.tokens_per_byte + frame.size * len(text), np.int32)
    except MemoryError:
        return None


def _encode_pieces(
    backend: Engine, text: Text, frame: Frame, firsts: list[int], ids: NDArray[np.int32]
) -> Ragged:
    place, offsets = place_of(backend), np.zeros(len(text) + 1, np.int64)
    slow_rows: list[int] = []

    def encode(index: int) -> tuple[int, Ragged]:
        first = firsts[index]
        bounds = text.offsets[first : firsts[index + 1] + 1]
        piece = ready_text(text.data[bounds[0] : bounds[-1]], bounds - bounds[0])
        try:
            with place.holding(piece) as held:
                return first, place.fetch(backend.encode_framed(held, frame))
        except InvalidUtf8Error as error:
            raise InvalidUtf8Error(first + error.row, error.byte, error.reason) from None

    def store(encoded: tuple[int, Ragged], start: int) -> None:
        first, ragged = encoded
        ids[start : start + len(ragged.ids)] = ragged.ids
        np.add(ragged.offsets[1:], start, out=offsets[first + 1 : first + len(ragged) + 1])
        slow_rows.append(ragged.slow_rows)

    tasks = OrderedTasks(len(firsts) - 1, encode, lambda encoded: len(encoded[1].ids), store)
    ids.resize(tasks.run(min(thread_count(), _MOST_THREADS)), refcheck=False)
    return Ragged(ids, offsets, backend=backend.name, slow_rows=sum(slow_rows))
