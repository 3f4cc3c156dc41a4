"""The ranks of pairs again, in buckets of one cache line, so that a lookup waits for only one."""

import numpy as np
from numpy.typing import NDArray

from ...host.language import inlined
from ...models.bpe.pairs import FIELD_BITS, KEY_BITS, KEY_MASK, PairTable
from ...models.ids import NO_ID
from ..common.memo import aligned_zeros
from ..common.trie import LOW_32_BITS
from .pairs import find_pair
from .tables import Lookup

_SLOTS = 8
_BUCKET_BYTES = 8 * _SLOTS
_PAIRS_PER_BUCKET = 4
_MIXER = 0x1E3779B97F4A7C15
_EMPTY = KEY_MASK << FIELD_BITS | NO_ID
"""A slot is the left id, the right id and their rank, from the top down."""


def build_buckets(table: PairTable) -> NDArray[np.int64]:
    """The rarest pairs of a bucket that is too full are left out."""
    pairs = np.sort(table.slots[table.slots >> KEY_BITS != NO_ID])
    count = len(pairs) // _PAIRS_PER_BUCKET + 1
    homes = ((pairs & KEY_MASK) * _MIXER >> 32 & LOW_32_BITS) * count >> 32
    homes, order = np.divmod(np.sort(homes << 32 | np.arange(len(pairs))), 1 << 32)
    sizes = np.bincount(homes, minlength=count)
    places = np.arange(len(pairs)) - (np.cumsum(sizes) - sizes)[homes]
    slots = ((pairs & KEY_MASK) << FIELD_BITS | pairs >> KEY_BITS)[order]
    buckets = aligned_zeros(count * _BUCKET_BYTES, _BUCKET_BYTES).view(np.int64)
    buckets[:] = _EMPTY
    buckets[(homes * _SLOTS + places)[places < _SLOTS]] = slots[places < _SLOTS]
    return buckets


@inlined
def bucket_of(lookup: Lookup, left: int, right: int) -> int:
    mixed = (left << FIELD_BITS | right) * _MIXER >> 32 & LOW_32_BITS
    return (mixed * (len(lookup.buckets) // _SLOTS) >> 32) * _SLOTS


@inlined
def find_rank(lookup: Lookup, left: int, right: int) -> int:
    """Or `NO_ID`. It seldom branches, since that would keep the next lookups from starting."""
    bucket, rank = bucket_of(lookup, left, right), NO_ID
    key = (left << FIELD_BITS | right) << FIELD_BITS
    for slot in range(_SLOTS):
        rank = min(rank, lookup.buckets[bucket + slot] ^ key)  # huge, if the slot is another's
    if lookup.buckets[bucket + _SLOTS - 1] != _EMPTY and rank == NO_ID:
        return find_pair(lookup.ranks, left, right)
    return rank
