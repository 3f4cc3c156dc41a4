"""Finding pairs in a cuckoo table, and strings in the trie."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from ...models.bpe.fields import DeviceTables
from ...models.bpe.pairs import FIELD_BITS, KEY_BITS, KEY_MASK
from ...models.ids import NO_ID
from ...structs import I32, U32, Table64, record
from ..language import device, u32, u64
from ..models.trie import Walk, walk_on
from .tile import Context

Limit = TypeVar("Limit")


@record
class PairTable(NamedTuple):
    slots: Table64
    a: U32
    b: U32
    c: U32
    d: U32
    shift: U32


@record
class Found(NamedTuple):
    number: U32
    """Or NO_ID."""
    end: I32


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


@device
def longest_match(
    context: Context, root: U32, begin: I32, limit: Limit, goes_on: Callable[[Limit, int], bool]
) -> Found:
    """The longest string below `root` at `begin`. `goes_on` says if it may take in a later slot."""
    longest = Found(NO_ID, begin)
    walk = Walk(root, 0)
    position = begin
    while True:
        step = walk_on(context.tables, walk, context.tile.text[position], False)
        walk = step.walk
        position += step.taken
        if step.id != NO_ID:
            longest = Found(step.id, position)
        if step.is_last or (step.taken and not goes_on(limit, position)):
            return longest
