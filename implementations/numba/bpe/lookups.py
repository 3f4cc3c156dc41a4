"""Finding pairs in a cuckoo table."""

from typing import NamedTuple

from ...models.bpe.fields import DeviceTables
from ...models.bpe.pairs import FIELD_BITS, KEY_BITS, KEY_MASK
from ...models.ids import NO_ID
from ...structs import U32, U64, Table64, record
from ..language import device, u32, u64


@record
class PairTable(NamedTuple):
    slots: Table64
    a: U32
    b: U32
    c: U32
    d: U32
    shift: U32


@record
class PairProbe(NamedTuple):
    """The two slots in which a pair may lie. Nothing waits for their loads until it is asked."""

    key: U64
    first: U64
    second: U64


@device
def _probe(table: PairTable, left: U32, right: U32) -> PairProbe:
    first = table.slots[(left * table.a + right * table.b) >> table.shift]
    second = table.slots[(left * table.c + right * table.d) >> table.shift]
    return PairProbe(u64(left) << FIELD_BITS | right, first, second)


@device
def _is_in(pair: PairProbe, slot: U64) -> bool:
    return (slot ^ pair.key) & KEY_MASK == 0


@device
def is_found(pair: PairProbe) -> bool:
    return _is_in(pair, pair.first) | _is_in(pair, pair.second)


@device
def value_of(pair: PairProbe) -> U32:
    return (pair.first if _is_in(pair, pair.first) else pair.second) >> KEY_BITS


@device
def probe_rank(t: DeviceTables, exists: bool, left: U32, right: U32) -> PairProbe:
    """Unless it `exists`, a pair that no table has is sought, in slots that stay in the cache."""
    table = PairTable(t.ranks, t.ranks_a, t.ranks_b, t.ranks_c, t.ranks_d, t.ranks_shift)
    return _probe(table, left if exists else u32(NO_ID), right if exists else u32(0))


@device
def find_composition(t: DeviceTables, left: U32, right: U32) -> U32:
    """NO_ID if there is none."""
    a, b, c, d = t.compositions_a, t.compositions_b, t.compositions_c, t.compositions_d
    pair = _probe(PairTable(t.compositions, a, b, c, d, t.compositions_shift), left, right)
    return value_of(pair) if is_found(pair) else u32(NO_ID)
