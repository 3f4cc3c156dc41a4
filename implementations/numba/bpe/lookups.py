"""Finding pairs in a cuckoo table."""

from typing import NamedTuple

from ...models.bpe.fields import DeviceTables
from ...models.bpe.pairs import FIELD_BITS, KEY_BITS, KEY_MASK
from ...models.ids import NO_ID
from ...structs import U32, Table64, record
from ..language import device, u32, u64


@record
class PairTable(NamedTuple):
    slots: Table64
    a: U32
    b: U32
    c: U32
    d: U32
    shift: U32


@device
def _find(table: PairTable, left: U32, right: U32) -> U32:
    """NO_ID if it has no such pair. The two loads do not wait for each other."""
    first = table.slots[(left * table.a + right * table.b) >> table.shift]
    second = table.slots[(left * table.c + right * table.d) >> table.shift]
    key = u64(left) << FIELD_BITS | right
    slot = first if first & KEY_MASK == key else second
    return u32(slot >> KEY_BITS) if slot & KEY_MASK == key else NO_ID


@device
def find_rank(t: DeviceTables, left: U32, right: U32) -> U32:
    table = PairTable(t.ranks, t.ranks_a, t.ranks_b, t.ranks_c, t.ranks_d, t.ranks_shift)
    return _find(table, left, right)


@device
def find_composition(t: DeviceTables, left: U32, right: U32) -> U32:
    a, b, c, d = t.compositions_a, t.compositions_b, t.compositions_c, t.compositions_d
    return _find(PairTable(t.compositions, a, b, c, d, t.compositions_shift), left, right)
