"""From a backend's byte spans to Hugging Face's character offsets and word ids."""

import numpy as np

from warppiece._formats import format_of
from warppiece._formats.description import Template
from warppiece._formats.interface import Found
from warppiece.implementations.arrays import Array, array_module
from warppiece.implementations.models.tables import Tables
from warppiece.implementations.packing.layout import Origins
from warppiece.implementations.packing.runs import bounds_of, owners
from warppiece.implementations.ragged import Ragged

from .batch import Batch


def find_origins(tables: Tables, batch: Batch, ragged: Ragged, template: Template) -> Origins:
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
    # A token may begin or end inside a character, and then its offsets cover all of that.
    past_first_byte = xp.arange(1, -1, -1)
    offsets = _in_characters(ragged.spans + past_first_byte, continuations) - past_first_byte
    offsets -= row_bounds[rows][:, None]
    found = Found(ragged, rows, batch.text, data, row_bounds)
    format_of(tables.vocabulary).adjust_offsets(offsets, tables, found, template)

    if batch.word_bounds is None:
        begun = bounds_of(ragged.word_starts)
        return Origins(offsets, begun[1:] - begun[ragged.offsets][rows] - 1)
    bounds = xp.asarray(batch.word_bounds)
    return Origins(offsets, rows - bounds[owners(bounds, len(ragged))][rows])


def _in_characters(places: Array, continuations: Array) -> Array:
    """How many characters start before each place."""
    if len(continuations) == 0:
        return places
    before = array_module(places).searchsorted(continuations, places.ravel())
    return places - before.reshape(places.shape)
