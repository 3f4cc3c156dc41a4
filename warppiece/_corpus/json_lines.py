"""Writing ids as a line of JSON a row, with array operations and no Python object for an id.

Every id and every piece of punctuation is put in a cell of eight bytes, padded with NULs. Laying
out lines is then indexing, and the padding is deleted at the end.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from warppiece.implementations.ragged import Ragged

_CELL = np.dtype("<u8")
_DIGITS = 7  # the eighth byte is a comma
_WITHOUT_COMMA = np.uint64((1 << 8 * _DIGITS) - 1)


def format_rows(rows: Ragged, key: str | None = None) -> bytes:
    """A line `[1,2]` for each row on the host, or `{"key": [1,2]}` if there is a key."""
    before, after = (b"[", b"]\n") if key is None else (f'{{"{key}": ['.encode(), b"]}\n")
    opening, closing = _cells(before), _cells(after)
    ids, offsets = rows.ids, rows.offsets
    numbers: NDArray[np.uint64] = _number_cells(int(ids.max(initial=0)).bit_length())[ids]
    numbers[offsets[1:][offsets[1:] > offsets[:-1]] - 1] &= _WITHOUT_COMMA

    line_starts = offsets + (len(opening) + len(closing)) * np.arange(len(offsets))
    cells = np.empty(line_starts[-1], _CELL)
    is_number = np.ones(len(cells), np.bool_)
    for starts, marks in ((line_starts[:-1], opening), (line_starts[1:] - len(closing), closing)):
        places = starts[:, None] + np.arange(len(marks))
        cells[places] = marks
        is_number[places] = False
    cells[is_number] = numbers
    return cells.tobytes().translate(None, b"\0")


def _cells(text: bytes) -> NDArray[np.uint64]:
    return np.frombuffer(text + bytes(-len(text) % _CELL.itemsize), _CELL)


@cache
def _number_cells(bits: int) -> NDArray[np.uint64]:
    """The cell of every id below 2**bits."""
    if 1 << bits > 10**_DIGITS:
        raise ValueError(f"an id of {bits} bits is too large to write")
    digits = np.arange(1 << bits).astype(f"S{_CELL.itemsize}").view(_CELL)
    return digits | np.uint64(ord(",") << 8 * _DIGITS)
