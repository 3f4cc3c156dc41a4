"""The fast way: split text at its ASCII cuts, and recall the ids of fragments seen before.

A fragment is what lies between two neighbouring cuts: most often a word or a punctuation mark.
Its ids depend on its bytes alone. The text is raw, or else normalised and free of added tokens.
"""

from collections.abc import Callable

import numpy as np

from ...host.language import (
    SET_BLOCK,
    Bytes,
    ascii_set,
    bytes_in_set,
    highest_bit,
    inlined,
    is_in_set,
    lowest_bit,
    prefetch,
)
from ...models.wordpiece.characters import KIND_MASK, SPACE
from ...models.wordpiece.cuts import find_separators
from ...models.wordpiece.tables import WordPieceTables
from ..common.memo import KEY_BYTES, entry_of, is_taken, neighbour, recall, remember
from ..common.output import Output
from .tables import ByteClasses, Lookup, Scratch

STRIP_BYTES = SET_BLOCK
"""A bit of a mask for each. The last byte only shows whether a cut comes before it."""

# A record of `Scratch.fragments`.
_BEGIN, _END, _ENTRY = range(3)
_RECORD_CELLS = 3
_NO_ENTRY = -1
_BATCH_STRIPS = 8
BATCH_CELLS = _BATCH_STRIPS * STRIP_BYTES * _RECORD_CELLS


def classify_bytes(tables: WordPieceTables) -> ByteClasses:
    entries = tables.characters.entries[:0x80]
    separators = find_separators(entries, None) if tables.added.hold_spaces else tables.separators
    before = np.isin(np.arange(0x80), separators.cut_before)
    after = np.isin(np.arange(0x80), separators.cut_after)
    blank = (entries & KIND_MASK == SPACE) & before & after
    return ByteClasses(*(ascii_set(np.flatnonzero(each)) for each in (before, after, blank)))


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
                entry = entry_of(lookup.memo, data, first, length)
                prefetch(lookup.memo.entries, entry)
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
    classes = lookup.byte_classes
    before = bytes_in_set(data, begin, classes.cut_before)
    after = bytes_in_set(data, begin, classes.cut_after)
    blank = bytes_in_set(data, begin, classes.blank)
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
        if is_in_set(data[position], lookup.byte_classes.cut_before):
            return position
        if is_in_set(data[position], lookup.byte_classes.cut_after):
            return position + 1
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
    has_entry = entry != _NO_ENTRY and count + KEY_BYTES <= len(output.ids)
    if has_entry:
        recalled = recall(lookup.memo, entry, data, begin, end - begin, output.ids, count)
        if recalled == 0 and is_taken(lookup.memo, entry):
            other = neighbour(entry)
            recalled = recall(lookup.memo, other, data, begin, end - begin, output.ids, count)
            entry = entry if is_taken(lookup.memo, other) else other
        if recalled > 0:
            return count + recalled
    after = encode_new(lookup, scratch, data, begin, end, output, count)
    if has_entry and after > count:
        remember(lookup.memo, entry, data, begin, end - begin, output.ids, count, after - count)
    return after
