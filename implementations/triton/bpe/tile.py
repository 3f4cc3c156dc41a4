"""A program's workspace: a kibibyte of text, with a slot for each byte in which tokens are made."""

from typing import NamedTuple

import triton
import triton.language as tl

from ...device.chunk import Chunk
from ...models.bpe.fields import DeviceTables, Switches
from ..common.masks import SHARED_MASK_BYTES, TILE_BYTES, load_own, store_own
from ..common.memory import VECTOR_BYTES, allocate, array_at, load, store
from ..common.segments import STARTS_WORD
from ..common.warp import LANES, any_lane, lane, sync_lanes, value_in_lane
from .tables import START

# Where each array starts. The text is padded for loads that run past a word.
_KINDS = tl.constexpr(TILE_BYTES.value + 2 * VECTOR_BYTES.value)
_SLOTS = tl.constexpr(_KINDS.value + TILE_BYTES.value)
_ROW_STARTS = tl.constexpr(_SLOTS.value + 4 * TILE_BYTES.value)
_INNER = tl.constexpr(_ROW_STARTS.value + SHARED_MASK_BYTES)
_RARE = tl.constexpr(_INNER.value + SHARED_MASK_BYTES)
_FLAWS = tl.constexpr(_RARE.value + SHARED_MASK_BYTES)
_RESUME = tl.constexpr(_FLAWS.value + SHARED_MASK_BYTES)
_SPAN_ENDS = tl.constexpr(_RESUME.value + VECTOR_BYTES.value)

SIZE = _SPAN_ENDS
SIZE_WITH_SPANS = tl.constexpr(_SPAN_ENDS.value + 2 * TILE_BYTES.value)

_ANY_LANE = tl.constexpr(0)


class Resume(NamedTuple):
    """What a tile hands to the next in a stretch with no cut: see stretches.py."""

    state: tl.tensor
    """Unless it is START, a word goes on."""
    token_bytes: tl.tensor
    """And this must be the length of its next token."""


class Tile(NamedTuple):
    text: tl.tensor
    kinds: tl.tensor
    """Until the words are found: see models/bpe/fields.py."""
    list: tl.tensor
    """Then, in their place, the slots that a step works on."""
    decoding_list: tl.tensor
    slots: tl.tensor
    """In the place of that list. merges.py leaves a token's id in its first."""
    span_ends: tl.tensor
    """For each token, its last slot and STARTS_WORD. Only a kernel with spans has it."""
    resume: tl.tensor
    """Whether a stretch goes on, and then the fields of a `Resume`."""

    # Shared masks. The last two take turns in one place.
    row_starts: tl.tensor
    inner: tl.tensor
    """The slots at which no token starts."""
    rare: tl.tensor
    """A slot of each row that must be redone."""
    flaws: tl.tensor
    """The characters that NFC may change."""
    joined: tl.tensor
    """The slots that go on with the word, or added token, before them."""


class Encoder(NamedTuple):
    """Never assign it to a name: that would make tensors of the switches."""

    chunk: Chunk
    tables: DeviceTables
    switches: Switches
    tile: Tile


class Range(NamedTuple):
    begin: tl.tensor
    end: tl.tensor


@triton.jit
def allocate_tile(scratch: tl.tensor, switches: Switches) -> Tile:
    memory = allocate(scratch, SIZE_WITH_SPANS if switches.spans else SIZE)
    last_mask = array_at(memory, _FLAWS, tl.uint32)
    return Tile(
        memory,
        array_at(memory, _KINDS, tl.uint8),
        array_at(memory, _KINDS, tl.uint16),
        array_at(memory, _SLOTS, tl.uint16),
        array_at(memory, _SLOTS, tl.uint32),
        array_at(memory, _SPAN_ENDS, tl.uint16),
        array_at(memory, _RESUME, tl.uint16),
        array_at(memory, _ROW_STARTS, tl.uint32),
        array_at(memory, _INNER, tl.uint32),
        array_at(memory, _RARE, tl.uint32),
        last_mask,
        last_mask,
    )


@triton.jit
def add_own(shared: tl.tensor, mask: tl.tensor) -> None:
    store_own(shared, load_own(shared) | mask)


@triton.jit
def add_tokens(tile: Tile, starts: tl.tensor) -> None:
    store_own(tile.inner, load_own(tile.inner) & ~starts)


@triton.jit
def set_joined(tile: Tile, joined: tl.tensor) -> None:
    store_own(tile.joined, joined)
    store(tile.joined + LANES, 0, lane() == 0)  # `reach_from` reads past the last lane


@triton.jit
def set_resume(
    tile: Tile, is_open: tl.tensor, state: tl.tensor = START, token_bytes: tl.tensor = 0
) -> None:
    sync_lanes()
    store(tile.resume, is_open, lane() == 0)
    store(tile.resume + 1, state, lane() == 0)
    store(tile.resume + 2, token_bytes, lane() == 0)
    sync_lanes()


@triton.jit
def has_open_stretch(tile: Tile) -> tl.tensor:
    return any_lane(load(tile.resume) != 0)


@triton.jit
def load_resume(tile: Tile) -> Resume:
    state, token_bytes = load(tile.resume + 1), load(tile.resume + 2)
    return Resume(value_in_lane(state, _ANY_LANE), value_in_lane(token_bytes, _ANY_LANE))


@triton.jit
def put_token(
    encoder: Encoder, slots: Range, token: tl.tensor, starts_word: tl.tensor, active: tl.tensor
) -> None:
    store(encoder.tile.slots + slots.begin, token, active)
    put_span(encoder, slots, starts_word, active)


@triton.jit
def put_span(encoder: Encoder, slots: Range, starts_word: tl.tensor, active: tl.tensor) -> None:
    if encoder.switches.spans:
        span_end = slots.end - 1 | tl.where(starts_word, STARTS_WORD, 0)
        store(encoder.tile.span_ends + slots.begin, span_end, active)


@triton.jit
def continue_word(encoder: Encoder, first: tl.tensor, active: tl.tensor) -> None:
    """The token at `first` starts only a part of its word."""
    if encoder.switches.spans:
        span_end = encoder.tile.span_ends + first
        store(span_end, load(span_end, active) & ~STARTS_WORD, active)
