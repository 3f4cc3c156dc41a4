"""The two ways to find a piece's id: our own tables, and a cuDF hash file.

A cursor takes a piece a character at a time, in either. It may be a tensor of cursors or just one.
"""

from typing import NamedTuple

import triton
import triton.language as tl
from triton.language.extra.cuda import libdevice

from ...models.wordpiece.fields import DeviceTables, Switches
from ..common.warp import low_bits
from .tables import (
    CONTINUATION_ROOT,
    KEY_BITS,
    KEY_BYTES,
    KEY_MASK,
    KEY_MULTIPLIER,
    LEAF,
    NO_ID,
    PRIME,
    PRIME_EXCESS,
    SPILL_FLAGS,
    SPILL_STRIDE,
    WORD_ROOT,
)
from .tile import GAP, Tile, load_vectors


class Cursor(NamedTuple):
    """The compiler drops the fields of the lookup that is not in use."""

    node: tl.tensor
    detour: tl.tensor
    """Past the slots of the trie that held another edge than the one sought."""
    key: tl.tensor
    """For a hash file."""


class Step(NamedTuple):
    taken: tl.tensor
    """Whether the cursor took the character. If not, offer it again unless `is_last`."""
    is_last: tl.tensor
    """Whether no longer piece can exist."""
    id: tl.tensor
    """Of the piece so far, if the character was taken and is not a gap."""


@triton.jit
def cursor_at(root: tl.constexpr, like: tl.tensor) -> Cursor:
    node = tl.full(like.shape, root, tl.uint32)
    return Cursor(node, tl.full(like.shape, 0, tl.uint32), tl.full(like.shape, 0, tl.uint64))


@triton.jit
def start_word(cursor: Cursor, chosen: tl.tensor) -> Cursor:
    return restart(cursor, chosen, tl.full((), WORD_ROOT, tl.uint32), tl.full((), 0, tl.uint64))


@triton.jit
def continue_word(tables: DeviceTables, cursor: Cursor, chosen: tl.tensor) -> Cursor:
    root = tl.full((), CONTINUATION_ROOT, tl.uint32)
    return restart(cursor, chosen, root, tables.continuation_key)


@triton.jit
def restart(cursor: Cursor, chosen: tl.tensor, root: tl.tensor, key: tl.tensor) -> Cursor:
    return Cursor(
        tl.where(chosen, root, cursor.node),
        tl.where(chosen, 0, cursor.detour),
        tl.where(chosen, key, cursor.key),
    )


@triton.jit
def step_piece(
    tables: DeviceTables, switches: Switches, cursor: Cursor, code: tl.tensor
) -> tuple[Cursor, Step]:
    if switches.hash_file:
        cursor, step = step_hash_file(tables, cursor, code)
    else:
        cursor, step = step_trie(tables, cursor, code)
    return cursor, step


@triton.jit
def step_trie(tables: DeviceTables, cursor: Cursor, code: tl.tensor) -> tuple[Cursor, Step]:
    """One load and no loop, so that a lane that meets a collision does not hold up the others."""
    label = code.to(tl.uint32)
    hashed = cursor.node * tables.edge_multiplier >> tables.edge_shift
    slot = hashed + label + cursor.detour & tables.last_edge
    parent, edge_label, edge_id, flags = load_vectors(tables.edges, slot)

    found = (parent == cursor.node) & (edge_label == label)
    taken = found | (code == GAP)
    is_leaf = flags & LEAF != 0
    is_absent = flags >> label % SPILL_FLAGS & 1 == 0
    moved = Cursor(
        tl.where(found, slot, cursor.node),
        tl.where(taken, 0, cursor.detour + SPILL_STRIDE),
        cursor.key,
    )
    is_last = (found & is_leaf) | (~taken & is_absent)
    return moved, Step(taken, is_last, tl.where(found, edge_id.to(tl.int32), NO_ID))


@triton.jit
def step_hash_file(tables: DeviceTables, cursor: Cursor, code: tl.tensor) -> tuple[Cursor, Step]:
    """A key cannot say that no longer piece exists, so every prefix is tried."""
    is_gap = code == GAP
    key = tl.where(is_gap, cursor.key, cursor.key * KEY_MULTIPLIER + code.to(tl.uint64) & KEY_MASK)
    found = tl.where(is_gap, NO_ID, find_in_hash_file(tables, key))
    always = tl.full(code.shape, True, tl.int1)
    return Cursor(cursor.node, cursor.detour, key), Step(always, ~always, found)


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
def find_in_hash_file(tables: DeviceTables, key: tl.tensor) -> tl.tensor:
    outer = universal_hash(
        key, tables.outer_a, tables.outer_b, tables.bin_count, tables.bins_reciprocal
    )
    coefficient, offset = tl.load(tables.bins + outer * 2), tl.load(tables.bins + outer * 2 + 1)
    a, b, size = coefficient >> 16, coefficient >> 9 & 0x7F, coefficient & 0xFF
    inner = universal_hash(key, a, b, size, tl.load(tables.size_reciprocals + size))
    slot = tl.load(tables.hashed_slots + offset + inner, mask=size != 0, other=0)
    return tl.where((size != 0) & (slot >> 16 == key), (slot & 0xFFFF).to(tl.int32), NO_ID)


@triton.jit
def key_part(low: tl.tensor, high: tl.tensor, skew: tl.tensor, length: tl.tensor) -> tl.tensor:
    """Four bytes from byte `skew` of `low`, padded after the first `length`."""
    four = libdevice.byte_perm(low, high, 0x3210 + 0x1111 * skew)
    return four.to(tl.uint32) | ~low_bits(8 * length)


@triton.jit
def find_whole_word(
    tables: DeviceTables, tile: Tile, begin: tl.tensor, length: tl.tensor
) -> tl.tensor:
    """A short cut for a short ASCII word. NO_ID only means "split it"."""
    aligned = tile.text.to(tl.pointer_type(tl.int32)) + (begin >> 2)
    fours = [tl.load(aligned + i) for i in (0, 1, 2, 3)]
    key = [key_part(fours[i], fours[i + 1], begin & 3, length - 4 * i) for i in (0, 1, 2)]
    mixed = (
        key[0] * tables.front_multiplier
        + key[1] * tables.middle_multiplier
        + key[2] * tables.back_multiplier
    )
    slot = load_vectors(tables.words, mixed >> tables.word_shift)
    same = (slot[0] == key[0]) & (slot[1] == key[1]) & (slot[2] == key[2])
    return tl.where(same & (length <= KEY_BYTES), slot[3].to(tl.int32), NO_ID)
