"""The merges as tables of ids, and which tokens they lead to."""

import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from warppiece.reference.bpe.alphabet import ALPHABET
from warppiece.reference.bpe.vocabulary import BpeVocabulary

from ..cuts import code_points
from ..ids import MAX_ID, NO_ID, RARE_ID
from .pairs import FIELD_BITS, Numbers, PairTable, build_pair_table

_PLACE_BITS = 32


@dataclass(frozen=True)
class Merges:
    byte_ids: NDArray[np.uint32]
    """`RARE_ID` for a byte that has no token."""
    ranks: PairTable
    """Of pairs of ids."""
    byte_ranks: NDArray[np.uint32]
    """The same for the 65,536 pairs of bytes, at left + 256 * right. `NO_ID` is no rank."""
    merged_ids: NDArray[np.uint32]
    """What each rank makes. It is empty if ids can serve as ranks, which saves kernels a load."""

    def make_one_token(self, words: Sequence[bytes]) -> NDArray[np.bool_]:
        """Merges all the words side by side, a join in each at a time."""
        if not words:
            return np.zeros(0, np.bool_)
        lengths = np.fromiter(map(len, words), np.int64, len(words))
        ids = self.byte_ids[np.frombuffer(b"".join(words), np.uint8)].astype(np.int64)
        is_complete = np.logical_and.reduceat(ids != RARE_ID, np.cumsum(lengths) - lengths)
        made, unfinished = np.zeros(len(words), np.bool_), np.arange(len(words))
        ranks = self.ranks.find(ids, np.roll(ids, -1))
        while len(unfinished):
            made[unfinished[lengths == 1]] = True
            ends = np.cumsum(lengths)
            ranks[ends - 1] = NO_ID
            best = np.minimum.reduceat(ranks << _PLACE_BITS | np.arange(len(ids)), ends - lengths)
            goes_on = best >> _PLACE_BITS != NO_ID
            rank, place = np.divmod(best[goes_on], 1 << _PLACE_BITS)
            ids[place] = self.merged_ids[rank] if len(self.merged_ids) else rank
            ranks[place - 1] = self.ranks.find(ids[place - 1], ids[place])
            ranks[place] = self.ranks.find(ids[place], ids[(place + 2) % len(ids)])
            kept = np.repeat(goes_on, lengths)
            kept[place + 1] = False
            ids, ranks = ids[kept], ranks[kept]
            lengths, unfinished = lengths[goes_on] - 1, unfinished[goes_on]
        return made & is_complete


def build_merges(vocabulary: BpeVocabulary, rng: random.Random) -> Merges:
    left, right, made = _list_merges(vocabulary)
    are_ranks = vocabulary.merges is None or bool((np.diff(made) > 0).all())
    if not are_ranks and len(made) > MAX_ID:
        raise ValueError(f"there are {len(made):,} merges, but at most {MAX_ID:,} are supported")
    ranks = build_pair_table(left, right, made if are_ranks else np.arange(len(made)), rng)
    byte_ids: Numbers = np.array([vocabulary.pieces.get(char, RARE_ID) for char in ALPHABET])
    byte_ranks = ranks.find(np.tile(byte_ids, len(byte_ids)), np.repeat(byte_ids, len(byte_ids)))
    merged_ids = np.array([] if are_ranks else made, np.uint32)
    return Merges(byte_ids.astype(np.uint32), ranks, byte_ranks.astype(np.uint32), merged_ids)


def _list_merges(vocabulary: BpeVocabulary) -> Iterable[Numbers]:
    """The ids of the left parts, of the right parts and of the results."""
    ids = vocabulary.pieces
    if vocabulary.merges is None:
        return _all_splits(ids)
    triples = ((ids[left], ids[right], ids[left + right]) for left, right in vocabulary.merges)
    return np.fromiter(chain.from_iterable(triples), np.int64).reshape(-1, 3).T


def _all_splits(pieces: Mapping[str, int]) -> Iterable[Numbers]:
    """Every way to make a piece of two others."""
    text, ids = code_points(pieces), np.fromiter(pieces.values(), np.int64)
    lengths = np.fromiter(map(len, pieces), np.int64)
    left = _ids_of_prefixes(text, lengths, ids)
    right = np.roll(_ids_of_prefixes(text[::-1], lengths[::-1], ids[::-1])[::-1], -1)
    made = np.repeat(ids, lengths)
    is_split = (left != made) & (left != NO_ID) & (right != NO_ID)
    return left[is_split], right[is_split], made[is_split]


def _ids_of_prefixes(text: NDArray[np.uint32], lengths: Numbers, ids: Numbers) -> Numbers:
    """For each character of the joined pieces, the id of its piece up to there, or `NO_ID`."""
    found, ends = np.full(len(text), NO_ID), np.cumsum(lengths)
    places, prefixes = ends - lengths, np.zeros(len(ids), np.int64)
    while (goes_on := places < ends).any():
        places, ends, ids = places[goes_on], ends[goes_on], ids[goes_on]
        # Equal prefixes get the same number.
        _, prefixes = np.unique(prefixes[goes_on] << FIELD_BITS | text[places], return_inverse=True)
        id_of_prefix, is_whole = np.full(len(ids), NO_ID), places + 1 == ends
        id_of_prefix[prefixes[is_whole]] = ids[is_whole]
        found[places] = id_of_prefix[prefixes]
        places += 1
    return found
