"""The table of whole words of models/words.py."""

from typing import NamedTuple

import triton
import triton.language as tl

from ...models import words
from .memory import array_at, load, load_entry
from .warp import funnel_right, low_bits

KEY_BYTES = tl.constexpr(words.KEY_BYTES)
LONG_KEY_BYTES = tl.constexpr(words.LONG_KEY_BYTES)


class WholeWord(NamedTuple):
    found: tl.tensor
    id: tl.tensor
    length: tl.tensor


@triton.jit
def _key_of(text: tl.tensor, begin: tl.tensor, length: tl.tensor, size: tl.constexpr) -> tl.tuple:
    """`text` is in the program's memory, aligned, and can be read for a whole key past the word."""
    aligned = array_at(text, 0, tl.uint32) + (begin >> 2)
    key, low = (), load(aligned)
    for i in tl.static_range(size // 4):
        high = load(aligned + i + 1)
        part = funnel_right(low, high, 8 * begin) | ~low_bits(8 * length - 32 * i)
        key += (part,)  # type: ignore[assignment]
        low = high
    return key


@triton.jit
def find_whole_word(
    tables: tl.tuple, text: tl.tensor, begin: tl.tensor, length: tl.tensor
) -> WholeWord:
    key = _key_of(text, begin, length, KEY_BYTES)
    mixed = (
        key[0] * tables.front_multiplier
        + key[1] * tables.middle_multiplier
        + key[2] * tables.back_multiplier
    )
    slot = load_entry(tables.words, mixed >> tables.word_shift)
    same = (slot[0] ^ key[0] | slot[1] ^ key[1] | slot[2] ^ key[2]) == 0
    return WholeWord(same & (length <= KEY_BYTES), slot[3].to(tl.int32), length)


@triton.jit
def find_long_word(
    tables: tl.tuple, text: tl.tensor, begin: tl.tensor, length: tl.tensor
) -> WholeWord:
    """For one that is too long for that. Any other looks in the first slot, which stays cached."""
    key = _key_of(text, begin, length, LONG_KEY_BYTES)
    mixed = (
        (key[0] + key[3] + key[6]) * tables.long_front_multiplier
        + (key[1] + key[4]) * tables.long_middle_multiplier
        + (key[2] + key[5]) * tables.long_back_multiplier
    )
    fits = (length > KEY_BYTES) & (length <= LONG_KEY_BYTES)
    first = 2 * tl.where(fits, mixed >> tables.long_word_shift, 0)
    front, back = load_entry(tables.long_words, first), load_entry(tables.long_words, first + 1)
    differences = front[0] ^ key[0] | front[1] ^ key[1] | front[2] ^ key[2] | front[3] ^ key[3]
    differences |= back[0] ^ key[4] | back[1] ^ key[5] | back[2] ^ key[6]
    return WholeWord(fits & (differences == 0), back[3].to(tl.int32), length)
