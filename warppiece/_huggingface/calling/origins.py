"""From a backend's byte spans to Hugging Face's character offsets and word ids."""

import numpy as np

from warppiece._formats import format_of
from warppiece.implementations.arrays import Array, array_module
from warppiece.implementations.arrays.runs import bounds_of, owners
from warppiece.implementations.engine import Engine
from warppiece.implementations.packing.layout import WORDS, Origins, Windows
from warppiece.implementations.packing.origins import Found
from warppiece.implementations.ragged import Ragged

from .batch import Batch
from .options import Options


def find_origins(
    backend: Engine, batch: Batch, ragged: Ragged, options: Options
) -> tuple[Origins, Array | None]:
    """Worked out where `ragged` lies. With them, any other offsets for a window's first token."""
    found = Found(ragged, batch.text, backend.explain)
    xp, tables = array_module(ragged.ids), backend.tables
    if len(ragged.ids) == 0:
        return Origins(xp.zeros((0, 2), np.int64), xp.zeros(0, np.int64)), None
    offsets, words = found.origins()
    model = format_of(tables.vocabulary)
    when_first = model.adjust_offsets(offsets, tables, found, options.template)
    if WORDS not in options.fit.layout.outputs:
        return Origins(offsets, words[:0]), when_first
    if batch.word_bounds is not None:
        bounds = xp.asarray(batch.word_bounds)
        words = found.rows - bounds[owners(bounds, len(ragged))][found.rows]
    elif model.adjust_words:
        model.adjust_words(words, tables, found)
    return Origins(offsets, words), when_first


def with_own_tokens(
    ragged: Ragged, windows: Windows, origins: Origins, when_first: Array
) -> tuple[Ragged, Windows, Origins]:
    """Each window gets a copy of its tokens, since one may be first here and not in the next."""
    xp, rows = array_module(ragged.ids), len(windows.begins)
    begins, counts = windows.begins, windows.counts
    if has_pairs := windows.second_begins is not None:
        join = array_module(begins).concatenate
        begins = join((begins, windows.second_begins))
        counts = join((counts, windows.second_counts))
    bounds = bounds_of(counts)
    placed = xp.asarray(bounds)
    owner = owners(placed, int(bounds[-1]))
    place = xp.arange(len(owner)) - placed[owner]
    source = xp.asarray(begins)[owner] + place
    offsets = xp.where((place == 0)[:, None], when_first[source], origins.offsets[source])
    return (
        Ragged(ragged.ids[source], placed, backend=ragged.backend),
        windows._replace(
            begins=bounds[:rows], second_begins=bounds[rows:-1] if has_pairs else None
        ),
        Origins(offsets, origins.words[source] if len(origins.words) else origins.words),
    )
