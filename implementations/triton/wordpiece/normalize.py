"""Fills a tile: loads the text, checks its UTF-8, normalises it and classifies every slot.

ASCII is finished a strip a lane with no branch. Each lane then decodes the other characters of its
own strip, so the masks stay in registers and need neither a list nor atomics.
"""

import triton
import triton.language as tl

from ...device.chunk import Chunk
from ...models.wordpiece.fields import DeviceTables
from ..common.masks import (
    STRIP_BYTES,
    STRIPS,
    TILE_BYTES,
    VECTOR_BYTES,
    following,
    last_of,
    of_previous_strip,
    strip_starts,
)
from ..common.utf8 import LONGEST_UTF8, decode_utf8, is_continuation
from ..common.warp import LANES, count_bits, count_true, low_bits, lowest_bit
from .output import report_rare_row
from .tables import (
    ADDED_SHIFT,
    ALONE,
    ALONE_SHIFT,
    CODE_MASK,
    DECODE_SHIFT,
    DROPPED,
    EXPANDS,
    KIND_MASK,
    LETTER_SHIFT,
    LONGEST_EXPANSION,
    RARE_CODE,
    RARE_ID,
    SPACE,
)
from .tile import GAP, TOKEN, WIDTH_SHIFT, Tile, load_vectors

EACH_BYTE = tl.constexpr(0x01010101)
# Added to seven bits, these set a byte's top bit just when it has reached "A", or passed "Z".
FROM_A = tl.constexpr((0x80 - ord("A")) * EACH_BYTE.value)
PAST_Z = tl.constexpr((0x7F - ord("Z")) * EACH_BYTE.value)
CASE_BITS = tl.constexpr(0x20202020)
SEVEN_BITS = tl.constexpr(0x7F * EACH_BYTE.value)
IN_NO_WORD = tl.constexpr(0xFE)
"""Stands in `Tile.text` for a dropped character: no key of the word table holds it."""


@triton.jit
def find_source(chunk: Chunk, tile: Tile, base: tl.tensor) -> tl.tensor:
    """Where a whole tile can be read by aligned vectors. At the data's ends, that is a copy."""
    address = (chunk.data + base).to(tl.int64)
    if (base < 0) | (base + TILE_BYTES > chunk.size):
        copied = 0
        while copied < TILE_BYTES:
            slot = copied + tl.arange(0, LANES)
            inside = (base + slot >= 0) & (base + slot < chunk.size)
            tl.store(tile.text + slot, tl.load(chunk.data + base + slot, mask=inside, other=0))
            copied += LANES
        tl.debug_barrier()
        address = tile.text.to(tl.int64)
    return tl.multiple_of(address.to(tl.pointer_type(tl.uint32)), VECTOR_BYTES)


@triton.jit
def classify_eight(tables: DeviceTables, low: tl.tensor, high: tl.tensor) -> tl.tensor:
    """An entry has a flag in each of its bytes, so eight shifted ones make a byte of each mask."""
    flags = tl.zeros((STRIPS,), tl.uint32)
    for i in range(8):
        byte = tl.where(i < 4, low, high) >> 8 * (i & 3) & 0xFF
        flags += tl.load(tables.byte_classes + byte.to(tl.int32)) << i
    return flags


@triton.jit
def classify_bytes(tables: DeviceTables, source: tl.tensor) -> tuple[tl.tensor, ...]:
    """The masks of the four flags of `byte_classes`: letter, alone, decode and added."""
    letters = tl.zeros((STRIPS,), tl.uint32)
    alone, decode, added = letters, letters, letters
    for vector in range(STRIP_BYTES // VECTOR_BYTES):
        fours = load_vectors(source, strip_starts() // VECTOR_BYTES + vector)
        for half in range(2):
            low = tl.where(half == 0, fours[0], fours[2])
            high = tl.where(half == 0, fours[1], fours[3])
            flags = classify_eight(tables, low, high)
            place = VECTOR_BYTES * vector + 8 * half
            letters |= (flags >> LETTER_SHIFT & 0xFF) << place
            alone |= (flags >> ALONE_SHIFT & 0xFF) << place
            decode |= (flags >> DECODE_SHIFT & 0xFF) << place
            added |= (flags >> ADDED_SHIFT & 0xFF) << place
    return letters, alone, decode, added


@triton.jit
def store_text(tables: DeviceTables, tile: Tile, source: tl.tensor) -> None:
    """Fills the text and the slots, lowercasing ASCII four bytes at a time."""
    text = tile.text.to(tl.pointer_type(tl.uint32))
    byte = tl.arange(0, 4)[None, :]
    for part in range(TILE_BYTES // (4 * LANES)):
        index = tl.arange(0, LANES) + part * LANES
        four = tl.load(source + index)
        seven = four & SEVEN_BITS
        capitals = (seven + FROM_A) & ~(seven + PAST_Z) & ~four
        four |= capitals >> 2 & CASE_BITS * tl.cast(tables.lowercase, tl.uint32)
        tl.store(text + index, four)
        spread = four[:, None] >> (8 * byte).to(tl.uint32) & 0xFF
        tl.store(tile.slots + 4 * index[:, None] + byte, spread.to(tl.int32))


@triton.jit
def mark_row_starts(
    chunk: Chunk, tile: Tile, base: tl.tensor, row: tl.tensor, end_row: tl.tensor
) -> tl.tensor:
    own = tile.row_starts + tl.arange(0, STRIPS)
    tl.store(own, 0)
    tl.debug_barrier()
    marked = LANES
    while marked == LANES:
        rows = row + tl.arange(0, LANES)
        slot = tl.load(chunk.offsets + rows, mask=rows < end_row, other=0) - base
        inside = (rows < end_row) & (slot < TILE_BYTES)
        slot32 = slot.to(tl.uint32)
        bit = tl.full((), 1, tl.uint32) << slot32 % STRIP_BYTES
        strip = tile.row_starts + slot32 // STRIP_BYTES
        tl.atomic_or(strip, bit, mask=inside, sem="relaxed", scope="cta")
        marked = count_true(inside)
        row += LANES
    tl.debug_barrier()
    return tl.load(own, cache_modifier=".cg")  # atomics are done in L2


@triton.jit
def end_of_whole_characters(letters: tl.tensor, decode: tl.tensor) -> tl.tensor:
    """Leaves out a full tile's last character, which may be cut short."""
    last = last_of(letters | ~decode)
    return tl.where(last + LONGEST_UTF8 >= TILE_BYTES, last, TILE_BYTES - 1)


@triton.jit
def read_character(
    tile: Tile, position: tl.tensor, end: tl.tensor, active: tl.tensor
) -> tuple[tl.tensor, tl.tensor, tl.tensor]:
    """As `decode_utf8`. It is invalid too if a stray continuation byte follows it."""
    aligned = tile.text.to(tl.pointer_type(tl.uint32)) + (position >> 2)
    low = tl.load(aligned, mask=active, other=0).to(tl.uint64)
    high = tl.load(aligned + 1, mask=active, other=0).to(tl.uint64)
    five = (high << 32 | low) >> (8 * (position & 3)).to(tl.uint64)
    code, length, valid = decode_utf8(five.to(tl.uint32))
    is_followed = is_continuation((five >> (8 * length).to(tl.uint64)).to(tl.uint32))
    after = position + length
    return code, length, valid & ((after == end) | ((after < end) & ~is_followed))


@triton.jit
def write_expansions(
    tables: DeviceTables,
    slots: tl.tensor,
    row: tl.tensor,
    length: tl.tensor,
    active: tl.tensor,
) -> None:
    """Each part takes one slot, but for the last, which takes all that are left."""
    parts = tables.expansions + row * LONGEST_EXPANSION
    part = tl.load(parts, mask=active, other=0).to(tl.int32)
    for i in range(LONGEST_EXPANSION):
        is_followed = active & (i + 1 < LONGEST_EXPANSION)
        next_part = tl.load(parts + i + 1, mask=is_followed, other=0).to(tl.int32)
        width = tl.where(next_part != 0, 1, length - i)
        tl.store(slots + i, part | width << WIDTH_SHIFT, mask=part != 0)
        part = next_part


@triton.jit
def write_normalized(
    chunk: Chunk,
    tables: DeviceTables,
    tile: Tile,
    position: tl.tensor,
    entry: tl.tensor,
    length: tl.tensor,
    active: tl.tensor,
) -> None:
    code, is_dropped = entry & CODE_MASK, entry & KIND_MASK == DROPPED
    expands = entry & EXPANDS != 0
    is_rare = (code == RARE_CODE) & ~expands
    content = tl.where(is_dropped, GAP, tl.where(is_rare, TOKEN | RARE_ID, code))
    tl.store(tile.slots + position, content | length << WIDTH_SHIFT, mask=active & ~expands)
    is_control = is_dropped & (length == 1)
    if count_true(expands | is_rare | is_control) > 0:
        write_expansions(tables, tile.slots + position, code, length, expands)
        tl.debug_barrier()
        tl.store(tile.text + position, IN_NO_WORD, mask=is_control)
        if count_true(is_rare) > 0:
            report_rare_row(chunk)
        tl.debug_barrier()


@triton.jit
def decode_characters(
    chunk: Chunk,
    tables: DeviceTables,
    tile: Tile,
    end: tl.tensor,
    letters: tl.tensor,
    alone: tl.tensor,
    decode: tl.tensor,
    row_starts: tl.tensor,
) -> tuple[tl.tensor, tl.tensor, tl.tensor]:
    """Normalises all that is not plain ASCII. Returns the two masks, and the invalid slots."""
    continuations = decode & ~letters
    invalid = continuations & (~following(decode) | row_starts)
    waiting = decode & letters
    separators = tl.zeros((STRIPS,), tl.uint64)  # a character can run on into the next strip
    rounds = tl.max(count_bits(waiting), axis=0)
    while rounds > 0:
        active = waiting != 0
        place = lowest_bit(waiting)
        bit = waiting & ~(waiting - 1)
        position = strip_starts() + place
        code, length, valid = read_character(tile, position, end, active)
        entry = tl.load(tables.characters + code, mask=active & valid, other=0).to(tl.int32)
        write_normalized(chunk, tables, tile, position, entry, length, active & valid)

        kind = entry & KIND_MASK
        separating = tl.where((kind == ALONE) | (kind == SPACE), bit, 0)
        separators |= separating.to(tl.uint64) * low_bits(length).to(tl.uint64)
        alone |= tl.where(kind == ALONE, bit, 0)
        invalid |= tl.where(valid, 0, bit)
        waiting ^= bit
        rounds -= 1
    tl.debug_barrier()
    spilled = of_previous_strip((separators >> 32).to(tl.uint32))
    return (letters | continuations) & ~(separators.to(tl.uint32) | spilled), alone, invalid
