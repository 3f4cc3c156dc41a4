"""Windows that neither start nor end inside a word, unless it is longer than a window."""

import sys
import unicodedata
from functools import cache

import numpy as np
from numpy.typing import NDArray

from warppiece._rows.windows import Fit
from warppiece.implementations.packing.layout import Windows
from warppiece.implementations.ragged import Ragged
from warppiece.implementations.text import Text

Places = NDArray[np.int64]

_SPACE, _MARK = 1, 2


def whole_word_windows(text: Text, ragged: Ragged, fit: Fit) -> Windows:
    """Each holds as many words as fit, and repeats at most `fit.stride` tokens of the last."""
    room, tokens = fit.layout.keep, len(ragged.ids)
    breaks, offsets = _breaks(text, ragged, room), ragged.offsets
    if not fit.layout.keep_end:
        return _from_the_start(breaks, offsets, room, fit.stride)
    # From the end is the same in a mirror, in which the rows too come in reverse.
    found = _from_the_start(tokens - breaks[::-1], tokens - offsets[::-1], room, fit.stride)
    assert found.samples is not None
    return _by_row(
        tokens - found.begins - found.counts, found.counts, len(ragged) - 1 - found.samples
    )


def _breaks(text: Text, ragged: Ragged, room: int) -> Places:
    """Where a window may start or end: at the best kind of place that leaves no run too long.

    The model's own words would not do alone, since they split "don't", numbers and Hindi.
    """
    assert ragged.spans is not None and ragged.word_starts is not None
    before, first = _kinds_round(text, ragged.spans[:, 0])
    starts = ragged.word_starts.astype(np.bool_)
    may_break = np.zeros(len(starts) + 1, np.bool_)
    may_break[ragged.offsets] = True
    may_break[:-1] |= starts & ((before == _SPACE) | (first == _SPACE))
    for next_best in (starts & (first != _MARK), starts, True):
        lengths = np.diff(np.flatnonzero(may_break))
        may_break[:-1] |= next_best & np.repeat(lengths > room, lengths)
    return np.flatnonzero(may_break)


def _kinds_round(text: Text, places: Places) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """Of the character before each of these bytes, and of its own."""
    codes = np.frombuffer(str(text.data.data, "utf-8").encode("utf-32-le"), "<u4")
    own = places - np.searchsorted(np.flatnonzero(text.data >> 6 == 0b10), places, "right")
    return _kinds()[codes.take(own - 1, mode="clip")], _kinds()[codes.take(own, mode="clip")]


@cache
def _kinds() -> NDArray[np.uint8]:
    characters = map(chr, range(sys.maxunicode + 1))
    return np.array([_SPACE if c.isspace() else _MARK * is_mark(c) for c in characters], np.uint8)


def is_mark(character: str) -> bool:
    return unicodedata.category(character)[0] == "M"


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
