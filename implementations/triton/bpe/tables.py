"""The constants of the tables in models/bpe/. A kernel can read only `constexpr` globals."""

import triton.language as tl

from ...models import cuts
from ...models.bpe import automaton, characters, fields, lookahead, normalizer, pairs

# An entry of `characters`. One of `kinds` has WHITESPACE, below its cuts.
CLASSES = tl.constexpr(characters.CLASSES)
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

# The states, the class after the text, and the bits of an entry of `automaton`.
START = tl.constexpr(automaton.START)
STATE_MASK = tl.constexpr(automaton.STATE_MASK)
END = tl.constexpr(characters.END)
ENDS = tl.constexpr(automaton.ENDS)
MAY_END = tl.constexpr(automaton.MAY_END)
RETREATS = tl.constexpr(automaton.RETREATS)

SYMBOLS = tl.constexpr(lookahead.SYMBOLS)
STARTS_A_WORD = tl.constexpr(lookahead.STARTS_A_WORD)

# An entry of `byte_pairs`, and a slot of a tile.
POSITION_BITS = tl.constexpr(fields.POSITION_BITS)
NO_PAIR = tl.constexpr(fields.NO_PAIR)

# A slot of `ranks` or `compositions`.
FIELD_BITS = tl.constexpr(pairs.FIELD_BITS)
PAIR_BITS = tl.constexpr(pairs.KEY_BITS)
PAIR_MASK = tl.constexpr(pairs.KEY_MASK)

MOST_PARTS = tl.constexpr(normalizer.MOST_PARTS)
MOST_GROWTH = tl.constexpr(normalizer.MOST_GROWTH)
