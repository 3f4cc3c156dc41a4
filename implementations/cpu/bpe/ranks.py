"""The ranks of pairs again, by perfect hashing, so that a lookup waits for at most one cache line.

Pairs are hashed into small groups. A group has a *pilot*, a number that was found to send each of
its pairs to a slot of its own. It also has a bit for each pair, so most pairs that have no rank
are known without reading a slot.
"""

from typing import TypeVar

import numpy as np

from ...host.language import inlined
from ...models.bpe.pairs import FIELD_BITS, KEY_BITS, KEY_MASK, Numbers, PairTable
from ...models.ids import NO_ID
from ..common.trie import LOW_32_BITS
from .tables import Ranks

_PAIRS_PER_GROUP = 2
_SLOTS_PER_PAIR = 1.4
_PILOT_SHIFT = 16
"""A group is its pilot above its bits. Real vocabularies need pilots of up to about 60."""
_MIXER = 0x1E3779B97F4A7C15
_PILOT_MIXER = 0x27D4EB2F165
_EMPTY = NO_ID << KEY_BITS | KEY_MASK

Number = TypeVar("Number", int, Numbers)


def build_ranks(table: PairTable) -> Ranks:
    """All groups try a pilot at once. Those that meet no other pair keep it."""
    pairs = table.slots[table.slots >> KEY_BITS != NO_ID]
    groups = np.zeros(len(pairs) // _PAIRS_PER_GROUP + 1, np.uint32)
    slots = np.full(int(len(pairs) * _SLOTS_PER_PAIR) + 1, _EMPTY)
    hashes = (pairs & KEY_MASK) * _MIXER
    homes = _scaled(hashes, len(groups))
    sizes = np.bincount(homes)[homes]
    claims = np.empty(len(slots), np.int64)
    for size in range(sizes.max(initial=0), 0, -1):  # the largest while there is most room
        members = np.flatnonzero(sizes == size)
        waiting = members[np.argsort(homes[members])].reshape(-1, size).T  # a column a group
        pilot = 0
        while waiting.size:
            wanted = _slot_of(hashes[waiting], pilot, len(slots))
            claims[wanted] = waiting
            fits = ((claims[wanted] == waiting) & (slots[wanted] == _EMPTY)).all(axis=0)
            slots[wanted[:, fits]] = pairs[waiting[:, fits]]
            groups[homes[waiting[0, fits]]] = pilot << _PILOT_SHIFT
            waiting, pilot = waiting[:, ~fits], pilot + 1
    np.bitwise_or.at(groups, homes, _bit_of(hashes).astype(np.uint32))
    return Ranks(groups, slots)


@inlined
def key_of(left: int, right: int) -> int:
    return left << FIELD_BITS | right


@inlined
def find_slot(ranks: Ranks, key: int) -> int:
    """The only one that may hold the pair. For most that have no rank it is the first."""
    mixed = key * _MIXER
    group = ranks.groups[_scaled(mixed, len(ranks.groups))]
    slot = _slot_of(mixed, group >> _PILOT_SHIFT, len(ranks.slots))
    return slot * (group & _bit_of(mixed) != 0)


@inlined
def rank_in_slot(ranks: Ranks, slot: int, key: int) -> int:
    """Or `NO_ID`, whose bits are all set. It does not branch."""
    found = ranks.slots[slot]
    return (found >> KEY_BITS | -((found ^ key) & KEY_MASK) >> KEY_BITS) & NO_ID


@inlined
def _scaled(mixed: Number, size: int) -> Number:
    return (mixed >> 32 & LOW_32_BITS) * size >> 32


@inlined
def _bit_of(mixed: Number) -> Number:
    return 1 << (mixed >> 32 & _PILOT_SHIFT - 1)


@inlined
def _slot_of(mixed: Number, pilot: int, size: int) -> Number:
    return _scaled((mixed ^ pilot * _PILOT_MIXER) * _MIXER, size)
