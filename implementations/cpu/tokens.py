"""The arrays that hold the tokens of a chunk, or of a whole text."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Tokens = tuple[NDArray[Any], ...]
"""Ids, and then spans and word starts if they were asked for."""


class Chunk(NamedTuple):
    """An encoded stretch of text."""

    tokens: Tokens
    first_row: int
    end_row: int
    """The rows from `first_row` up to this one end in the chunk."""
    is_rare: bool


def new_tokens(count: int, spans: bool) -> Tokens:
    ids = np.empty(count, np.int32)
    return (ids, np.empty((count, 2), np.int64), np.empty(count, np.bool_)) if spans else (ids,)
