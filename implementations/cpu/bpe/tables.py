"""What the kernel is given. Its compiled signature is read from these annotations."""

from typing import NamedTuple

from ...host.language import Bytes, Int32s, Int64s, UInt16s, UInt32s

# Where a space is put before text that has none.
NO_PREFIX, BEFORE_STRETCHES, BEFORE_WORDS = range(3)


class Pairs(NamedTuple):
    """A `PairTable`."""

    slots: Int64s
    a: int
    b: int
    c: int
    d: int
    shift: int


class Lookup(NamedTuple):
    """The tables of a vocabulary, flattened."""

    characters: UInt32s
    automaton: UInt16s
    cuts: UInt16s
    normalizer: Pairs
    nfc: int
    digits: int
    prefix: int
    added_starts: Bytes
    added_kinds: int
    edges: UInt32s
    multiplier: int
    shift: int
    has_unreachable_tokens: int
    words: UInt32s
    word_multipliers: UInt32s
    word_shift: int
    byte_ids: UInt32s
    byte_ranks: UInt32s
    ranks: Pairs
    merged_ids: UInt32s
    widths: UInt32s
    key_masks: Bytes


class Scratch(NamedTuple):
    """One thread's working memory."""

    memo: Int32s
    word_ends: Int64s
    """Of a batch of words."""
    entries: Int64s
    """Theirs in the memo, which are on their way into the cache."""

    # The word in hand. A token has the cells of its first byte.
    word: Bytes
    ids: Int32s
    nexts: Int32s
    previous: Int32s
    pairs: Int64s
    """The rank of a token with the next, above its place."""
    heap: Int64s

    # Text that is being normalised.
    parts: Int64s
    ordered_parts: Int64s
    normalized: Bytes
    sources: Int64s
    """For each byte of it, where in the text its character came from."""
