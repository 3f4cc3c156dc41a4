"""A memo from the bytes of a fragment to its ids. Of two that want an entry, the later keeps it.

It is exact, since an entry holds all of its fragment. No function here branches on a length: each
reads `KEY_BYTES` of the text or copies `MOST_IDS`, and its caller must have room for that.
"""

import numpy as np
from numpy.typing import NDArray

from ...host.language import Bytes, Int32s, copy_cells, inlined, load_eight_bytes, store_eight_bytes

KEY_BYTES = 32
KEY_MASKS = np.repeat(np.array([0xFF, 0], np.uint8), KEY_BYTES)
"""From `KEY_BYTES - n` on, the mask that keeps n bytes."""

# An entry is one cache line: the fragment padded with zeros, its sizes, and its ids.
_ENTRY_CELLS = 16
_SIZES = KEY_BYTES // 4
"""The count of ids times 256, plus the length in bytes. An entry not yet used has length 0."""
_IDS = _SIZES + 1
MOST_IDS = _ENTRY_CELLS - _IDS

_INDEX_BITS = 15
MEMO_CELLS = _ENTRY_CELLS << _INDEX_BITS
_MIXERS = (0x1E3779B97F4A7C15, 0x42B2AE3D27D4EB4F, 0x565667B19E3779F9, 0x27D4EB2F165667C5)
HUGE_PAGE_BYTES = 2 << 20

Key = tuple[int, int, int, int]


def new_memo() -> NDArray[np.int32]:
    """Aligned to a huge page, which NumPy asks Linux to use for any array of 4 MiB or more."""
    return aligned_zeros(4 * MEMO_CELLS, HUGE_PAGE_BYTES).view(np.int32)


def aligned_zeros(size: int, alignment: int) -> NDArray[np.uint8]:
    padded = np.zeros(size + alignment, np.uint8)
    start = -padded.ctypes.data % alignment
    return padded[start : start + size]


@inlined
def read_key(masks: Bytes, data: Bytes, begin: int, length: int) -> Key:
    mask = KEY_BYTES - length
    return (
        load_eight_bytes(data, begin) & load_eight_bytes(masks, mask),
        load_eight_bytes(data, begin + 8) & load_eight_bytes(masks, mask + 8),
        load_eight_bytes(data, begin + 16) & load_eight_bytes(masks, mask + 16),
        load_eight_bytes(data, begin + 24) & load_eight_bytes(masks, mask + 24),
    )


@inlined
def entry_of(key: Key) -> int:
    mixed = 0
    for part in range(len(key)):
        mixed ^= key[part] * _MIXERS[part]
    return (mixed >> (64 - _INDEX_BITS) & ((1 << _INDEX_BITS) - 1)) * _ENTRY_CELLS


@inlined
def holds(memo: Int32s, entry: int, key: Key, length: int) -> bool:
    difference = (memo[entry + _SIZES] & 0xFF) ^ length
    for part in range(len(key)):
        difference |= load_eight_bytes(memo, entry + 2 * part) ^ key[part]
    return difference == 0


@inlined
def recall(memo: Int32s, entry: int, ids: Int32s, count: int) -> int:
    """Append an entry's ids, and return the new count."""
    copy_cells(ids, count, memo, entry + _IDS, MOST_IDS)
    return count + (memo[entry + _SIZES] >> 8)


@inlined
def remember(
    memo: Int32s, entry: int, key: Key, length: int, ids: Int32s, first: int, end: int
) -> None:
    """Store `ids[first:end]`, if they fit."""
    if end - first <= MOST_IDS:
        _label(memo, entry, key, length, end - first)
        copy_cells(memo, entry + _IDS, ids, first, MOST_IDS)


@inlined
def _label(memo: Int32s, entry: int, key: Key, length: int, count: int) -> None:
    for part in range(len(key)):
        store_eight_bytes(memo, entry + 2 * part, key[part])
    memo[entry + _SIZES] = count << 8 | length
