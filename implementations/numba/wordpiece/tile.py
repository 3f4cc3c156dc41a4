"""A warp's workspace: one kibibyte of text, normalised in place and then turned into ids in place.

Each byte of text has a slot. No character becomes more characters than it has bytes, and a token
has at least one character, so the slots never run out and nothing is moved until the tokens are
written. A slot is 24 bits, in two arrays so that ASCII text is already in its final form:

    an ASCII character   0ccccccc
    any other            1wwccccc cccccccc cccccccc   (w: its width less one)
    a token's id         000iiiii iiiiiiii iiiiiiii   (in a slot of its first character)
"""

from typing import Annotated, NamedTuple, TypeAlias

from ...device.chunk import Chunk
from ...models.wordpiece.characters import CODE_MASK
from ...models.wordpiece.fields import DeviceTables
from ...structs import I32, I64, SHARED, U32, UINT8, UINT16, UINT32, Cells, Pointer, record
from ..common.masks import LANE_BYTES, TILE_BYTES, VECTOR_BYTES, Mask, SharedMask, lane_start
from ..common.warp import (
    WARP,
    all_lanes,
    count_ones,
    from_lane,
    highest_bit,
    lane,
    permute_bytes,
    running_sum,
    sync_warp,
)
from ..language import atomic_or, device, i32, u32
from .tables import Variant

SharedBytes: TypeAlias = Annotated[Cells[int], Pointer(UINT8, SHARED)]
SharedHalves: TypeAlias = Annotated[Cells[int], Pointer(UINT16, SHARED)]
SharedWords: TypeAlias = Annotated[Cells[int], Pointer(UINT32, SHARED)]

LIST_SIZE = TILE_BYTES // 2
"""Most tiles need no more, and the L1 cache gets what shared memory leaves."""
FIRST_PRINTABLE = 0x20
FIRST_NON_ASCII = 0x80
GAP = 0x1F0000
"""What a dropped character leaves."""
STARTS_WORD = 0x8000

# Where the parts of a tile start, in bytes.
_MASK_BYTES = 4 * (WARP + 1)
_LOW = TILE_BYTES + VECTOR_BYTES  # `high` is padded for loads that run past a word
_LIST = _LOW + 2 * TILE_BYTES
_ROW_STARTS = _LIST + 2 * LIST_SIZE
_CHARACTERS = _ROW_STARTS + _MASK_BYTES
_SPACES_THEN_JOINED = _CHARACTERS + _MASK_BYTES
_ALONE_THEN_TOKENS = _SPACES_THEN_JOINED + _MASK_BYTES
_HAS_RARE_ROWS = _ALONE_THEN_TOKENS + _MASK_BYTES
_LONG_WORD_TOKENS = _HAS_RARE_ROWS + 4
_SPAN_ENDS = _LONG_WORD_TOKENS + 4


@record
class Vector(NamedTuple):
    x: U32
    y: U32
    z: U32
    w: U32


@record
class Tile(NamedTuple):
    high: SharedBytes
    high_words: SharedWords
    high_vectors: Annotated[Cells[Vector], Pointer(Vector, SHARED)]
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
    size = _SPAN_ENDS + (2 * TILE_BYTES if spans else 0)
    return -(-size // VECTOR_BYTES) * VECTOR_BYTES


@device
def tile_at(memory: SharedBytes) -> Tile:
    return Tile(
        memory + 0,
        memory + 0,
        memory + 0,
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
class View(NamedTuple):
    """The part of the tile that holds text."""

    base: I64
    """The position of slot 0 in the data."""
    first: I32
    end: I32
    is_last: bool
    """Whether it is sure that no word or token goes on, as where the segment ends."""


@record
class Character(NamedTuple):
    code: U32
    width: I32
    """How many slots on the next one is."""


@record
class Listing(NamedTuple):
    length: I32
    before_lane: I32
    """How many of the mask's positions lie in earlier lanes."""
    left_over: Mask
    is_last: bool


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


@device
def unlisted(mask: Mask) -> Listing:
    """What a loop over the lists of `mask` starts from."""
    return Listing(0, 0, mask, False)


@device
def make_list(tile: Tile, mask: Mask) -> Listing:
    """Lists the positions of `mask` in order: if they do not fit, those of half the lanes."""
    through_lane = running_sum(count_ones(mask))
    fits = all_lanes(through_lane <= LIST_SIZE)
    last_lane = i32(WARP - 1 if fits else LIST_SIZE // LANE_BYTES - 1)
    left_over = mask if lane() > last_lane else u32(0)
    length = from_lane(through_lane, last_lane)
    listing = Listing(length, through_lane - count_ones(mask), left_over, fits)
    mask ^= left_over
    sync_warp()
    # From the top, since the highest bit is found in fewer instructions than the lowest.
    entry = tile.listed + through_lane
    while mask != 0:
        bit = highest_bit(mask)
        entry = entry + -1
        entry[0] = lane_start() + bit
        mask ^= u32(1) << bit
    sync_warp()
    return listing
