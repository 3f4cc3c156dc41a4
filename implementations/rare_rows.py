"""The one slow path: the reference tokenizer redoes the rows that a kernel marked as rare."""

import numpy as np
from numpy.typing import NDArray

from .arrays import Array, array_module, to_host
from .models.ids import RARE_ID
from .models.tables import Tables
from .ragged import Frame, Ragged, add_frame
from .reference.backend import ReferenceBackend
from .text import Text, text_from_bytes

_SEARCH_TOKENS = 1 << 24
"""Marks are sought in this many ids at a time, since the search takes memory for each."""


def redo_rare_rows(tables: Tables, text: Text, marked: Ragged, frame: Frame) -> Ragged:
    """`marked`, with each row that holds `RARE_ID` encoded again. The others stay where they are.

    Call it if a kernel emitted that id, or if `tables.every_row_is_rare`.
    """
    xp = array_module(marked.ids)
    rows = xp.arange(len(text)) if tables.every_row_is_rare else _marked_rows(marked)
    if len(rows) == 0:
        return marked
    redone = _encode_rows(tables, text, rows, spans=marked.spans is not None)
    redone = add_frame(redone, frame)

    lengths = xp.diff(marked.offsets)
    lengths[rows] = xp.asarray(np.diff(redone.offsets))
    offsets = xp.concatenate((xp.zeros(1, np.int64), xp.cumsum(lengths)))
    runs = _runs(rows, marked.offsets, redone.offsets)

    def splice(old: Array | None, new: Array | None) -> Array | None:
        if old is None:
            return None
        new = xp.asarray(new)
        merged = xp.empty((int(offsets[-1]), *old.shape[1:]), old.dtype)
        resume = place = 0
        for old_begin, old_end, new_begin, new_end in runs:
            for part in (old[resume:old_begin], new[new_begin:new_end]):
                merged[place : place + len(part)] = part
                place += len(part)
            resume = old_end
        merged[place:] = old[resume:]
        return merged

    return Ragged(
        splice(marked.ids, redone.ids),
        offsets,
        backend=marked.backend,
        slow_rows=len(rows),
        spans=splice(marked.spans, redone.spans),
        word_starts=splice(marked.word_starts, redone.word_starts),
    )


def _marked_rows(marked: Ragged) -> Array:
    xp = array_module(marked.ids)
    found = []
    for begin in range(0, len(marked.ids), _SEARCH_TOKENS):
        marks = begin + xp.flatnonzero(marked.ids[begin : begin + _SEARCH_TOKENS] == RARE_ID)
        if len(marks):
            found.append(xp.unique(xp.searchsorted(marked.offsets, marks, side="right") - 1))
    return xp.unique(xp.concatenate(found)) if found else xp.empty(0, np.int64)


def _runs(rows: Array, old_offsets: Array, new_offsets: Array) -> list[tuple[int, int, int, int]]:
    """For each run of neighbouring `rows`, where its old and its new tokens begin and end."""
    begins, ends = to_host(old_offsets[rows]), to_host(old_offsets[rows + 1])
    firsts = np.flatnonzero(np.append(True, begins[1:] != ends[:-1]))
    nexts = np.append(firsts[1:], len(rows))
    columns = (begins[firsts], ends[nexts - 1], new_offsets[firsts], new_offsets[nexts])
    return list(zip(*(column.tolist() for column in columns), strict=True))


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
