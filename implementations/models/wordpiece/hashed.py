"""A cuDF hash file as arrays. `HashFile.get` is the lookup in plain integers."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from warppiece.reference.cudf.hash_file import ID_BITS, HashFile, key_of

FILTER_BITS = 20
FILTER_MULTIPLIER = 0x9E3779B1

_BIN_SIZES = 256


@dataclass(frozen=True)
class HashedPieces:
    bins: NDArray[np.uint64]
    """(bins, 2): each bin's coefficient and offset."""
    slots: NDArray[np.uint64]
    key_filter: NDArray[np.uint32]
    """A bit for each key in `slots`. Most other keys miss it, and are spared the lookup."""
    size_reciprocals: NDArray[np.uint64]
    """By bin size. A GPU has no integer division, so it multiplies by these."""
    bins_reciprocal: int
    outer_a: int
    outer_b: int
    continuation_key: int


def build_hashed_pieces(file: HashFile, continuation_prefix: str) -> HashedPieces:
    bins = np.array(list(zip(file.coefficients, file.bin_offsets, strict=True)), np.uint64)
    slots = np.array(file.slots, np.uint64)
    return HashedPieces(
        bins=bins,
        slots=slots,
        key_filter=_filter(slots >> np.uint64(ID_BITS)),
        size_reciprocals=np.array([0, *map(_reciprocal, range(1, _BIN_SIZES))], np.uint64),
        bins_reciprocal=_reciprocal(len(bins)),
        outer_a=file.outer_a,
        outer_b=file.outer_b,
        continuation_key=key_of(continuation_prefix),
    )


def _filter(keys: NDArray[np.uint64]) -> NDArray[np.uint32]:
    present = np.zeros(1 << FILTER_BITS, np.bool_)
    present[keys.astype(np.uint32) * np.uint32(FILTER_MULTIPLIER) >> (32 - FILTER_BITS)] = True
    return np.packbits(present, bitorder="little").view(np.uint32)


def _reciprocal(divisor: int) -> int:
    """`x * reciprocal >> 64` is `x // divisor` or one less, for any x below 2^63."""
    return (2**64 - 1) // divisor
