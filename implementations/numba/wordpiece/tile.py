"""A warp's workspace: one kibibyte of text, normalised in place and then turned into ids in place.

Each byte of text has a slot. No character becomes more characters than it has bytes, and a token
has at least one character, so the slots never run out and nothing is moved until the tokens are
written. A slot is 24 bits, in two arrays so that ASCII text is already in its final form:

    an ASCII character   0ccccccc
    any other            1wwccccc cccccccc cccccccc   (w: its width less one)
    a token's id         000iiiii iiiiiiii iiiiiiii   (in a slot of its first character)
"""

from typing import NamedTuple

from ...device.chunk import Chunk
from ...models.wordpiece.characters import CODE_MASK
from ...models.wordpiece.fields import DeviceTables
from ...structs import I32, U32, record
from ..common.masks import (
    LIST_SIZE,
    MASK_BYTES,
    TILE_BYTES,
    VECTOR_BYTES,
    SharedBytes,
    SharedHalves,
    SharedMask,
    SharedWords,
    whole_vectors,
)
from ..common.segments import STARTS_WORD
from ..common.utf8 import FIRST_NON_ASCII
from ..common.warp import (
    permute_bytes,
)
from ..language import atomic_or, device, u32
from .tables import Variant

FIRST_PRINTABLE = 0x20
GAP = 0x1F0000
"""What a dropped character leaves."""

# Where the parts of a tile start, in bytes.
_LOW = TILE_BYTES + VECTOR_BYTES  # `high` is padded for loads that run past a word
_LIST = _LOW + 2 * TILE_BYTES
_ROW_STARTS = _LIST + 2 * LIST_SIZE
_CHARACTERS = _ROW_STARTS + MASK_BYTES
_SPACES_THEN_JOINED = _CHARACTERS + MASK_BYTES
_ALONE_THEN_TOKENS = _SPACES_THEN_JOINED + MASK_BYTES
_HAS_RARE_ROWS = _ALONE_THEN_TOKENS + MASK_BYTES
_LONG_WORD_TOKENS = _HAS_RARE_ROWS + 4
_SPAN_ENDS = _LONG_WORD_TOKENS + 4


@record
class Tile(NamedTuple):
    high: SharedBytes
    low: SharedHalves
    listed: SharedHalves
    """The slots that a step works on, so that 32 lanes take 32 at a time."""
    row_starts: SharedMask
    characters: SharedMask
    """Where a normalised character starts."""
    joined: SharedMask
    """The slots that go on with the word, or added token, before them."""
    spaces: SharedMask
    """While decoding, in the same memory. With `alone`: the characters that are not ASCII."""
    alone: SharedMask
    tokens: SharedMask
    """After decoding, in the same memory: where tokens start."""
    has_rare_rows: SharedWords
    long_word_tokens: SharedWords
    span_ends: SharedHalves
    """Only with spans: for each token, its last slot and `STARTS_WORD`."""


def tile_size(spans: bool) -> int:
    return whole_vectors(_SPAN_ENDS + (2 * TILE_BYTES if spans else 0))


@device
def tile_at(memory: SharedBytes) -> Tile:
    return Tile(
        memory,
        memory + _LOW,
        memory + _LIST,
        memory + _ROW_STARTS,
        memory + _CHARACTERS,
        memory + _SPACES_THEN_JOINED,
        memory + _SPACES_THEN_JOINED,
        memory + _ALONE_THEN_TOKENS,
        memory + _ALONE_THEN_TOKENS,
        memory + _HAS_RARE_ROWS,
        memory + _LONG_WORD_TOKENS,
        memory + _SPAN_ENDS,
    )


@record
class Context(NamedTuple):
    """All that stays the same for a warp. It takes one register, for the tile's address."""

    variant: Variant
    chunk: Chunk
    tables: DeviceTables
    byte_classes: SharedWords
    ascii_ids: SharedWords
    """The start of `tables.alone_ids`."""
    tile: Tile


@record
class Character(NamedTuple):
    code: U32
    width: I32
    """How many slots on the next one is."""


@device
def character_at(tile: Tile, position: I32) -> Character:
    tag = tile.high[position]
    wide = permute_bytes(tile.low[position], tag, 0x5410) & CODE_MASK
    return Character(u32(tag) if tag < FIRST_NON_ASCII else wide, max((tag >> 5) - 3, 1))


@device
def put_character(tile: Tile, position: I32, code: U32, width: I32) -> None:
    tile.high[position] = FIRST_NON_ASCII | (width - 1) << 5 | code >> 16
    tile.low[position] = code


@device
def put_token(context: Context, first: I32, last: I32, token: U32, starts_word: bool) -> None:
    context.tile.high[first] = token >> 16
    context.tile.low[first] = token
    if context.variant.spans:
        context.tile.span_ends[first] = last | (STARTS_WORD if starts_word else 0)


@device
def holds_id(tile: Tile, position: I32) -> bool:
    """ASCII punctuation stays in its slot until its id is written out."""
    return tile.high[position] < FIRST_PRINTABLE


@device
def id_at(tile: Tile, position: I32) -> U32:
    return tile.high[position] << 16 | tile.low[position]


@device
def report_rare_row(tile: Tile) -> None:
    atomic_or(tile.has_rare_rows, 0, 1)
