"""The table of whole words of models/words.py, for Numba."""

from ...models.ids import NO_ID
from ...models.words import KEY_BYTES
from ...structs import I32, U32
from ..language import AnyTables, device, u32
from .masks import SharedWords
from .warp import join, low_bits


@device
def _key_part(low: U32, high: U32, skew: I32, length: I32) -> U32:
    """Four bytes of a word, from `skew` bytes into `low`, padded after `length` of them."""
    return u32(join(high, low) >> 8 * skew) | ~low_bits(8 * length)


@device
def find_whole_word(tables: AnyTables, text: SharedWords, begin: I32, length: I32) -> U32:
    """Its id, or NO_ID. `text` can be read for a whole key past the word."""
    words = text + begin // 4
    front = _key_part(words[0], words[1], begin % 4, length)
    middle = _key_part(words[1], words[2], begin % 4, length - 4)
    back = _key_part(words[2], words[3], begin % 4, length - 8)
    mixed = front * tables.front_multiplier + middle * tables.middle_multiplier
    slot = tables.words[(mixed + back * tables.back_multiplier) >> tables.word_shift]
    same = (slot.front == front) & (slot.middle == middle) & (slot.back == back)
    return slot.id if same & (length <= KEY_BYTES) else NO_ID
