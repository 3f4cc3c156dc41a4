"""Finding pairs in a cuckoo table, strings in the trie, and characters in the tile."""

from typing import NamedTuple

import triton
import triton.language as tl

from ...models.bpe.fields import DeviceTables
from ..common.masks import TILE_BYTES, has_slot
from ..common.memory import load
from ..common.search import Search, advance
from ..common.trie import NO_ID, step_trie
from ..common.utf8 import LONGEST_UTF8, is_continuation, read_character
from .tables import FIELD_BITS, PAIR_BITS, PAIR_MASK
from .tile import Encoder, Tile


class PairTable(NamedTuple):
    slots: tl.tensor
    a: tl.tensor
    b: tl.tensor
    c: tl.tensor
    d: tl.tensor
    shift: tl.tensor


class Probe(NamedTuple):
    """A pair, and the two slots that may hold it."""

    key: tl.tensor
    first: tl.tensor
    second: tl.tensor


@triton.jit
def ranks_of(t: DeviceTables) -> PairTable:
    return PairTable(t.ranks, t.ranks_a, t.ranks_b, t.ranks_c, t.ranks_d, t.ranks_shift)


@triton.jit
def compositions_of(t: DeviceTables) -> PairTable:
    a, b, c, d = t.compositions_a, t.compositions_b, t.compositions_c, t.compositions_d
    return PairTable(t.compositions, a, b, c, d, t.compositions_shift)


@triton.jit
def probe(table: PairTable, left: tl.tensor, right: tl.tensor, active: tl.tensor) -> Probe:
    """Starts two loads, for which nothing waits until `value_of`. Both numbers are `uint32`."""
    first = table.slots + ((left * table.a + right * table.b) >> table.shift)
    second = table.slots + ((left * table.c + right * table.d) >> table.shift)
    return Probe(
        left.to(tl.uint64) << FIELD_BITS | right,
        tl.load(first, mask=active, other=PAIR_MASK),
        tl.load(second, mask=active, other=PAIR_MASK),
    )


@triton.jit
def value_of(pair: Probe) -> tl.tensor:
    """NO_ID if the table has no such pair, or the lane was not active."""
    slot = tl.where(pair.first & PAIR_MASK == pair.key, pair.first, pair.second)
    return tl.where(slot & PAIR_MASK == pair.key, (slot >> PAIR_BITS).to(tl.uint32), NO_ID)


@triton.jit
def find_composition(
    tables: DeviceTables, left: tl.tensor, right: tl.tensor, active: tl.tensor
) -> tl.tensor:
    return value_of(probe(compositions_of(tables), left.to(tl.uint32), right.to(tl.uint32), active))


@triton.jit
def step_search(encoder: Encoder, search: Search) -> Search:
    """A string goes on only through the slots of `joined`."""
    tile, active = encoder.tile, ~search.is_over
    byte = load(tile.text + search.position, active)
    walk, step = step_trie(encoder.tables, search.walk, byte, active=active)
    return advance(search, walk, step, 1, has_slot(tile.joined, search.position + 1, active))


@triton.jit
def character_before(tile: Tile, position: tl.tensor, active: tl.tensor) -> tl.tensor:
    """Where it starts, in text that has been checked."""
    for _ in range(LONGEST_UTF8):
        position -= active.to(tl.int32)
        active &= is_continuation(load(tile.text + position, active))
    return position


@triton.jit
def code_in_tile(tile: Tile, position: tl.tensor, active: tl.tensor) -> tl.tensor:
    """In text that has been checked. It is 0 in the lanes that are not active."""
    code = read_character(tile.text, tl.where(active, position, 0), TILE_BYTES)[0]
    return tl.where(active, code, 0)
