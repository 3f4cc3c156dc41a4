"""A table from pairs of 21-bit numbers to a third, by cuckoo hashing.

A pair lies in one of two slots, so a kernel can load both at once and has no loop to probe in.
"""

import random
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray

from ..ids import NO_ID

FIELD_BITS = 21
KEY_BITS = 2 * FIELD_BITS
KEY_MASK = (1 << KEY_BITS) - 1

_EMPTY = NO_ID << KEY_BITS | KEY_MASK
_SLOTS_PER_PAIR = 2.25  # at least; with 2 there is seldom a way to place them all
_MOST_ROUNDS = 400
_TRIES_PER_SIZE = 3

Numbers = NDArray[np.int64]


@dataclass(frozen=True)
class PairTable:
    slots: Numbers
    """2 ** (32 - shift) of them: the value, the left and the right number, from the top down."""
    multipliers: tuple[int, ...]
    """Of the left and the right number for the first slot, and then for the second."""
    shift: int

    def homes(self, left: Numbers, right: Numbers) -> list[NDArray[np.integer]]:
        a, b, c, d = map(np.uint32, self.multipliers)
        first, second = left.astype(np.uint32), right.astype(np.uint32)
        return [mixed >> self.shift for mixed in (first * a + second * b, first * c + second * d)]

    def find(self, left: Numbers, right: Numbers) -> Numbers:
        """`NO_ID` for a pair that it does not hold."""
        keys, values = left << FIELD_BITS | right, np.full(len(left), NO_ID)
        for homes in self.homes(left, right):
            slots = self.slots[homes]
            values = np.where(slots & KEY_MASK == keys, slots >> KEY_BITS, values)
        return values


def build_pair_table(
    left: Numbers, right: Numbers, values: Numbers, rng: random.Random
) -> PairTable:
    """Of a pair that is given twice, the later value counts."""
    keys, last = np.unique((left << FIELD_BITS | right)[::-1], return_index=True)
    entries = values[::-1][last] << KEY_BITS | keys
    for tries in count():
        bits = max(int(_SLOTS_PER_PAIR * len(keys)), 2).bit_length() + tries // _TRIES_PER_SIZE
        multipliers = tuple(rng.getrandbits(32) | 1 for _ in range(4))
        table = PairTable(np.full(1 << bits, _EMPTY), multipliers, 32 - bits)
        if _place(table, entries):
            break
    return table


def _place(table: PairTable, waiting: Numbers) -> bool:
    """All take a slot at once. Those that lose it, or are put out of it, try their other."""
    left_behind = np.full(len(waiting), -1)
    for _ in range(_MOST_ROUNDS):
        first, second = table.homes(waiting >> FIELD_BITS & NO_ID, waiting & NO_ID)
        wanted = np.where(first == left_behind, second, first)
        earlier = table.slots[wanted]
        table.slots[wanted] = waiting
        waiting = np.where(table.slots[wanted] == waiting, earlier, waiting)
        waiting, left_behind = waiting[waiting != _EMPTY], wanted[waiting != _EMPTY]
        if len(waiting) == 0:
            return True
    return False
