"""The two ways to find a piece's id: our own tables, and a cuDF hash file.

Each takes a piece a character at a time, and has a short cut for a whole ASCII word. The short cut
may always answer NO_ID, which only means "split it".
"""

from typing import NamedTuple

from warppiece.reference.cudf.hash_file import (
    ID_BITS,
    KEY_BITS,
    KEY_MULTIPLIER,
    MAX_BIN_SIZE,
    PRIME,
)

from ...models.ids import NO_ID
from ...models.trie import Root
from ...models.wordpiece.characters import RARE_CODE
from ...models.wordpiece.fields import DeviceTables
from ...models.wordpiece.hashed import FILTER_BITS, FILTER_MULTIPLIER
from ...structs import I32, U32, U64, record
from ..common.masks import LONGEST_REACH
from ..common.trie import Walk, walk_on
from ..common.utf8 import FIRST_NON_ASCII
from ..common.warp import multiply_high
from ..common.words import find_whole_word
from ..language import device, i64, u32, u64
from .tile import GAP, Context

_WORD_ROOT = Root.WORD.value
_CONTINUATION_ROOT = Root.CONTINUATION.value
_KEY_MASK = (1 << KEY_BITS) - 1
_ID_MASK = (1 << ID_BITS) - 1
_PRIME_EXCESS = PRIME - (1 << KEY_BITS)


@record
class Cursor(NamedTuple):
    """A piece so far. The compiler drops the fields that a lookup does not use."""

    walk: Walk
    key: U64
    """For a hash file."""


@record
class Step(NamedTuple):
    """A `TrieStep`, for either lookup."""

    cursor: Cursor
    taken: bool
    is_last: bool
    id: U32


@record
class Piece(NamedTuple):
    id: U32
    last: I32
    """The slot of its last character."""
    after: I32
    """The slot after that character."""


@device
def trie_step(tables: DeviceTables, cursor: Cursor, code: U32) -> Step:
    step = walk_on(tables, cursor.walk, code, code == GAP)
    return Step(Cursor(step.walk, 0), step.taken, step.is_last, step.id)


# The arithmetic is that of reference/cudf/hash_file.py, where the wrap at 2^64 is written out.


@device
def _extend_key(key: U64, code: U32) -> U64:
    return (key * KEY_MULTIPLIER + code) & _KEY_MASK


@device
def _universal_hash(key: U64, a: U64, b: U64, size: U32, reciprocal: U64) -> U32:
    wrapped = a * key + b
    # 2^48 is -21 modulo the prime.
    residue = i64(wrapped & _KEY_MASK) - _PRIME_EXCESS * i64(wrapped >> KEY_BITS)
    if residue < 0:
        residue += PRIME
    remainder = u64(residue) - multiply_high(residue, reciprocal) * size
    return remainder if remainder < size else remainder - size


@device
def _find_key(tables: DeviceTables, key: U64) -> U32:
    outer = _universal_hash(
        key, tables.outer_a, tables.outer_b, tables.bin_count, tables.bins_reciprocal
    )
    found = tables.bins[outer]
    size = u32(found.coefficient & MAX_BIN_SIZE)
    if size == 0:
        return NO_ID
    a = found.coefficient >> 16
    b = found.coefficient >> 9 & 0x7F
    inner = _universal_hash(key, a, b, size, tables.size_reciprocals[size])
    slot = tables.hashed_slots[found.offset + inner]
    return u32(slot & _ID_MASK) if slot >> ID_BITS == key else NO_ID


@device
def _may_hold(tables: DeviceTables, key: U64) -> bool:
    bit = u32(key) * FILTER_MULTIPLIER >> 32 - FILTER_BITS
    return tables.key_filter[bit // 32] >> bit % 32 & 1 != 0


@device
def _hash_file_step(tables: DeviceTables, cursor: Cursor, code: U32) -> Step:
    """A key cannot say that no longer piece exists, so every prefix is tried."""
    if (code == GAP) | (code == RARE_CODE):
        return Step(cursor, True, False, NO_ID)
    key = _extend_key(cursor.key, code)
    token = _find_key(tables, key) if _may_hold(tables, key) else NO_ID
    return Step(Cursor(cursor.walk, key), True, False, token)


@device
def _word_in_hash_file(context: Context, begin: I32, length: I32) -> U32:
    if length > min(context.tables.max_word_chars, LONGEST_REACH - 1):
        return NO_ID
    key = u64(0)
    position = begin
    while position < begin + length:
        byte = context.tile.high[position]
        if byte >= FIRST_NON_ASCII:
            return NO_ID
        key = _extend_key(key, byte)
        position += 1
    return _find_key(context.tables, key)


@device
def piece_cursor(tables: DeviceTables, continues: bool) -> Cursor:
    root = _CONTINUATION_ROOT if continues else _WORD_ROOT
    return Cursor(Walk(root, 0), tables.continuation_key if continues else 0)


@device
def piece_step(context: Context, cursor: Cursor, code: U32) -> Step:
    if context.variant.hash_file:
        return _hash_file_step(context.tables, cursor, code)
    return trie_step(context.tables, cursor, code)


@device
def whole_word(context: Context, begin: I32, length: I32) -> U32:
    if context.variant.hash_file:
        return _word_in_hash_file(context, begin, length)
    return find_whole_word(context.tables, context.tile.high, begin, length)
