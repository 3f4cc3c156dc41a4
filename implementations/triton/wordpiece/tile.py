"""A program's workspace: a tile of text, normalised in place and then turned into ids in place.

Triton cannot index shared memory, so this is global memory that stays in the caches. A lane may
read what another has written only after `tl.debug_barrier()`.

Each byte of text has a slot. No character becomes more characters than it has bytes, and a token
has at least one character, so the slots never run out. A slot holds one of:

- a byte of the text, which for ASCII is already the normalised character;
- a decoded character, or `GAP` for a dropped one, and how many slots on the next one is;
- `TOKEN` and the id of a word that needs no lookup;
- once its word is split, an id. A word's ids lie side by side from its first slot.
"""

from typing import NamedTuple

import triton
import triton.language as tl

from ..common.masks import STRIPS, TILE_BYTES
from .tables import CODE_MASK

GAP = tl.constexpr(0x1F0000)
TOKEN = tl.constexpr(1 << 23)
WIDTH_SHIFT = tl.constexpr(24)

CACHE_LINE = 128
# Where each array starts. `text` has a line to spare, for loads that run past a word.
_ROW_STARTS = tl.constexpr(TILE_BYTES.value + CACHE_LINE)
_SLOTS = tl.constexpr(_ROW_STARTS.value + 4 * STRIPS.value)
_BEGINS = tl.constexpr(_SLOTS.value + 4 * TILE_BYTES.value)
_ENDS = tl.constexpr(_BEGINS.value + 2 * TILE_BYTES.value)
_COUNTS = tl.constexpr(_ENDS.value + 2 * TILE_BYTES.value)
_MISSES = tl.constexpr(_COUNTS.value + 2 * TILE_BYTES.value)
_WHOLE_IDS = tl.constexpr(_MISSES.value + 2 * TILE_BYTES.value)
_SPANS = tl.constexpr(_WHOLE_IDS.value + 4 * TILE_BYTES.value)
SCRATCH_BYTES = tl.constexpr(_SPANS.value + 4 * TILE_BYTES.value)


class Tile(NamedTuple):
    text: tl.tensor
    """The bytes, with ASCII in its normalised case."""
    row_starts: tl.tensor
    """A mask."""
    slots: tl.tensor
    begins: tl.tensor
    """For each word, its first slot."""
    ends: tl.tensor
    """For each split word, one past its last slot."""
    counts: tl.tensor
    """For each split word, how many tokens it has; then for every word, how many came before."""
    misses: tl.tensor
    """The numbers of the words that need splitting."""
    whole_ids: tl.tensor
    """For each word, its id, or NO_ID if it is split. Scattered slots would cost more writes."""
    spans: tl.tensor
    """Beside each id, the slots of its first and last characters, from `pack_span`."""


class View(NamedTuple):
    """The part of the tile that holds text."""

    base: tl.tensor
    """The position of slot 0 in the data."""
    first: tl.tensor
    end: tl.tensor
    """One past the last slot, and itself a slot."""
    is_last: tl.tensor
    """Whether it is sure that no word or token goes on, as where the segment ends."""


class Classes(NamedTuple):
    """Masks."""

    letters: tl.tensor
    """The slots of words, with any dropped characters in or beside them."""
    alone: tl.tensor
    """The first slot of each character that is a word by itself."""
    token_starts: tl.tensor
    """The first slot of each added token."""
    token_rests: tl.tensor
    """Their other slots."""


@triton.jit
def tile_of_program(scratch: tl.tensor) -> Tile:
    own = scratch + tl.program_id(0).to(tl.int64) * SCRATCH_BYTES
    return Tile(
        own,
        (own + _ROW_STARTS).to(tl.pointer_type(tl.uint32)),
        (own + _SLOTS).to(tl.pointer_type(tl.int32)),
        (own + _BEGINS).to(tl.pointer_type(tl.uint16)),
        (own + _ENDS).to(tl.pointer_type(tl.uint16)),
        (own + _COUNTS).to(tl.pointer_type(tl.uint16)),
        (own + _MISSES).to(tl.pointer_type(tl.uint16)),
        (own + _WHOLE_IDS).to(tl.pointer_type(tl.int32)),
        (own + _SPANS).to(tl.pointer_type(tl.int32)),
    )


@triton.jit
def load_listed(entries: tl.tensor, active: tl.tensor) -> tl.tensor:
    return tl.load(entries, mask=active, other=0).to(tl.int32)


@triton.jit
def load_vectors(table: tl.tensor, index: tl.tensor) -> tuple[tl.tensor, ...]:
    """The columns of these rows of an aligned table of four `uint32`, by one 16-byte load each."""
    row = table + index.to(tl.int64) * 4
    if len(index.shape) == 0:
        columns = tl.load(row), tl.load(row + 1), tl.load(row + 2), tl.load(row + 3)
    else:
        rows = tl.load(row[:, None] + tl.arange(0, 4)[None, :])
        even, odd = tl.split(tl.reshape(rows, (index.shape[0], 2, 2)))
        first, third = tl.split(even)
        second, fourth = tl.split(odd)
        columns = first, second, third, fourth
    return columns


@triton.jit
def width_of(slot: tl.tensor) -> tl.tensor:
    return tl.maximum(slot >> WIDTH_SHIFT, 1)


@triton.jit
def is_character(slot: tl.tensor) -> tl.tensor:
    """Neither a gap, nor a byte inside a character."""
    return (slot < 0x80) | ((slot > 0xFF) & (slot & CODE_MASK != GAP))


@triton.jit
def pack_span(first: tl.tensor, last: tl.tensor) -> tl.tensor:
    return first | last << 16


@triton.jit
def unpack_span(span: tl.tensor) -> tuple[tl.tensor, tl.tensor]:
    return span & 0xFFFF, span >> 16
