"""Windows that neither start nor end inside a word, unless it is longer than a window."""

import numpy as np
from numpy.typing import NDArray

from warppiece._rows.windows import Fit
from warppiece.implementations.packing.layout import Windows
from warppiece.implementations.ragged import Ragged

Places = NDArray[np.int64]


def whole_word_windows(ragged: Ragged, fit: Fit) -> Windows:
    """Each holds as many words as fit, and repeats at most `fit.stride` tokens of the last."""
    room, tokens = fit.layout.keep, len(ragged.ids)
    breaks, offsets = _breaks(ragged, room), ragged.offsets
    if not fit.layout.keep_end:
        return _from_the_start(breaks, offsets, room, fit.stride)
    # From the end is the same in a mirror, in which the rows too come in reverse.
    found = _from_the_start(tokens - breaks[::-1], tokens - offsets[::-1], room, fit.stride)
    assert found.samples is not None
    return _by_row(
        tokens - found.begins - found.counts, found.counts, len(ragged) - 1 - found.samples
    )


def _breaks(ragged: Ragged, room: int) -> Places:
    """Where a window may start or end."""
    may_break = np.append(np.asarray(ragged.word_starts, np.bool_), True)
    may_break[ragged.offsets] = True
    lengths = np.diff(np.flatnonzero(may_break))
    may_break[:-1] |= np.repeat(lengths > room, lengths)
    return np.flatnonzero(may_break)


def _from_the_start(breaks: Places, offsets: Places, room: int, stride: int) -> Windows:
    """Each round gives one more window to every row that has tokens left."""
    rows, begins, rounds = np.arange(len(offsets) - 1), offsets[:-1], []
    while len(rows):
        row_ends = offsets[rows + 1]
        last = np.searchsorted(breaks, np.minimum(begins + room, row_ends), "right") - 1
        rounds.append((begins, breaks[last] - begins, rows))
        goes_on = breaks[last] < row_ends
        rows, last = rows[goes_on], last[goes_on]
        # The overlap must leave room for the next word, or the window would bring nothing new.
        earliest = np.maximum(breaks[last] - stride, breaks[last + 1] - room)
        begins = breaks[np.searchsorted(breaks, earliest)]
    return _by_row(*map(np.concatenate, zip(*rounds, strict=True)))


def _by_row(begins: Places, counts: Places, rows: Places) -> Windows:
    order = np.argsort(rows, kind="stable")
    return Windows(begins[order], counts[order], samples=rows[order])
