"""Rows as they are written, and the columns that they may have."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from warppiece.implementations.packing.layout import IDS, MASK, TYPES
from warppiece.implementations.ragged import Ragged

WINDOW, START, END, WINDOW_TEXT = "window", "start", "end", "window_text"

PER_TOKEN = {IDS: "<i4", TYPES: "|i1", MASK: "|i1"}
"""Each is a flat array of this type, which the offsets of the ids divide into rows."""
PER_ROW = {WINDOW: "<i4", START: "<i8", END: "<i8"}
"""Each has a number for each row. `WINDOW_TEXT` is a list of str."""


class Batch(NamedTuple):
    """Output rows, on the host."""

    ids: Ragged
    columns: Mapping[str, Any]
    """Ours, besides the ids."""
    kept: Any = None
    """An Arrow table."""
