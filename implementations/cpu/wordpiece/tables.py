"""What the kernel is given. Its compiled signature is read from these annotations."""

from typing import NamedTuple

from ...host.language import Bytes, Int32s, Int64s, UInt16s, UInt32s
from ..common.memo import Memo


class ByteClasses(NamedTuple):
    """Each is an `ascii_set`."""

    cut_before: Bytes
    cut_after: Bytes
    blank: Bytes
    """A fragment of its own, with no tokens."""


class Lookup(NamedTuple):
    """The tables of a vocabulary, flattened."""

    characters: UInt32s
    expansions: UInt32s
    orders: Bytes
    padded: int
    """`PADDED` if an added token could match the spaces round a CJK character, or else 0."""
    cuts: UInt16s
    byte_classes: ByteClasses
    memo: Memo
    edges: UInt32s
    multiplier: int
    shift: int
    unknown_id: int
    max_word_chars: int
    added_starts: Bytes
    added_kinds: int
    tokens_hold_spaces: int
    # A cuDF hash file's numbers, with the bits of their unsigned values. Otherwise no bins.
    bins: Int64s
    slots: Int64s
    outer_a: int
    outer_b: int
    continuation_key: int


class Scratch(NamedTuple):
    """One thread's working memory."""

    fragments: Int64s
    """The fragments whose entries of the memo are on their way into the cache."""
    letters: Int32s
    """Of the word in hand, as far as a word may have any."""

    # Text that is being normalised.
    parts: Int64s
    ordered_parts: Int64s
    normalized: Bytes
    sources: Int64s
    """For each byte of it, where in the text its character came from."""
