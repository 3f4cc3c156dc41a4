"""Steps that every model takes to put whitespace into offsets, or to trim it from them.

Backends leave both out. The steps work on NumPy and CuPy arrays alike.
"""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warppiece.implementations.arrays import Array, array_module
from warppiece.implementations.packing.origins import Found


def table_of(ids: Collection[int]) -> NDArray[np.bool_]:
    """Whether each id is one of these. The last entry stands for all later ids too."""
    table = np.zeros(max(ids, default=-1) + 2, np.bool_)
    table[list(ids)] = True
    return table


def look_up(table: NDArray[Any], ids: Array) -> Array:
    xp = array_module(ids)
    return xp.asarray(table)[xp.minimum(ids, len(table) - 1)]


def widen(offsets: Array, spaces: Array | None, table: NDArray[np.bool_], found: Found) -> None:
    """In the rows that hold an id of `table`, gives added tokens the whitespace that they take.

    `spaces` is how many each token begins and ends with. Both arrays change in place.
    """
    if len(table) == 1 or not (is_listed := look_up(table, found.ragged.ids)).any():
        return
    xp = array_module(offsets)
    tokens, explanation = found.explain(found.rows[is_listed])
    offsets[tokens] = xp.asarray(explanation.offsets)
    if spaces is not None:
        is_added = explanation.spaces[:, 0] >= 0
        spaces[tokens[xp.asarray(is_added)]] = xp.asarray(explanation.spaces[is_added])


def trim(offsets: Array, leading: Array, trailing: Array) -> Array:
    """Takes off as many characters as there were spaces, whatever those came from."""
    xp, ends = array_module(offsets), offsets[:, 1]
    starts = xp.minimum(offsets[:, 0] + leading, ends)
    ends = xp.where(ends >= trailing, xp.maximum(ends - trailing, starts), ends)
    return xp.stack((starts, ends), axis=1)
