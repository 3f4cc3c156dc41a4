"""From a backend's byte spans to Hugging Face's character offsets and word ids."""

import numpy as np

from warppiece._formats import format_of
from warppiece._formats.interface import Found
from warppiece.implementations.arrays import Array, array_module
from warppiece.implementations.models.tables import Tables
from warppiece.implementations.packing.layout import WORDS, Origins, Windows
from warppiece.implementations.packing.runs import bounds_of, owners
from warppiece.implementations.ragged import Ragged

from .batch import Batch
from .options import Options


def find_origins(
    tables: Tables, batch: Batch, ragged: Ragged, options: Options
) -> tuple[Origins, Array | None]:
    """Worked out where `ragged` lies. With them, any other offsets for a window's first token."""
    if ragged.spans is None or ragged.word_starts is None:
        raise RuntimeError(f"the backend {ragged.backend!r} gave no spans, which offsets need")
    xp, tokens = array_module(ragged.ids), len(ragged.ids)
    if tokens == 0:
        return Origins(xp.zeros((0, 2), np.int64), xp.zeros(0, np.int64)), None
    rows = owners(ragged.offsets, tokens)

    data = xp.asarray(batch.text.data)
    continuations = xp.flatnonzero((data & 0xC0) == 0x80)
    row_bounds = _in_characters(xp.asarray(batch.text.offsets), continuations)
    # A token may begin or end inside a character, and then its offsets cover all of that.
    past_first_byte = xp.arange(1, -1, -1)
    offsets = _in_characters(ragged.spans + past_first_byte, continuations) - past_first_byte
    offsets -= row_bounds[rows][:, None]
    found = Found(ragged, rows, batch.text, data, row_bounds)
    model = format_of(tables.vocabulary)
    when_first = model.adjust_offsets(offsets, tables, found, options.template)

    if batch.word_bounds is None:
        begun = bounds_of(ragged.word_starts)
        words = begun[1:] - begun[ragged.offsets][rows] - 1
        if model.adjust_words and WORDS in options.fit.layout.outputs:
            model.adjust_words(words, tables, found)
    else:
        bounds = xp.asarray(batch.word_bounds)
        words = rows - bounds[owners(bounds, len(ragged))][rows]
    return Origins(offsets, words), when_first


def with_own_tokens(
    ragged: Ragged, windows: Windows, origins: Origins, when_first: Array
) -> tuple[Ragged, Windows, Origins]:
    """Each window gets a copy of its tokens, since one may be first here and not in the next."""
    xp, rows = array_module(ragged.ids), len(windows.begins)
    begins, counts = windows.begins, windows.counts
    if has_pairs := windows.second_begins is not None:
        begins = xp.concatenate((begins, windows.second_begins))
        counts = xp.concatenate((counts, windows.second_counts))
    bounds = bounds_of(counts)
    owner = owners(bounds, int(bounds[-1]))
    place = xp.arange(len(owner)) - bounds[owner]
    source = begins[owner] + place
    offsets = xp.where((place == 0)[:, None], when_first[source], origins.offsets[source])
    return (
        Ragged(ragged.ids[source], bounds, backend=ragged.backend),
        windows._replace(
            begins=bounds[:rows], second_begins=bounds[rows:-1] if has_pairs else None
        ),
        Origins(offsets, origins.words[source]),
    )


def _in_characters(places: Array, continuations: Array) -> Array:
    """How many characters start before each place."""
    if len(continuations) == 0:
        return places
    before = array_module(places).searchsorted(continuations, places.ravel())
    return places - before.reshape(places.shape)
