"""A program's workspace: a kibibyte of text, normalised in place and then turned into ids in place.

Each byte of text has a slot. No character becomes more characters than it has bytes, and a token
has at least one character, so the slots never run out and nothing is moved until the tokens are
written. A slot is 24 bits, in two arrays so that ASCII text is already in its final form:

    an ASCII character   0ccccccc
    any other            1wwccccc cccccccc cccccccc   (w: its width less one)
    a token's id         000iiiii iiiiiiii iiiiiiii   (in a slot of its first character)
"""

from typing import NamedTuple

import triton
import triton.language as tl

from ...device.chunk import Chunk
from ...models.wordpiece.fields import DeviceTables, Switches
from ..common.masks import LIST_SIZE, SHARED_MASK_BYTES, TILE_BYTES
from ..common.memory import VECTOR_BYTES, allocate, array_at, load, store
from ..common.segments import STARTS_WORD
from ..common.utf8 import FIRST_NON_ASCII
from ..common.warp import LANES, lane
from .tables import CODE_MASK

FIRST_PRINTABLE = tl.constexpr(0x20)
GAP = tl.constexpr(0x1F0000)
"""What a dropped character leaves."""

# Where each array starts. `high` is padded for loads that run past a word.
_LOW = tl.constexpr(TILE_BYTES.value + VECTOR_BYTES.value)
_LIST = tl.constexpr(_LOW.value + 2 * TILE_BYTES.value)
_ROW_STARTS = tl.constexpr(_LIST.value + 2 * LIST_SIZE.value)
_CHARACTERS = tl.constexpr(_ROW_STARTS.value + SHARED_MASK_BYTES)
_JOINED = tl.constexpr(_CHARACTERS.value + SHARED_MASK_BYTES)
_TOKENS = tl.constexpr(_JOINED.value + SHARED_MASK_BYTES)
SIZE = tl.constexpr(_TOKENS.value + SHARED_MASK_BYTES)
SIZE_WITH_SPANS = tl.constexpr(SIZE.value + 2 * TILE_BYTES.value)


class Tile(NamedTuple):
    high: tl.tensor
    low: tl.tensor
    entries: tl.tensor
    """A list of the slots that a step works on, so that 32 lanes take 32 at a time."""
    row_starts: tl.tensor
    """This and the next three are shared masks."""
    characters: tl.tensor
    """Where a normalised character starts."""
    joined: tl.tensor
    """The slots that go on with the word, or added token, before them. While decoding, spaces."""
    tokens: tl.tensor
    """Where they start. While decoding, the characters that are words by themselves."""
    span_ends: tl.tensor
    """For each token, its last slot and STARTS_WORD."""


class Context(NamedTuple):
    """What every step needs. Assigning it to a name would turn its switches into tensors."""

    chunk: Chunk
    tables: DeviceTables
    switches: Switches
    tile: Tile


class Character(NamedTuple):
    code: tl.tensor
    width: tl.tensor
    """How many slots on the next one is."""


@triton.jit
def make_tile(scratch: tl.tensor, switches: Switches) -> Tile:
    memory = allocate(scratch, SIZE_WITH_SPANS if switches.spans else SIZE)
    joined = array_at(memory, _JOINED, tl.uint32)
    store(joined + LANES, 0, lane() == 0)  # `reach_from` reads past the last lane
    return Tile(
        memory,
        array_at(memory, _LOW, tl.uint16),
        array_at(memory, _LIST, tl.uint16),
        array_at(memory, _ROW_STARTS, tl.uint32),
        array_at(memory, _CHARACTERS, tl.uint32),
        joined,
        array_at(memory, _TOKENS, tl.uint32),
        array_at(memory, SIZE, tl.uint16),
    )


@triton.jit
def character_at(tile: Tile, position: tl.tensor, active: tl.tensor) -> Character:
    tag = load(tile.high + position, active)
    wide = (tag << 16 | load(tile.low + position, active)) & CODE_MASK
    return Character(tl.where(tag < FIRST_NON_ASCII, tag, wide), tl.maximum((tag >> 5) - 3, 1))


@triton.jit
def put_character(
    tile: Tile, position: tl.tensor, code: tl.tensor, width: tl.tensor, active: tl.tensor
) -> None:
    store(tile.high + position, (width - 1) << 5 | code >> 16 | FIRST_NON_ASCII, active)
    store(tile.low + position, code, active)


@triton.jit
def put_token(
    context: Context,
    first: tl.tensor,
    last: tl.tensor,
    token: tl.tensor,
    starts_word: tl.tensor,
    active: tl.tensor,
) -> None:
    store(context.tile.high + first, token >> 16, active)
    store(context.tile.low + first, token, active)
    if context.switches.spans:
        store(context.tile.span_ends + first, last | tl.where(starts_word, STARTS_WORD, 0), active)
