"""NFC as one table of pairs.

It gives the composite of two characters. For a character and a number from 0 to 3, which as a
character joins nothing, it gives that part of the character's decomposition.
"""

import random
from functools import cache

import numpy as np

from warppiece.reference.bpe.normalizer import compositions

from .characters import decompositions
from .pairs import PairTable, build_pair_table

MOST_PARTS = 4
MOST_GROWTH = 3
"""NFC makes no text longer than this many times its bytes."""


@cache
def build_normalizer(nfc: bool) -> PairTable:
    rows: list[tuple[int, int, int]] = []
    if nfc:
        rows += [(ord(a), ord(b), ord(both)) for (a, b), both in compositions().items()]
        for code, parts in decompositions().items():
            rows += [(code, index, part) for index, part in enumerate(parts)]
    left, right, values = np.array(rows, np.int64).reshape(-1, 3).T
    return build_pair_table(left, right, values, random.Random(0))
