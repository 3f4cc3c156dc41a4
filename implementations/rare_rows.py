"""The one slow path: the reference tokenizer redoes the rows that a kernel marked as rare."""

import numpy as np
from numpy.typing import NDArray

from warppiece.implementations.arrays import Array, array_module, to_host
from warppiece.implementations.ragged import Frame, Ragged, add_frame
from warppiece.implementations.reference.backend import ReferenceBackend
from warppiece.implementations.tables import Tables
from warppiece.implementations.tables.trie import RARE_ID
from warppiece.implementations.text import Text, text_from_bytes


def redo_rare_rows(tables: Tables, text: Text, marked: Ragged, frame: Frame | None) -> Ragged:
    """`marked`, with each row that holds `RARE_ID` encoded again. The others stay where they are.

    Call it if a kernel emitted that id, or if `tables.added.every_row_is_rare`.
    """
    xp = array_module(marked.ids)
    if tables.added.every_row_is_rare:
        rows = xp.arange(len(text))
    else:
        marks = xp.flatnonzero(marked.ids == RARE_ID)
        rows = xp.unique(xp.searchsorted(marked.offsets, marks, side="right") - 1)
    if len(rows) == 0:
        return marked
    redone = _encode_rows(tables, text, rows, spans=marked.spans is not None)
    if frame is not None:
        redone = add_frame(redone, frame)

    lengths = xp.diff(marked.offsets)
    lengths[rows] = xp.asarray(np.diff(redone.offsets))
    offsets = xp.concatenate((xp.zeros(1, np.int64), xp.cumsum(lengths)))
    total = int(offsets[-1])
    kept = ~_in_rows(marked.offsets, rows, len(marked.ids))
    replaced = _in_rows(offsets, rows, total)

    def splice(old: Array | None, new: Array | None) -> Array | None:
        if old is None:
            return None
        merged = xp.empty((total, *old.shape[1:]), old.dtype)
        merged[~replaced] = old[kept]
        merged[replaced] = xp.asarray(new)
        return merged

    return Ragged(
        splice(marked.ids, redone.ids),
        offsets,
        backend=marked.backend,
        slow_rows=len(rows),
        spans=splice(marked.spans, redone.spans),
        word_starts=splice(marked.word_starts, redone.word_starts),
    )


def _encode_rows(tables: Tables, text: Text, rows: Array, spans: bool) -> Ragged:
    begins: NDArray[np.int64] = to_host(text.offsets[rows])
    ends = to_host(text.offsets[rows + 1])
    chosen = text_from_bytes(
        [to_host(text.data[begin:end]).tobytes() for begin, end in zip(begins, ends, strict=True)]
    )
    redone = ReferenceBackend(tables).encode(chosen, spans=spans)
    if redone.spans is not None:
        redone.spans[:] += np.repeat(begins - chosen.offsets[:-1], np.diff(redone.offsets))[:, None]
    return redone


def _in_rows(offsets: Array, rows: Array, total: int) -> Array:
    """For each token, whether it lies in one of `rows`, which are sorted."""
    xp = array_module(offsets)
    bounds = xp.stack((offsets[rows], offsets[rows + 1]), axis=1).ravel()
    return xp.searchsorted(bounds, xp.arange(total), side="right") % 2 == 1
