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
    """(2 ** (32 - shift), 4): the padded word in three little-endian parts, then its id."""
    multipliers: tuple[int, ...]
    shift: int

    def on_device(self, upload: Upload) -> dict[str, int]:
        names = ("front_multiplier", "middle_multiplier", "back_multiplier")
        multipliers = dict(zip(names, self.multipliers, strict=True))
        return {"words": upload(self.slots), "word_shift": self.shift, **multipliers}


def build_word_table(pieces: Mapping[bytes, int], rng: random.Random) -> WordTable:
    words = [word for word in pieces if 0 < len(word) <= KEY_BYTES and PADDING not in word]
    words.sort(key=pieces.__getitem__)
    padded = b"".join(word.ljust(KEY_BYTES, PADDING) for word in words)
    keys = np.frombuffer(padded, "<u4").reshape(-1, KEY_BYTES // 4)
    ids = np.array([pieces[word] for word in words], np.int64)
    shift = 32 - max(_SLOTS_PER_WORD * len(words), 2).bit_length()

    def homes(multipliers: tuple[int, ...]) -> NDArray[np.uint32]:
        mixed: NDArray[np.uint32] = keys @ np.array(multipliers, np.uint32)  # it wraps
        return mixed >> np.uint32(shift)

    def coverage(multipliers: tuple[int, ...]) -> float:
        """The share of running text that would hit, by Zipf's law, unscaled."""
        shares = np.zeros(1 << (32 - shift), np.float32)
        shares[homes(multipliers)[::-1]] = 1 / np.arange(len(words), 0, -1)  # the last write stays
        return float(shares.sum())

    draws = [tuple(draw_multiplier(rng) for _ in range(keys.shape[1])) for _ in range(_DRAWS)]
    multipliers = max(draws, key=coverage)
    places, kept = np.unique(homes(multipliers), return_index=True)
    slots = np.empty((1 << (32 - shift), 4), np.uint32)
    slots[:] = (*np.frombuffer(PADDING * KEY_BYTES, np.uint32), NO_ID)
    slots[places] = np.column_stack((keys[kept], ids[kept]))
    return WordTable(slots, multipliers, shift)
