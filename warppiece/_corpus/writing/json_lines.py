"""Writing ids as a line of JSON a row, with array operations and no Python object for an id.

Every id and every piece of punctuation is put in a cell of eight bytes, padded with NULs. Laying
out lines is then indexing, and the padding is deleted at the end.
"""

import json
import math
from collections.abc import Callable
from datetime import date, time
from decimal import Decimal
from functools import cache
from typing import Any, BinaryIO
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from warppiece.implementations.packing.layout import IDS
from warppiece.implementations.ragged import Ragged

from ..batch import PER_ROW, PER_TOKEN, Batch
from .sink import Sink, nothing_left

_CELL = np.dtype("<u8")
_DIGITS = 7  # the eighth byte is a comma
_WITHOUT_COMMA = np.uint64((1 << 8 * _DIGITS) - 1)


class JsonLinesSink(Sink):
    def __init__(self, file: BinaryIO, bare: bool) -> None:
        """If `bare`, a row that has nothing but ids is an array and not an object."""
        self._file, self._bare = file, bare

    def prepare(self, batch: Batch) -> bytes:
        others: dict[str, list[bytes]] = {}
        for name, column in batch.columns.items():
            if name in PER_TOKEN:
                others[name] = format_rows(Ragged(column, batch.ids.offsets)).splitlines()
            elif name in PER_ROW:
                others[name] = [b"%d" % number for number in column.tolist()]
            else:
                others[name] = [json.dumps(text).encode() for text in column]
        for name in () if batch.kept is None else batch.kept.column_names:
            values = batch.kept[name].to_pylist()
            others[name] = [json.dumps(_plain(name, value)).encode() for value in values]
        if not others:
            return format_rows(batch.ids, None if self._bare else IDS)
        keys = (json.dumps(name).replace("%", "%%") for name in (IDS, *others))
        line = f"{{{', '.join(f'{key}: %b' for key in keys)}}}\n".encode()
        rows = zip(format_rows(batch.ids).splitlines(), *others.values(), strict=True)
        return b"".join(line % row for row in rows)

    def append(self, prepared: bytes) -> Callable[[], None]:
        # Under `python -u` standard output is a raw file, which may take only part of a write.
        rest = memoryview(prepared)
        while rest:
            rest = rest[self._file.write(rest) :]
        return nothing_left


def _plain(column: str, value: Any) -> Any:
    """A kept value as JSON can hold it."""
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, str | int | None):
        return value
    if isinstance(value, dict):
        return {key: _plain(column, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(column, item) for item in value]
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Decimal | UUID):
        return str(value)
    raise ValueError(f"JSON cannot hold the {type(value).__name__} in {column!r}: write Parquet")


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
