"""A memo from the bytes of a word to its ids, which all threads share. The later word wins.

It is exact, since an entry holds all of its word, and a stamp that every write changes. A reader
trusts what it copied only if the stamp was the same before and after. No thread ever waits: an
entry that is being written is a miss to a reader, and another writer passes it by.

No function here branches on a length: each reads `KEY_BYTES` of the text or copies as many ids,
and its caller must have room for that.
"""

from typing import NamedTuple

import numpy as np

from ...host.language import (
    COMPARED_BYTES,
    Bytes,
    Int32s,
    copy_cells,
    differing_bytes,
    inlined,
    load_eight_bytes,
    load_shared,
    replace_shared,
    store_eight_bytes,
    store_shared,
)
from .trie import LOW_32_BITS

KEY_BYTES = COMPARED_BYTES

# An entry is one cache line: the text from the word's start on, its ids, and the stamp.
_IDS, _STAMP, _ENTRY_CELLS = KEY_BYTES // 4, 14, 16
_MOST_IDS = _STAMP - _IDS
_ANNEX_SCALE = KEY_BYTES // _ENTRY_CELLS
_ENTRIES = 1 << 16
_HUGE_PAGE_BYTES = 2 << 20

# A stamp is the number of writes, the count of ids and the word's length, from the top down.
_COUNT_SHIFT, _WRITES_SHIFT, _FIELD = 8, 16, 0xFF
_BUSY = _FIELD
"""In place of a length."""

_FRONT_MIXER, _BACK_MIXER = 0x1E3779B97F4A7C15, 0x42B2AE3D27D4EB4F


class Memo(NamedTuple):
    entries: Int32s
    annexes: Int32s
    """Room for the ids that an entry cannot hold."""


def new_memo() -> Memo:
    """Aligned to a huge page, which NumPy asks Linux to use for any array of 4 MiB or more."""
    cells = _ENTRIES * _ENTRY_CELLS
    padded = np.zeros(4 * cells * (1 + _ANNEX_SCALE) + _HUGE_PAGE_BYTES, np.uint8)
    memory = padded[-padded.ctypes.data % _HUGE_PAGE_BYTES :].view(np.int32)
    return Memo(memory[:cells], memory[cells : cells * (1 + _ANNEX_SCALE)])


@inlined
def entry_of(memo: Memo, data: Bytes, begin: int, length: int) -> int:
    """By the word's length and its first and last eight bytes."""
    size = min(length, 8)
    front = load_eight_bytes(data, begin) << 64 - 8 * size >> 64 - 8 * size
    back = load_eight_bytes(data, begin + length - size) << 64 - 8 * size
    mixed = (front + length) * _FRONT_MIXER ^ back * _BACK_MIXER
    return (mixed >> 32 & LOW_32_BITS) * len(memo.entries) >> 32 & -_ENTRY_CELLS


@inlined
def neighbour(entry: int) -> int:
    """A second place for a word whose own entry is taken."""
    return entry ^ _ENTRY_CELLS


@inlined
def is_taken(memo: Memo, entry: int) -> bool:
    return load_shared(memo.entries, entry + _STAMP) != 0


@inlined
def recall(
    memo: Memo, entry: int, data: Bytes, begin: int, length: int, ids: Int32s, first: int
) -> int:
    """Copies the word's ids to `ids[first:]`. Returns their count, which is 0 for a miss."""
    stamp = load_shared(memo.entries, entry + _STAMP)
    count = stamp >> _COUNT_SHIFT & _FIELD
    wrong = differing_bytes(memo.entries, entry, data, begin) & (1 << length) - 1
    wrong |= stamp & _FIELD ^ length
    copy_cells(ids, first, memo.entries, entry + _IDS, _ENTRY_CELLS - _IDS)
    if count > _MOST_IDS and wrong == 0:
        copy_cells(ids, first, memo.annexes, _ANNEX_SCALE * entry, KEY_BYTES)
    wrong |= load_shared(memo.entries, entry + _STAMP) ^ stamp
    return count * (wrong == 0)


@inlined
def remember(
    memo: Memo,
    entry: int,
    data: Bytes,
    begin: int,
    length: int,
    ids: Int32s,
    first: int,
    count: int,
) -> None:
    """There must be no more ids than bytes."""
    entries = memo.entries
    old = load_shared(entries, entry + _STAMP)
    if old & _FIELD != _BUSY and replace_shared(entries, entry + _STAMP, old, old | _BUSY):
        for byte in range(0, KEY_BYTES, 8):
            store_eight_bytes(entries, entry + byte // 4, load_eight_bytes(data, begin + byte))
        copy_cells(entries, entry + _IDS, ids, first, _MOST_IDS)
        if count > _MOST_IDS:
            copy_cells(memo.annexes, _ANNEX_SCALE * entry, ids, first, KEY_BYTES)
        writes = (old >> _WRITES_SHIFT) + 1
        stamp = writes << _WRITES_SHIFT | count << _COUNT_SHIFT | length
        store_shared(entries, entry + _STAMP, stamp)
