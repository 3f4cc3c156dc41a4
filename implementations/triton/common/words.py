"""The table of whole words of models/words.py."""

from typing import NamedTuple

import triton
import triton.language as tl

from ...models import words
from .memory import array_at, load, load_entry
from .warp import funnel_right, low_bits

KEY_BYTES = tl.constexpr(words.KEY_BYTES)


class WholeWord(NamedTuple):
    found: tl.tensor
    id: tl.tensor
    length: tl.tensor


@triton.jit
def find_whole_word(
    tables: tl.tuple, text: tl.tensor, begin: tl.tensor, length: tl.tensor
) -> WholeWord:
    """`text` is in the program's memory, aligned, and can be read for a whole key past the word."""
    aligned = array_at(text, 0, tl.uint32) + (begin >> 2)
    fours = [load(aligned + i) for i in (0, 1, 2, 3)]
    key = [
        funnel_right(fours[i], fours[i + 1], 8 * begin) | ~low_bits(8 * length - 32 * i)
        for i in (0, 1, 2)
    ]
    mixed = (
        key[0] * tables.front_multiplier
        + key[1] * tables.middle_multiplier
        + key[2] * tables.back_multiplier
    )
    slot = load_entry(tables.words, mixed >> tables.word_shift)
    same = (slot[0] ^ key[0] | slot[1] ^ key[1] | slot[2] ^ key[2]) == 0
    return WholeWord(same & (length <= KEY_BYTES), slot[3].to(tl.int32), length)
