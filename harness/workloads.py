"""Large texts made from small ones."""

from collections.abc import Sequence

import numpy as np

from warppiece.implementations.arrays import Array, array_module, to_host
from warppiece.implementations.ragged import Ragged
from warppiece.implementations.text import Text, text_from_bytes


def as_text(rows: Sequence[str]) -> Text:
    return text_from_bytes([row.encode() for row in rows])


def on_device(text: Text) -> Text:
    import cupy

    return Text(cupy.asarray(text.data), cupy.asarray(text.offsets))


def repeat_text(text: Text, size: int) -> Text:
    """As many whole rows of `text`, over and over, as fit in `size` bytes. It stays where it is."""
    offsets = _repeat_offsets(text.offsets, times=size // len(text.data) + 1)
    rows = int((offsets <= size).sum()) - 1
    return Text(_repeat(text.data, int(offsets[rows])), offsets[: rows + 1].copy())


def is_repetition(found: Ragged, once: Ragged) -> bool:
    """Whether `found` is the rows of `once` over and over, compared where `found` is."""
    xp = array_module(found.ids)
    ids, offsets = xp.asarray(to_host(once.ids)), xp.asarray(to_host(once.offsets))
    offsets = _repeat_offsets(offsets, times=len(found) // len(once) + 1)[: len(found) + 1]
    if not xp.array_equal(found.offsets, offsets):
        return False
    return bool(xp.array_equal(found.ids, _repeat(ids, int(offsets[-1]))))


def _repeat(array: Array, count: int) -> Array:
    repeated = array_module(array).empty(count, array.dtype)
    if count:
        whole = count - count % len(array)
        repeated[:whole].reshape(-1, len(array))[:] = array
        repeated[whole:] = array[: count - whole]
    return repeated


def _repeat_offsets(offsets: Array, times: int) -> Array:
    xp = array_module(offsets)
    ends = offsets[None, 1:] + offsets[-1] * xp.arange(times, dtype=np.int64)[:, None]
    return xp.concatenate((offsets[:1], ends.ravel()))
