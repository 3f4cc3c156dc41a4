"""From a backend's byte spans to Hugging Face's character offsets and word ids."""

import numpy as np

from warppiece._call.batch import Batch
from warppiece._call.stripping import adjust_for_whitespace
from warppiece.implementations.arrays import Array, array_module
from warppiece.implementations.packing.layout import Origins
from warppiece.implementations.packing.windows import bounds_of, owners
from warppiece.implementations.ragged import Ragged
from warppiece.implementations.tables import Tables


def find_origins(tables: Tables, batch: Batch, ragged: Ragged, trim: bool) -> Origins:
    """Worked out where `ragged` lies."""
    if ragged.spans is None or ragged.word_starts is None:
        raise RuntimeError(f"the backend {ragged.backend!r} gave no spans, which offsets need")
    xp, tokens = array_module(ragged.ids), len(ragged.ids)
    if tokens == 0:
        return Origins(xp.zeros((0, 2), np.int64), xp.zeros(0, np.int64))
    rows = owners(ragged.offsets, tokens)

    data = xp.asarray(batch.text.data)
    continuations = xp.flatnonzero((data & 0xC0) == 0x80)
    row_bounds = _in_characters(xp.asarray(batch.text.offsets), continuations)
    offsets = _in_characters(ragged.spans, continuations) - row_bounds[rows][:, None]
    adjust_for_whitespace(offsets, tables, batch.text, data, row_bounds, ragged, rows, trim)

    if batch.word_bounds is None:
        begun = bounds_of(ragged.word_starts)
        return Origins(offsets, begun[1:] - begun[ragged.offsets][rows] - 1)
    bounds = xp.asarray(batch.word_bounds)
    return Origins(offsets, rows - bounds[owners(bounds, len(ragged))][rows])


def _in_characters(places: Array, continuations: Array) -> Array:
    if len(continuations) == 0:
        return places
    before = array_module(places).searchsorted(continuations, places.ravel())
    return places - before.reshape(places.shape)
