"""Short words that are one token, each found with a single 16-byte load.

A slot holds the word itself, so a hit is exact. The table is only a short cut: of two words that
want a slot the rarer is left out, and is found the long way.

`reference/wordpiece/table_lookup.py` is the lookup in plain integers.
"""

import random
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..structs import U32, record
from .ids import NO_ID
from .tables import Upload
from .trie import draw_multiplier

KEY_BYTES = 12
LONG_KEY_BYTES = 28
"""A second table may hold the longer words, in slots of 32 bytes."""
PADDING = b"\xff"  # never in UTF-8, so a key shows its own length

_SLOTS_PER_WORD = 4  # at least
_DRAWS = 8


@record
class WordSlot(NamedTuple):
    front: U32
    middle: U32
    back: U32
    id: U32


@dataclass(frozen=True)
class WordTable:
    slots: NDArray[np.uint32]
    """2 ** (32 - shift) rows: the padded word in little-endian parts, then its id."""
    multipliers: tuple[int, ...]
    """One for each of the first three parts, and the same again for any others."""
    shift: int

    def on_device(self, upload: Upload, prefix: str = "") -> dict[str, int]:
        names = ("words", "word_shift", "front_multiplier", "middle_multiplier", "back_multiplier")
        values = upload(self.slots), self.shift, *self.multipliers
        return {prefix + name: value for name, value in zip(names, values, strict=True)}


def build_word_table(
    pieces: Mapping[bytes, int], rng: random.Random, key_bytes: int = KEY_BYTES
) -> WordTable:
    words = [word for word in pieces if 0 < len(word) <= key_bytes and PADDING not in word]
    words.sort(key=pieces.__getitem__)
    padded = b"".join(word.ljust(key_bytes, PADDING) for word in words)
    keys = np.frombuffer(padded, "<u4").reshape(-1, key_bytes // 4)
    ids = np.array([pieces[word] for word in words], np.int64)
    shift = 32 - max(_SLOTS_PER_WORD * len(words), 2).bit_length()

    def homes(multipliers: tuple[int, ...]) -> NDArray[np.uint32]:
        mixed: NDArray[np.uint32] = keys @ np.resize(np.array(multipliers, np.uint32), len(keys.T))
        return mixed >> np.uint32(shift)

    def coverage(multipliers: tuple[int, ...]) -> float:
        """The share of running text that would hit, by Zipf's law, unscaled."""
        shares = np.zeros(1 << (32 - shift), np.float32)
        shares[homes(multipliers)[::-1]] = 1 / np.arange(len(words), 0, -1)  # the last write stays
        return float(shares.sum())

    draws = [tuple(draw_multiplier(rng) for _ in range(KEY_BYTES // 4)) for _ in range(_DRAWS)]
    multipliers = max(draws, key=coverage)
    places, kept = np.unique(homes(multipliers), return_index=True)
    slots = np.empty((1 << (32 - shift), key_bytes // 4 + 1), np.uint32)
    slots[:] = (*np.frombuffer(PADDING * key_bytes, np.uint32), NO_ID)
    slots[places] = np.column_stack((keys[kept], ids[kept]))
    return WordTable(slots, multipliers, shift)
