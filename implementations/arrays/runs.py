"""Arithmetic for items that lie in runs, on NumPy and CuPy arrays alike."""

import numpy as np

from . import Array, array_module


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


def gather_runs(begins: Array, counts: Array) -> tuple[Array, Array]:
    """The places of the items of some runs, one run after another, and the runs' new bounds."""
    bounds = bounds_of(counts)
    owner = owners(bounds, int(bounds[-1]))
    return array_module(bounds).arange(len(owner)) + (begins - bounds[:-1])[owner], bounds
