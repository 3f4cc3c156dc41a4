"""The constants of the tables in models/bpe/. A kernel can read only `constexpr` globals."""

import triton.language as tl

from ...models import cuts
from ...models.bpe import automaton, characters, fields, normalizer, pairs

# An entry of `characters`. One of `kinds` has the class and WHITESPACE, below its cuts.
CLASS_MASK = tl.constexpr(characters.CLASS_MASK)
END = tl.constexpr(characters.END)
CONTINUATION = tl.constexpr(characters.CONTINUATION)
WHITESPACE = tl.constexpr(characters.WHITESPACE)
FIRST_ORDER_SHIFT = tl.constexpr(characters.FIRST_ORDER_SHIFT)
LAST_ORDER_SHIFT = tl.constexpr(characters.LAST_ORDER_SHIFT)
ORDER_MASK = tl.constexpr(characters.ORDER_MASK)
CHANGES = tl.constexpr(characters.CHANGES)
JOINS = tl.constexpr(characters.JOINS)
ACTIVE = tl.constexpr(characters.ACTIVE)

WIDE_KINDS = tl.constexpr(fields.WIDE_KINDS)
KIND_MASK = tl.constexpr(fields.KIND_MASK)
TAKEN = tl.constexpr(fields.TAKEN)
CUTS_SHIFT = tl.constexpr(fields.CUTS_SHIFT)
MOST_RULES = tl.constexpr(cuts.MOST_RULES)

# An entry of `automaton`.
START = tl.constexpr(automaton.START)
ENDS = tl.constexpr(automaton.ENDS)
MAY_END = tl.constexpr(automaton.MAY_END)
RETREATS = tl.constexpr(automaton.RETREATS)
STATE_MASK = tl.constexpr(automaton.STATE_MASK)

# A slot of `ranks` or `compositions`.
FIELD_BITS = tl.constexpr(pairs.FIELD_BITS)
PAIR_BITS = tl.constexpr(pairs.KEY_BITS)
PAIR_MASK = tl.constexpr(pairs.KEY_MASK)

MOST_PARTS = tl.constexpr(normalizer.MOST_PARTS)
MOST_GROWTH = tl.constexpr(normalizer.MOST_GROWTH)
