"""Looking in a table of models/bpe/pairs.py."""

from ...host.language import inlined
from ...models.bpe.pairs import FIELD_BITS, KEY_BITS, KEY_MASK
from ...models.ids import NO_ID
from ..common.trie import LOW_32_BITS
from .tables import Pairs


@inlined
def find_pair(pairs: Pairs, left: int, right: int) -> int:
    """Its value, or `NO_ID`."""
    first = pairs.slots[(left * pairs.a + right * pairs.b & LOW_32_BITS) >> pairs.shift]
    second = pairs.slots[(left * pairs.c + right * pairs.d & LOW_32_BITS) >> pairs.shift]
    key = left << FIELD_BITS | right
    slot = first if first & KEY_MASK == key else second
    return slot >> KEY_BITS if slot & KEY_MASK == key else NO_ID
