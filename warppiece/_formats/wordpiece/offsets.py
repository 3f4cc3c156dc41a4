"""The offsets of added tokens that take in whitespace, and MPNet's trimming of it."""

from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from warppiece.implementations.arrays import Array, array_module
from warppiece.implementations.models.added import LSTRIP, RSTRIP
from warppiece.implementations.models.ids import NO_ID
from warppiece.implementations.models.wordpiece.added import has_space_at_edge
from warppiece.implementations.models.wordpiece.tables import WordPieceTables
from warppiece.implementations.packing.origins import Found

from .. import whitespace
from ..description import Template

_known: WeakKeyDictionary[WordPieceTables, dict[bool, NDArray[np.bool_]]] = WeakKeyDictionary()


def adjust_for_whitespace(
    offsets: Array, tables: WordPieceTables, found: Found, template: Template
) -> None:
    trim = template.trim_offsets
    known = _known.setdefault(tables, {})
    if trim not in known:
        known[trim] = _meeting_spaces(tables, trim)
    spaces = array_module(offsets).zeros_like(offsets) if trim else None
    whitespace.widen(offsets, spaces, known[trim], found)
    if spaces is not None and spaces.any():
        offsets[:] = whitespace.trim(offsets, spaces[:, 0], spaces[:, 1])


def _meeting_spaces(tables: WordPieceTables, trim: bool) -> NDArray[np.bool_]:
    """The added tokens that take whitespace, or have some to lose. No piece has any."""
    return whitespace.table_of(
        [
            entry & NO_ID
            for pattern, entry in tables.added.patterns.items()
            if entry & (LSTRIP | RSTRIP) or (trim and has_space_at_edge(pattern))
        ]
    )
