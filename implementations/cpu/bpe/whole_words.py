"""Words that are one token, which need no merging."""

import numpy as np

from ...host.language import Bytes, inlined, load_eight_bytes
from ...models.ids import NO_ID
from ...models.trie import Root
from ...models.words import KEY_BYTES
from ..common.trie import LOW_32_BITS, NO_EDGE, follow_edge, id_at
from .split import SPACE
from .tables import Lookup

NO_SLOT = -1

_WORD_ROOT = Root.WORD.value
_SLOT_CELLS = 4
_BYTES_READ = 16

KEY_MASKS = np.repeat(np.array([0xFF, 0], np.uint8), _BYTES_READ)
"""From `_BYTES_READ - n` on, the mask that keeps n bytes."""


@inlined
def slot_of(lookup: Lookup, data: Bytes, begin: int, end: int) -> int:
    """In the table of models/words.py, which is only a short cut."""
    if end - begin > KEY_BYTES or begin + _BYTES_READ > len(data):
        return NO_SLOT
    front, back = _read_key(lookup, data, begin, end)
    multipliers = lookup.word_multipliers
    mixed = front * multipliers[0] + (front >> 32) * multipliers[1] + back * multipliers[2]
    return ((mixed & LOW_32_BITS) >> lookup.word_shift) * _SLOT_CELLS


@inlined
def token_in_slot(lookup: Lookup, slot: int, data: Bytes, begin: int, end: int) -> int:
    """`NO_ID` if it holds another word."""
    front, back = _read_key(lookup, data, begin, end)
    difference = front ^ load_eight_bytes(lookup.words, slot) | back ^ lookup.words[slot + 2]
    return NO_ID if difference else lookup.words[slot + 3]


@inlined
def unreachable_token(lookup: Lookup, data: Bytes, begin: int, end: int, is_prefixed: bool) -> int:
    """The token that the word is though merging would not lead there, or `NO_ID`."""
    node = _WORD_ROOT
    for position in range(begin - is_prefixed, end):
        node = follow_edge(lookup, node, data[position] if position >= begin else SPACE)
        if node == NO_EDGE:
            return NO_ID
    return id_at(lookup, node)


@inlined
def _read_key(lookup: Lookup, data: Bytes, begin: int, end: int) -> tuple[int, int]:
    """Eight bytes and four. The table's padding has every bit set."""
    mask = _BYTES_READ - (end - begin)
    front = load_eight_bytes(data, begin) | ~load_eight_bytes(lookup.key_masks, mask)
    back = load_eight_bytes(data, begin + 8) | ~load_eight_bytes(lookup.key_masks, mask + 8)
    return front, back & LOW_32_BITS
