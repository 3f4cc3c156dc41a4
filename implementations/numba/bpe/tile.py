"""A warp's workspace: a kibibyte of text, with a slot for each byte in which tokens are made."""

from typing import NamedTuple

from ...device.chunk import Chunk
from ...models.bpe.automaton import MOST_STATES, START
from ...models.bpe.characters import CLASSES
from ...models.bpe.fields import DeviceTables
from ...models.bpe.lookahead import MOST_OUTLOOKS, SYMBOLS
from ...structs import I32, U32, record
from ..common.masks import (
    MASK_BYTES,
    TILE_BYTES,
    VECTOR_BYTES,
    Mask,
    SharedBytes,
    SharedHalves,
    SharedMask,
    SharedWords,
    whole_vectors,
)
from ..common.segments import STARTS_WORD
from ..common.utf8 import BYTE_VALUES, SharedVectors, TextVectors
from ..common.warp import WARP, lane, sync_warp, thread
from ..language import device
from .tables import Variant

# Where the small tables start, in bytes. A block's tiles follow them.
_SMALL_KINDS = 4 * BYTE_VALUES
_BYTE_IDS = _SMALL_KINDS + 4 * BYTE_VALUES
_CLASS_OFFSETS = _BYTE_IDS + 4 * BYTE_VALUES
_BACKWARD = _CLASS_OFFSETS + BYTE_VALUES
_FORWARD = _BACKWARD + 2 * MOST_OUTLOOKS * 2 * CLASSES
SMALL_TABLES_SIZE = _FORWARD + MOST_STATES * SYMBOLS

# Where the parts of a tile start.
_KINDS_THEN_LIST = TILE_BYTES + 2 * VECTOR_BYTES  # `text` is padded for loads past a word
_LIST_THEN_SLOTS = _KINDS_THEN_LIST + TILE_BYTES
_ROW_STARTS = _LIST_THEN_SLOTS + 4 * TILE_BYTES
_INNER = _ROW_STARTS + MASK_BYTES
_RARE = _INNER + MASK_BYTES
_FLAWS_THEN_JOINED = _RARE + MASK_BYTES
_HAS_RARE_ROWS = _FLAWS_THEN_JOINED + MASK_BYTES
_RESUME = _HAS_RARE_ROWS + 4
_SPAN_ENDS = _RESUME + 3 * 2


@record
class SmallTables(NamedTuple):
    """Those of `DeviceTables` that are read for every byte, in shared memory."""

    byte_flags: SharedWords
    kinds: SharedWords
    byte_ids: SharedWords
    class_offsets: SharedBytes
    backward: SharedBytes
    """Its entries have 16 bits."""
    forward: SharedBytes


@record
class Tile(NamedTuple):
    text: SharedBytes
    kinds: SharedBytes
    """Until the words are found: see models/bpe/fields.py."""
    listed: SharedHalves
    """Then, in the same memory, the slots that a step works on."""
    decoding_list: SharedHalves
    slots: SharedWords
    """In the same memory. merges.py leaves a token's id in its first."""
    row_starts: SharedMask
    inner: SharedMask
    """The slots at which no token of a word starts."""
    rare: SharedMask
    """A slot of each row that must be redone."""
    flaws: SharedMask
    """The characters that NFC may change."""
    joined: SharedMask
    """Later, in the same memory: the slots that go on with the word, or added token, before."""
    has_rare_rows: SharedWords
    resume: SharedHalves
    """The fields of a `Resume`."""
    span_ends: SharedHalves
    """Only with spans: for each token, its last slot and `STARTS_WORD`."""


@record
class Context(NamedTuple):
    """All that stays the same for a warp. It takes one register, for the tile's address."""

    variant: Variant
    chunk: Chunk
    tables: DeviceTables
    small: SmallTables
    tile: Tile


@record
class Range(NamedTuple):
    begin: I32
    end: I32


@record
class Resume(NamedTuple):
    """What a tile hands to the next in a stretch with no cut: see stretches.py."""

    is_open: bool
    """Whether the stretch goes on."""
    state: U32
    """Unless it is START, so does a word."""
    token_bytes: I32
    """And this must be the length of its next token."""


def tile_size(spans: bool) -> int:
    return whole_vectors(_SPAN_ENDS + (2 * TILE_BYTES if spans else 0))


@device
def small_tables_at(memory: SharedBytes) -> SmallTables:
    return SmallTables(
        memory,
        memory + _SMALL_KINDS,
        memory + _BYTE_IDS,
        memory + _CLASS_OFFSETS,
        memory + _BACKWARD,
        memory + _FORWARD,
    )


@device
def _copy(context: Context, to: SharedVectors, table: TextVectors, size: I32) -> None:
    index = thread()
    while index < size // VECTOR_BYTES:
        to[index] = table[index]
        index += context.variant.block_warps * WARP


@device
def fill_small_tables(context: Context) -> None:
    """All the block's threads call it."""
    small, tables = context.small, context.tables
    _copy(context, small.byte_flags, tables.byte_flags, 4 * BYTE_VALUES)
    _copy(context, small.kinds, tables.kinds, 4 * BYTE_VALUES)
    _copy(context, small.byte_ids, tables.byte_ids, 4 * BYTE_VALUES)
    _copy(context, small.class_offsets, tables.class_offsets, BYTE_VALUES)
    _copy(context, small.backward, tables.backward, _FORWARD - _BACKWARD)
    _copy(context, small.forward, tables.forward, SMALL_TABLES_SIZE - _FORWARD)


@device
def tile_at(memory: SharedBytes) -> Tile:
    return Tile(
        memory,
        memory + _KINDS_THEN_LIST,
        memory + _KINDS_THEN_LIST,
        memory + _LIST_THEN_SLOTS,
        memory + _LIST_THEN_SLOTS,
        memory + _ROW_STARTS,
        memory + _INNER,
        memory + _RARE,
        memory + _FLAWS_THEN_JOINED,
        memory + _FLAWS_THEN_JOINED,
        memory + _HAS_RARE_ROWS,
        memory + _RESUME,
        memory + _SPAN_ENDS,
    )


@device
def kind_at(context: Context, position: I32) -> U32:
    """The slot's entry of `small.kinds`."""
    return context.small.kinds[context.tile.kinds[position]]


@device
def resume_of(context: Context) -> Resume:
    cells = context.tile.resume
    return Resume(cells[0] != 0, cells[1], cells[2])


@device
def set_resume(context: Context, resume: Resume) -> None:
    cells = context.tile.resume
    sync_warp()
    if lane() == 0:
        cells[0], cells[1], cells[2] = resume.is_open, resume.state, resume.token_bytes
    sync_warp()


@device
def clear_resume(context: Context) -> None:
    set_resume(context, Resume(False, START, 0))


@device
def set_joined(context: Context, slots: Mask) -> None:
    context.tile.joined[lane()] = slots
    if lane() == 0:
        context.tile.joined[WARP] = 0  # `reach_from` reads past the last lane


@device
def put_span(context: Context, first: I32, last: I32, starts_word: bool) -> None:
    if context.variant.spans:
        context.tile.span_ends[first] = last | (STARTS_WORD if starts_word else 0)


@device
def put_token(context: Context, first: I32, last: I32, token: U32, starts_word: bool) -> None:
    context.tile.slots[first] = token
    put_span(context, first, last, starts_word)
