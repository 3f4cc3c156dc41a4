"""The table of whole words of models/words.py, for Numba."""

from ...models.ids import NO_ID
from ...models.words import KEY_BYTES, LONG_KEY_BYTES, WordSlot
from ...structs import I32, U32
from ..language import AnyTables, device, u32
from .masks import SharedWords
from .warp import join, low_bits


@device
def _key_part(low: U32, high: U32, skew: I32, length: I32) -> U32:
    """Four bytes of a word, from `skew` bytes into `low`, padded after `length` of them."""
    return u32(join(high, low) >> 8 * skew) | ~low_bits(8 * length)


@device
def _key_at(words: SharedWords, skew: I32, length: I32) -> WordSlot:
    """Three parts of a key, with no id."""
    return WordSlot(
        _key_part(words[0], words[1], skew, length),
        _key_part(words[1], words[2], skew, length - 4),
        _key_part(words[2], words[3], skew, length - 8),
        0,
    )


@device
def _has_key(slot: WordSlot, key: WordSlot) -> bool:
    return (slot.front == key.front) & (slot.middle == key.middle) & (slot.back == key.back)


@device
def find_whole_word(tables: AnyTables, text: SharedWords, begin: I32, length: I32) -> U32:
    """Its id, or NO_ID. `text` can be read for a whole key past the word."""
    key = _key_at(text + begin // 4, begin % 4, length)
    mixed = key.front * tables.front_multiplier + key.middle * tables.middle_multiplier
    slot = tables.words[(mixed + key.back * tables.back_multiplier) >> tables.word_shift]
    return slot.id if _has_key(slot, key) & (length <= KEY_BYTES) else NO_ID


@device
def find_long_word(tables: AnyTables, text: SharedWords, begin: I32, length: I32) -> U32:
    """For a word that is too long for that. Any other looks in the first slot, which is cached."""
    words, skew = text + begin // 4, begin % 4
    head, tail = _key_at(words, skew, length), _key_at(words + 4, skew, length - 16)
    fourth = _key_part(words[3], words[4], skew, length - KEY_BYTES)
    mixed = (head.front + fourth + tail.back) * tables.long_front_multiplier
    mixed += (head.middle + tail.front) * tables.long_middle_multiplier
    mixed += (head.back + tail.middle) * tables.long_back_multiplier
    fits = (length > KEY_BYTES) & (length <= LONG_KEY_BYTES)
    halves = tables.long_words + 2 * (mixed >> tables.long_word_shift if fits else u32(0))
    front, back = halves[0], halves[1]
    same = _has_key(front, head) & (front.id == fourth) & _has_key(back, tail)
    return back.id if same & fits else NO_ID
