"""The fast way: split text at its ASCII cuts, and recall the ids of fragments seen before.

A fragment is what lies between two neighbouring cuts: most often a word or a punctuation mark.
Its ids depend on its bytes alone. The text is raw, or else normalised and free of added tokens.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ...host.language import Bytes, highest_bit, inlined, lowest_bit, prefetch
from ...models.wordpiece.characters import KIND_MASK, SPACE
from ...models.wordpiece.cuts import find_separators
from ...models.wordpiece.tables import WordPieceTables
from ..common.memo import KEY_BYTES, MOST_IDS, entry_of, holds, read_key, recall, remember
from ..common.output import Output
from .tables import Lookup, Scratch

STRIP_BYTES = 64
"""A bit of a mask for each. The last byte only shows whether a cut comes before it."""

# Flags of `Lookup.byte_classes`. They lie a group apart, so that one sum of shifted classes holds
# all three masks of a group of bytes.
_GROUP_BYTES = 16
_GROUP_MASK = 2**_GROUP_BYTES - 1
_CUT_BEFORE = 1
_CUT_AFTER = 1 << _GROUP_BYTES
_BLANK = 1 << 2 * _GROUP_BYTES
"""A fragment of its own, with no tokens."""

# A record of `Scratch.fragments`.
_BEGIN, _END, _ENTRY = range(3)
_RECORD_CELLS = 3
_NO_ENTRY = -1
_BATCH_STRIPS = 8
BATCH_CELLS = _BATCH_STRIPS * STRIP_BYTES * _RECORD_CELLS


def classify_bytes(tables: WordPieceTables) -> NDArray[np.int64]:
    """`Lookup.byte_classes`."""
    entries = tables.characters.entries[:0x80]
    separators = find_separators(entries, None) if tables.added.hold_spaces else tables.separators
    before = np.isin(np.arange(0x80), separators.cut_before)
    after = np.isin(np.arange(0x80), separators.cut_after)
    blank = (entries & KIND_MASK == SPACE) & before & after
    classes = np.zeros(256, np.int64)
    classes[:0x80] = before * _CUT_BEFORE | after * _CUT_AFTER | blank * _BLANK
    return classes


@inlined
def encode_fragments(
    encode_new: Callable[..., int],
    lookup: Lookup,
    scratch: Scratch,
    data: Bytes,
    begin: int,
    end: int,
    output: Output,
    count: int,
) -> int:
    """`encode_new`, which is left only what the memo does not hold."""
    while begin < end:
        listed, begin = _list_batch(lookup, scratch, data, begin, end)
        for record in range(0, listed, _RECORD_CELLS):
            count = _encode_listed(encode_new, lookup, scratch, data, record, output, count)
            if count < 0:
                return count
    return count


@inlined
def _list_batch(
    lookup: Lookup, scratch: Scratch, data: Bytes, begin: int, end: int
) -> tuple[int, int]:
    """List the fragments of a few strips. Returns the end of the list, and the next cut."""
    listed = 0
    for _ in range(_BATCH_STRIPS):
        if begin == end:
            break
        if begin + STRIP_BYTES + KEY_BYTES > len(data):  # a key would be read past the end
            return _append(scratch, listed, begin, end, _NO_ENTRY), end
        firsts, lasts, size = _split_strip(lookup, data, begin, end)
        if size == 0:
            size = _fragment_end(lookup, data, begin + STRIP_BYTES - 1, end) - begin
            listed = _append(scratch, listed, begin, begin + size, _NO_ENTRY)
        while lasts:
            first, last = begin + lowest_bit(firsts), begin + lowest_bit(lasts)
            length, entry = last + 1 - first, _NO_ENTRY
            if length <= KEY_BYTES:
                entry = entry_of(read_key(lookup.key_masks, data, first, length))
                prefetch(scratch.memo, entry)
            listed = _append(scratch, listed, first, last + 1, entry)
            firsts &= firsts - 1
            lasts &= lasts - 1
        begin += size
    return listed, begin


@inlined
def _append(scratch: Scratch, record: int, begin: int, end: int, entry: int) -> int:
    scratch.fragments[record + _BEGIN] = begin
    scratch.fragments[record + _END] = end
    scratch.fragments[record + _ENTRY] = entry
    return record + _RECORD_CELLS


@inlined
def _split_strip(lookup: Lookup, data: Bytes, begin: int, end: int) -> tuple[int, int, int]:
    """Masks of the first and the last bytes of whole fragments, and how many bytes they cover."""
    before = after = blank = 0
    for group in range(0, STRIP_BYTES, _GROUP_BYTES):
        flags = 0
        for index in range(_GROUP_BYTES):
            flags |= lookup.byte_classes[data[begin + group + index]] << index
        before |= (flags & _GROUP_MASK) << group
        after |= (flags >> _GROUP_BYTES & _GROUP_MASK) << group
        blank |= (flags >> 2 * _GROUP_BYTES & _GROUP_MASK) << group
    size = min(end - begin, STRIP_BYTES - 1)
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
def _encode_listed(
    encode_new: Callable[..., int],
    lookup: Lookup,
    scratch: Scratch,
    data: Bytes,
    record: int,
    output: Output,
    count: int,
) -> int:
    begin, end = scratch.fragments[record + _BEGIN], scratch.fragments[record + _END]
    entry = scratch.fragments[record + _ENTRY]
    if entry == _NO_ENTRY or count + MOST_IDS > len(output.ids):
        return encode_new(lookup, scratch, data, begin, end, output, count)
    key = read_key(lookup.key_masks, data, begin, end - begin)
    if holds(scratch.memo, entry, key, end - begin):
        return recall(scratch.memo, entry, output.ids, count)
    after = encode_new(lookup, scratch, data, begin, end, output, count)
    if after >= 0:
        remember(scratch.memo, entry, key, end - begin, output.ids, count, after)
    return after
