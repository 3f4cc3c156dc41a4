"""The two ways to find a piece's id: our own tables, and a cuDF hash file.

A cursor takes a piece a character at a time, in either. It may be a tensor of cursors or just one.
Each way has a short cut for a whole ASCII word, where finding nothing only means "split it".
"""

from typing import NamedTuple

import triton
import triton.language as tl

from ...models.wordpiece.fields import DeviceTables, Switches
from ..common.masks import LONGEST_REACH
from ..common.memory import load
from ..common.trie import CONTINUATION_ROOT, NO_ID, WORD_ROOT, Step, TrieWalk, step_trie
from ..common.utf8 import FIRST_NON_ASCII
from ..common.warp import LANES, any_lane, bit_at
from ..common.words import WholeWord, find_whole_word
from .tables import (
    FILTER_BITS,
    FILTER_MULTIPLIER,
    KEY_BITS,
    KEY_MASK,
    KEY_MULTIPLIER,
    PRIME,
    PRIME_EXCESS,
)
from .tile import GAP, Tile


class Cursor(NamedTuple):
    """The compiler drops the fields of the lookup that is not in use."""

    node: tl.tensor
    detour: tl.tensor
    key: tl.tensor
    """For a hash file."""


@triton.jit
def cursor_for_piece(tables: DeviceTables, continues: tl.tensor) -> Cursor:
    node = tl.where(continues, tl.full((), CONTINUATION_ROOT, tl.uint32), WORD_ROOT)
    key = tl.where(continues, tables.continuation_key, 0)
    return Cursor(node, tl.full(continues.shape, 0, tl.uint32), key)


@triton.jit
def step_piece(
    tables: DeviceTables, switches: Switches, cursor: Cursor, code: tl.tensor, active: tl.tensor
) -> tuple[Cursor, Step]:
    if switches.hash_file:
        # A key cannot say that no longer piece exists, so every prefix is tried.
        extends = active & (code != GAP)
        key = tl.where(extends, extend_key(cursor.key, code), cursor.key)
        found = find_in_hash_file(tables, key, extends & may_hold(tables, key))
        cursor, step = Cursor(cursor.node, cursor.detour, key), Step(active, ~active, found)
    else:
        walk = TrieWalk(cursor.node, cursor.detour)
        walk, step = step_trie(tables, walk, code, code == GAP, active)
        cursor = Cursor(walk.node, walk.detour, cursor.key)
    return cursor, step


@triton.jit
def whole_word(
    tables: DeviceTables, switches: Switches, tile: Tile, begin: tl.tensor, length: tl.tensor
) -> WholeWord:
    if switches.hash_file:
        word = whole_word_in_hash_file(tables, tile, begin, length)
    else:
        word = find_whole_word(tables, tile.high, begin, length)
    return word


@triton.jit
def whole_word_in_hash_file(
    tables: DeviceTables, tile: Tile, begin: tl.tensor, length: tl.tensor
) -> WholeWord:
    is_plain = length <= tl.minimum(tables.max_word_chars, LONGEST_REACH - 1)
    key = tl.zeros((LANES,), tl.uint64)
    done = 0
    while any_lane(is_plain & (done < length)):
        byte = load(tile.high + begin + done, done < length)
        key = tl.where(done < length, extend_key(key, byte), key)
        is_plain &= byte < FIRST_NON_ASCII
        done += 1
    found = find_in_hash_file(tables, key, is_plain)
    return WholeWord(found != NO_ID, found, length)


@triton.jit
def extend_key(key: tl.tensor, code: tl.tensor) -> tl.tensor:
    return key * KEY_MULTIPLIER + code.to(tl.uint64) & KEY_MASK


@triton.jit
def may_hold(tables: DeviceTables, key: tl.tensor) -> tl.tensor:
    bit = key.to(tl.uint32) * FILTER_MULTIPLIER >> 32 - FILTER_BITS
    return tl.load(tables.key_filter + bit // 32) & bit_at(bit) != 0


@triton.jit
def universal_hash(
    key: tl.tensor, a: tl.tensor, b: tl.tensor, size: tl.tensor, reciprocal: tl.tensor
) -> tl.tensor:
    """As in reference/cudf/hash_file.py, where the wrap at 2^64 is written out."""
    wrapped = key * a + b
    # 2^48 is -21 modulo the prime.
    signed = ((wrapped & KEY_MASK) - (wrapped >> KEY_BITS) * PRIME_EXCESS).to(tl.int64)
    residue = tl.where(signed < 0, signed + PRIME, signed).to(tl.uint64)
    remainder = residue - tl.umulhi(residue, reciprocal) * size
    return tl.where(remainder < size, remainder, remainder - size)


@triton.jit
def find_in_hash_file(tables: DeviceTables, key: tl.tensor, active: tl.tensor) -> tl.tensor:
    outer = universal_hash(
        key, tables.outer_a, tables.outer_b, tables.bin_count, tables.bins_reciprocal
    )
    coefficient = tl.load(tables.bins + outer * 2, mask=active, other=0)
    offset = tl.load(tables.bins + outer * 2 + 1, mask=active, other=0)
    a, b, size = coefficient >> 16, coefficient >> 9 & 0x7F, coefficient & 0xFF
    inner = universal_hash(key, a, b, size, tl.load(tables.size_reciprocals + size))
    slot = tl.load(tables.hashed_slots + offset + inner, mask=size != 0, other=0)
    return tl.where((size != 0) & (slot >> 16 == key), (slot & 0xFFFF).to(tl.int32), NO_ID)
