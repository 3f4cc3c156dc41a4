"""The longest piece at a place in a word, from the trie or from a cuDF hash file."""

import numpy as np

from warppiece.reference.cudf.hash_file import ID_BITS, KEY_BITS, KEY_MULTIPLIER, PRIME

from ...host.language import Int32s, inlined
from ...models.ids import NO_ID
from ...models.trie import Root
from ..common.trie import NO_EDGE, follow_edge, id_at, is_leaf
from .tables import Lookup

_WORD_ROOT = Root.WORD.value
_CONTINUATION_ROOT = Root.CONTINUATION.value

_KEY_MASK = 2**KEY_BITS - 1
_ID_MASK = 2**ID_BITS - 1
_KEY_INVERSE = pow(KEY_MULTIPLIER, -1, 2**KEY_BITS)


@inlined
def longest_piece(lookup: Lookup, letters: Int32s, start: int, length: int) -> tuple[int, int]:
    """The id and the end of the longest piece at `letters[start:length]`, or `NO_ID`."""
    if len(lookup.bins) > 0:
        return _longest_in_hash_file(lookup, letters, start, length)
    node = _CONTINUATION_ROOT if start else _WORD_ROOT
    token, end = NO_ID, start
    for index in range(start, length):
        node = follow_edge(lookup, node, letters[index])
        if node == NO_EDGE:
            break
        if id_at(lookup, node) != NO_ID:
            token, end = id_at(lookup, node), index + 1
        if is_leaf(lookup, node):
            break
    return token, end


@inlined
def _longest_in_hash_file(
    lookup: Lookup, letters: Int32s, start: int, length: int
) -> tuple[int, int]:
    """Hash all that is left of the word, then take letters off the key until it is found."""
    key = lookup.continuation_key if start else 0
    for index in range(start, length):
        key = ((key * KEY_MULTIPLIER & _KEY_MASK) + letters[index]) & _KEY_MASK
    for end in range(length, start, -1):
        token = _find_key(lookup, key)
        if token != NO_ID:
            return token, end
        key = (key - letters[end - 1]) * _KEY_INVERSE & _KEY_MASK
    return NO_ID, start


@inlined
def _find_key(lookup: Lookup, key: int) -> int:
    """`HashFile.get`."""
    index = _universal_hash(key, lookup.outer_a, lookup.outer_b, len(lookup.bins) // 2)
    coefficient, offset = lookup.bins[2 * index], lookup.bins[2 * index + 1]
    a, b, size = coefficient >> 16 & _KEY_MASK, coefficient >> 9 & 127, coefficient & 255
    if size == 0:
        return NO_ID
    slot = lookup.slots[offset + _universal_hash(key, a, b, size)]
    return slot & _ID_MASK if slot >> ID_BITS & _KEY_MASK == key else NO_ID


@inlined
def _universal_hash(key: int, a: int, b: int, size: int) -> int:
    wrapped = np.uint64(a) * np.uint64(key) + np.uint64(b)
    return np.int64(wrapped % np.uint64(PRIME) % np.uint64(size))  # type: ignore[return-value]
