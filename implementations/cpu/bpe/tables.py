"""What the kernel is given. Its compiled signature is read from these annotations."""

from typing import NamedTuple

from ...host.language import Bytes, Int32s, Int64s, UInt16s, UInt32s
from ..common.memo import Memo

# Where a space is put before text that has none.
NO_PREFIX, BEFORE_STRETCHES, BEFORE_WORDS = range(3)

NO_PLACE = 0
"""Ends a list of `Tokens`. No token lies there, so its cells may be written."""


class Pairs(NamedTuple):
    """A `PairTable`."""

    slots: Int64s
    a: int
    b: int
    c: int
    d: int
    shift: int


class Ranks(NamedTuple):
    groups: UInt32s
    slots: Int64s
    """As those of a `PairTable`."""


class Lookup(NamedTuple):
    """The tables of a vocabulary, flattened."""

    characters: UInt32s
    ascii_classes: Bytes
    double_steps: UInt32s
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
    ranks: Ranks
    merged_ids: UInt32s
    widths: UInt32s
    key_masks: Bytes
    memo: Memo


class Batch(NamedTuple):
    """Words that follow each other in the text."""

    bounds: Int64s
    entries: Int64s
    """Theirs in the memo."""
    counts: Int64s
    """Of their tokens."""

    # For the words that the memo does not hold.
    misses: Int64s
    places: Int64s
    """Where each one's ids belong: among those that were recalled, and later in the output."""
    slots: Int64s
    """In the table of whole words."""
    heads: Int64s
    """The place of each one's first token in `Tokens`."""


class Tokens(NamedTuple):
    """A linked list for each word that is being merged. A token has the place of its first byte."""

    ids: Int32s
    nexts: Int32s
    previous: Int32s
    ranks: Int32s
    """Of a token with the next."""
    heap: Int64s

    # For the words that are merged side by side.
    unfinished: Int64s
    """Two for each: its first place and its end."""
    best_pairs: Int64s
    changed: Int64s
    """The places whose ranks are still to be looked up."""
    lookups: Int64s
    """Two for each of those: its pair's key and slot."""


class Scratch(NamedTuple):
    """One thread's working memory."""

    batch: Batch
    recalled: Int32s
    """The ids that the memo has for a batch, end to end."""
    tokens: Tokens

    # Text that is being normalised.
    parts: Int64s
    ordered_parts: Int64s
    normalized: Bytes
    sources: Int64s
    """For each byte of it, where in the text its character came from."""
