"""Arithmetic for tables of windows, on NumPy and CuPy arrays alike."""

import numpy as np

from ..arrays import Array, array_module, is_on_device
from .room import require_room

_BYTES_PER_WINDOW = 16 * 8  # the table, and the arrays that lead to it


def bounds_of(counts: Array) -> Array:
    """0, then the running sums of `counts`."""
    xp = array_module(counts)
    bounds = xp.zeros(len(counts) + 1, np.int64)
    if len(counts):
        bounds[1:] = xp.cumsum(counts, dtype=np.int64)
    return bounds


def owners(bounds: Array, total: int) -> Array:
    """For each of the `total` items that `bounds` divides into runs, the index of its run."""
    xp = array_module(bounds)
    if xp is np:
        return np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
    return xp.searchsorted(bounds[1:], xp.arange(total, dtype=np.int64), side="right")


def count_windows(tokens: Array, size: Array | int, step: Array | int) -> Array:
    """How many windows of `size`, `step` apart, cover each count of `tokens`. At least one."""
    beyond = array_module(tokens).maximum(tokens - size, 0)
    return 1 + (beyond + (step - 1)) // step


def list_windows(counts: Array) -> tuple[Array, Array]:
    """Given each row's number of windows: each window's row, and its number within the row.

    `counts` may be floats, so that a product too large for int64 is refused and does not wrap.
    """
    xp = array_module(counts)
    total = int(counts.sum(dtype=np.float64))
    require_room(total * _BYTES_PER_WINDOW, f"{total:,} windows", on_device=is_on_device(counts))
    bounds = bounds_of(counts.astype(np.int64, copy=False))
    rows = owners(bounds, total)
    return rows, xp.arange(total, dtype=np.int64) - bounds[rows]
