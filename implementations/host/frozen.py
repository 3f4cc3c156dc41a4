"""Arguments that many calls of a kernel share, converted once.

Numba unpacks a `NamedTuple` field by field on each call, which takes longer than encoding a row.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np


class Frozen(bytes):
    """A kernel takes it in place of the tuple, which holds integers, arrays and other such tuples.

    Its bytes are the kernel's own form of that. The arrays' cells may change, but not their size.
    """

    _source: tuple[Any, ...]

    def __new__(cls, source: tuple[Any, ...]) -> "Frozen":
        frozen = super().__new__(cls, np.fromiter(_words(source), np.int64).tobytes())
        frozen._source = source  # which keeps the arrays alive
        return frozen


def _words(fields: tuple[Any, ...]) -> Iterator[int]:
    for field in fields:
        if isinstance(field, tuple):
            yield from _words(field)
        elif isinstance(field, np.ndarray):
            yield from (field.ctypes.data, field.size)
        else:
            yield field
