"""The fast way: split text at its ASCII cuts, and recall the ids of fragments seen before.

A fragment is what lies between two neighbouring cuts: most often a word or a punctuation mark.
Its ids depend on its bytes alone, so a memo that compares all of those bytes is exact.
"""

import numpy as np
from numpy.typing import NDArray

from warppiece.implementations.cpu.kernel.arguments import (
    INVALID,
    Lookup,
    Output,
    Scratch,
    wants_spans,
)
from warppiece.implementations.cpu.kernel.machine import (
    Bytes,
    Int32s,
    copy_cells,
    highest_bit,
    inlined,
    load_eight_bytes,
    lowest_bit,
    store_eight_bytes,
)
from warppiece.implementations.cpu.kernel.words import STARTS_RAW_PATTERN, encode_words
from warppiece.implementations.tables import Tables
from warppiece.implementations.tables.characters import (
    BYTE_ADDED,
    CUT_AFTER,
    CUT_BEFORE,
    KIND_MASK,
    SPACE,
)

WINDOW_BYTES = 64
"""A bit of a mask for each. The last byte only shows whether a cut comes before it."""
KEY_BYTES = 32

# Flags of `Lookup.byte_classes`. They lie a group apart, so that one sum of shifted classes holds
# all three masks of a group of bytes.
_GROUP_BYTES = 16
_GROUP_MASK = 2**_GROUP_BYTES - 1
_CUT_BEFORE = 1
_CUT_AFTER = 1 << _GROUP_BYTES
_BLANK = 1 << 2 * _GROUP_BYTES
"""A fragment of its own, with no tokens."""

# An entry of the memo is one cache line: the fragment padded with zeros, its sizes, and its ids.
_MEMO_BITS = 15
_ENTRY_CELLS = 16
_SIZES = KEY_BYTES // 4
"""The count of ids times 256, plus the length in bytes. An entry not yet used has length 0."""
_IDS = _SIZES + 1
_MOST_IDS = _ENTRY_CELLS - _IDS
_MIXERS = (0x1E3779B97F4A7C15, 0x42B2AE3D27D4EB4F, 0x565667B19E3779F9, 0x27D4EB2F165667C5)

Key = tuple[int, int, int, int]

KEY_MASKS = np.repeat(np.array([0xFF, 0], np.uint8), KEY_BYTES)
"""From `KEY_BYTES - n` on, the mask that keeps n bytes."""


def classify_bytes(tables: Tables) -> NDArray[np.int64]:
    """`Lookup.byte_classes`."""
    entries = np.zeros(256, np.uint32)
    entries[:0x80] = tables.characters.entries[:0x80]
    before, after = entries & CUT_BEFORE != 0, entries & CUT_AFTER != 0
    starts_pattern = tables.byte_classes & BYTE_ADDED != 0
    classes = np.zeros(256, np.int64)
    classes[before] |= _CUT_BEFORE
    classes[after] |= _CUT_AFTER
    classes[(entries & KIND_MASK == SPACE) & before & after & ~starts_pattern] |= _BLANK
    classes[starts_pattern] |= STARTS_RAW_PATTERN
    return classes


def new_memo() -> NDArray[np.int32]:
    size = _ENTRY_CELLS << _MEMO_BITS
    padded = np.zeros(size + _ENTRY_CELLS, np.int32)
    aligned = -padded.ctypes.data // padded.itemsize % _ENTRY_CELLS
    return padded[aligned : aligned + size]


@inlined
def encode_fragments(
    lookup: Lookup, scratch: Scratch, data: Bytes, begin: int, end: int, output: Output, count: int
) -> int:
    """`encode_words`, but faster."""
    while begin < end and count != INVALID:
        if wants_spans(output) or not _has_margins(data, begin, output, count):
            return encode_words(lookup, scratch, data, begin, end, output, count)
        firsts, lasts, size = _split_window(lookup, data, begin, end)
        if size == 0:
            size = _fragment_end(lookup, data, begin + WINDOW_BYTES - 1, end) - begin
            count = encode_words(lookup, scratch, data, begin, begin + size, output, count)
        while lasts and count != INVALID:
            first, last = begin + lowest_bit(firsts), begin + lowest_bit(lasts)
            count = _encode_fragment(lookup, scratch, data, first, last + 1, output, count)
            firsts &= firsts - 1
            lasts &= lasts - 1
        begin += size
    return count


@inlined
def _has_margins(data: Bytes, begin: int, output: Output, count: int) -> bool:
    """Whether whole keys can be read, and whole entries written, anywhere in a window."""
    can_read = begin + WINDOW_BYTES + KEY_BYTES <= len(data)
    return can_read and count + WINDOW_BYTES + _MOST_IDS <= len(output.ids)


@inlined
def _split_window(lookup: Lookup, data: Bytes, begin: int, end: int) -> tuple[int, int, int]:
    """Masks of the first and the last bytes of whole fragments, and how many bytes they cover."""
    before = after = blank = 0
    for group in range(0, WINDOW_BYTES, _GROUP_BYTES):
        flags = 0
        for index in range(_GROUP_BYTES):
            flags |= lookup.byte_classes[data[begin + group + index]] << index
        before |= (flags & _GROUP_MASK) << group
        after |= (flags >> _GROUP_BYTES & _GROUP_MASK) << group
        blank |= (flags >> 2 * _GROUP_BYTES & _GROUP_MASK) << group
    size = min(end - begin, WINDOW_BYTES - 1)
    lasts = before >> 1 | after
    if begin + size == end:
        lasts |= 1 << (size - 1)
    inside = ~(-1 << size)
    lasts &= inside
    firsts = (lasts << 1 | 1) & inside
    return firsts & ~blank, lasts & ~blank, highest_bit(lasts) + 1


@inlined
def _fragment_end(lookup: Lookup, data: Bytes, start: int, end: int) -> int:
    for position in range(start, end):
        flags = lookup.byte_classes[data[position]]
        if flags & (_CUT_BEFORE | _CUT_AFTER):
            return position if flags & _CUT_BEFORE else position + 1
    return end


@inlined
def _encode_fragment(
    lookup: Lookup, scratch: Scratch, data: Bytes, begin: int, end: int, output: Output, count: int
) -> int:
    memo, length = scratch.memo, end - begin
    if length > KEY_BYTES:
        return encode_words(lookup, scratch, data, begin, end, output, count)
    key = _read_key(lookup, data, begin, length)
    entry = _entry_of(key)
    if _holds(memo, entry, key, length):
        copy_cells(output.ids, count, memo, entry + _IDS, _MOST_IDS)
        return count + (memo[entry + _SIZES] >> 8)

    after = encode_words(lookup, scratch, data, begin, end, output, count)
    if after != INVALID and after - count <= _MOST_IDS:
        for part in range(len(key)):
            store_eight_bytes(memo, entry + 2 * part, key[part])
        memo[entry + _SIZES] = (after - count) << 8 | length
        copy_cells(memo, entry + _IDS, output.ids, count, _MOST_IDS)
    return after


@inlined
def _read_key(lookup: Lookup, data: Bytes, begin: int, length: int) -> Key:
    masks, mask = lookup.key_masks, KEY_BYTES - length
    return (
        load_eight_bytes(data, begin) & load_eight_bytes(masks, mask),
        load_eight_bytes(data, begin + 8) & load_eight_bytes(masks, mask + 8),
        load_eight_bytes(data, begin + 16) & load_eight_bytes(masks, mask + 16),
        load_eight_bytes(data, begin + 24) & load_eight_bytes(masks, mask + 24),
    )


@inlined
def _entry_of(key: Key) -> int:
    mixed = 0
    for part in range(len(key)):
        mixed ^= key[part] * _MIXERS[part]
    return (mixed >> (64 - _MEMO_BITS) & (2**_MEMO_BITS - 1)) * _ENTRY_CELLS


@inlined
def _holds(memo: Int32s, entry: int, key: Key, length: int) -> bool:
    difference = (memo[entry + _SIZES] & 0xFF) ^ length
    for part in range(len(key)):
        difference |= load_eight_bytes(memo, entry + 2 * part) ^ key[part]
    return difference == 0
