"""The perfect hash, with the kernel's functions run as plain Python."""

import random
from itertools import product

import numpy as np
import pytest

from warppiece.implementations.cpu.bpe.ranks import build_ranks, find_slot, key_of, rank_in_slot
from warppiece.implementations.cpu.bpe.tables import Ranks
from warppiece.implementations.models.bpe.pairs import build_pair_table
from warppiece.implementations.models.ids import MAX_ID, NO_ID


@pytest.mark.parametrize("count", [*range(12), 100, 1500])
def test_each_pair_has_its_rank_and_no_other_has_one(count):
    rng = random.Random(count)
    pairs = list(product([*range(39), MAX_ID], repeat=2))
    wanted = {pair: rank for rank, pair in enumerate(rng.sample(pairs, count))}
    left, right = np.array(list(wanted), np.int64).reshape(-1, 2).T
    built = build_ranks(build_pair_table(left, right, np.arange(count), rng))
    ranks = Ranks(built.groups.tolist(), built.slots.tolist())
    for pair in pairs:
        key = key_of(*pair)
        assert rank_in_slot(ranks, find_slot(ranks, key), key) == wanted.get(pair, NO_ID)
