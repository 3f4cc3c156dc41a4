"""The one slow path: the `cpu` backend redoes the rows that a GPU kernel marked as rare."""

import numpy as np
from numpy.typing import NDArray

from ..arrays import Array, array_module, to_host
from ..interface import Backend
from ..models.ids import RARE_ID
from ..ragged import Frame, Ragged, add_frame
from ..text import Text

_SEARCH_TOKENS = 1 << 24
"""Marks are sought in this many ids at a time, since the search takes memory for each."""


class Splicer:
    """The two steps that go through all the tokens. A GPU has kernels for them."""

    def find_marks(self, marked: Ragged) -> Array:
        """For each row, whether it holds `RARE_ID`."""
        xp = array_module(marked.ids)
        is_marked = xp.zeros(len(marked.offsets) - 1, np.bool_)
        for begin in range(0, len(marked.ids), _SEARCH_TOKENS):
            marks = begin + xp.flatnonzero(marked.ids[begin : begin + _SEARCH_TOKENS] == RARE_ID)
            is_marked[xp.searchsorted(marked.offsets, marks, side="right") - 1] = True
        return is_marked

    def interleave(
        self, even: Array, odd: Array, begins: NDArray[np.int64], bounds: NDArray[np.int64]
    ) -> Array:
        """Runs from `even` and `odd` in turn, each from its `begins` into its `bounds`."""
        xp = array_module(even)
        sources, joined = (
            (even, xp.asarray(odd)),
            xp.empty((bounds[-1], *even.shape[1:]), even.dtype),
        )
        for run in np.flatnonzero(np.diff(bounds)):
            begin, length = begins[run], bounds[run + 1] - bounds[run]
            joined[bounds[run] : bounds[run + 1]] = sources[run % 2][begin : begin + length]
        return joined


def redo_rare_rows(
    slow: Backend, text: Text, marked: Ragged, frame: Frame, splicer: Splicer | None = None
) -> Ragged:
    """`marked`, with each row that holds `RARE_ID` encoded again by `slow`.

    Call it if a kernel emitted that id, or if the tables say that every row is rare.
    """
    xp, splicer = array_module(marked.ids), splicer or Splicer()
    all_are_rare = slow.tables.every_row_is_rare
    rows = xp.arange(len(text)) if all_are_rare else xp.flatnonzero(splicer.find_marks(marked))
    if len(rows) == 0:
        return marked
    edges = xp.stack((rows, rows + 1))
    both = xp.concatenate((text.offsets[edges], marked.offsets[edges]))
    first_bytes, end_bytes, first_tokens, end_tokens = to_host(both)

    row_bounds = _bounds(end_bytes - first_bytes)
    data = to_host(splicer.interleave(text.data, text.data, first_bytes, row_bounds))
    redone = slow.encode(Text(data, row_bounds), spans=marked.spans is not None)
    if redone.spans is not None:
        redone.spans[:] += np.repeat(first_bytes - row_bounds[:-1], np.diff(redone.offsets))[
            :, None
        ]
    redone = add_frame(redone, frame)

    # The tokens between rare rows take turns with those that were redone.
    begins, lengths = np.empty((2, 2 * len(rows) + 1), np.int64)
    begins[0::2], begins[1::2] = np.append(0, end_tokens), redone.offsets[:-1]
    lengths[0::2] = np.append(first_tokens, len(marked.ids)) - begins[0::2]
    lengths[1::2] = np.diff(redone.offsets)
    growth = xp.zeros(len(marked.offsets), np.int64)
    growth[edges[1]] = xp.asarray(lengths[1::2] - (end_tokens - first_tokens))

    def splice(old: Array | None, new: Array | None) -> Array | None:
        return None if old is None else splicer.interleave(old, new, begins, _bounds(lengths))

    return Ragged(
        splice(marked.ids, redone.ids),
        marked.offsets + xp.cumsum(growth),
        backend=marked.backend,
        slow_rows=len(rows),
        spans=splice(marked.spans, redone.spans),
        word_starts=splice(marked.word_starts, redone.word_starts),
    )


def _bounds(lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.append(0, np.cumsum(lengths))
