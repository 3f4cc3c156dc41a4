"""Finds words, by the two passes of models/bpe/lookahead.py. Each lane reads its own bytes.

A lane needs its neighbour's last state before it can begin. The neighbour guesses that from four
bytes, and the pass is made again in the rare tile where a guess was wrong.
"""

from typing import NamedTuple

from ...models.bpe.automaton import MOST_STATES
from ...models.bpe.characters import CLASSES
from ...models.bpe.lookahead import STARTS_A_WORD, SYMBOLS
from ...structs import I32, U32, record
from ..common.masks import Mask, SharedHalves, before, between, of_next_lane, of_previous_lane
from ..common.utf8 import LaneText, Vector, View, reload_bytes
from ..common.warp import any_lane, byte_of, lane, permute_bytes, sync_warp
from ..language import device, u32
from .tile import Context, SmallTables, set_joined


@record
class Four(NamedTuple):
    """What a pass made of four bytes, and its outlook or state when it had."""

    made: U32
    state: U32


@record
class Sixteen(NamedTuple):
    symbols: Vector
    outlook: U32


@device
def _half_at(cells: SharedHalves) -> U32:
    return cells[0]


@device
def _read_backward(small: SmallTables, kinds: U32, text_starts: Mask, outlook: U32) -> Four:
    """From the last of four kinds. It makes their symbols."""
    symbols = u32(0)
    for index in range(3, -1, -1):
        row = outlook * 2 + (text_starts >> index & 1)
        offset = row * (2 * CLASSES) + small.class_offsets[byte_of(kinds, index)]
        entry = _half_at(small.backward + offset)
        symbols = permute_bytes(entry, symbols, 0x6540)  # shifts its lowest byte in
        outlook = byte_of(entry, 1)
    return Four(symbols, outlook)


@device
def _read_vector_backward(
    small: SmallTables, kinds: Vector, text_starts: Mask, outlook: U32
) -> Sixteen:
    w = _read_backward(small, kinds.w, text_starts >> 12, outlook)
    z = _read_backward(small, kinds.z, text_starts >> 8, w.state)
    y = _read_backward(small, kinds.y, text_starts >> 4, z.state)
    x = _read_backward(small, kinds.x, text_starts, y.state)
    return Sixteen(Vector(x.made, y.made, z.made, w.made), x.state)


@device
def _find_symbols(context: Context, text_starts: Mask) -> LaneText:
    small = context.small
    first_kinds = reload_bytes(context.tile.kinds).front.x
    guess = _read_backward(small, first_kinds, text_starts, 0).state
    while True:
        sync_warp()  # or the compiler would keep 32 classes in registers for a second pass
        kinds = reload_bytes(context.tile.kinds)
        back = _read_vector_backward(small, kinds.back, text_starts >> 16, of_next_lane(guess))
        front = _read_vector_backward(small, kinds.front, text_starts, back.outlook)
        if not any_lane(front.outlook != guess):
            return LaneText(front.symbols, back.symbols)
        guess = front.outlook


@device
def _read_forward(small: SmallTables, symbols: U32, first: I32, so_far: Four) -> Four:
    """Four symbols, of the lane's slots from `first` on. It adds to a mask of word starts."""
    starts, state = so_far.made, so_far.state
    for index in range(4):
        entry = u32(small.forward[state * SYMBOLS + byte_of(symbols, index)])
        starts |= entry // STARTS_A_WORD << first + index
        state = entry % MOST_STATES
    return Four(starts, state)


@device
def _read_vector_forward(small: SmallTables, symbols: Vector, first: I32, so_far: Four) -> Four:
    so_far = _read_forward(small, symbols.x, first, so_far)
    so_far = _read_forward(small, symbols.y, first + 4, so_far)
    so_far = _read_forward(small, symbols.z, first + 8, so_far)
    return _read_forward(small, symbols.w, first + 12, so_far)


@device
def _word_starts(small: SmallTables, symbols: LaneText) -> Mask:
    guess = _read_forward(small, symbols.back.w, 0, Four(0, 0)).state
    while True:
        read = _read_vector_forward(small, symbols.front, 0, Four(0, of_previous_lane(guess)))
        read = _read_vector_forward(small, symbols.back, 16, read)
        if not any_lane(read.state != guess):
            return read.made
        guess = read.state


@device
def find_words(context: Context, view: View, end: I32) -> Mask:
    """Returns the slots before `end` where a word starts, and leaves the others in `joined`."""
    tile, inside = context.tile, between(view.first, end)
    text_starts = tile.row_starts[lane()] | between(view.first, view.first + 1) | ~before(end)
    starts = _word_starts(context.small, _find_symbols(context, text_starts)) & inside
    set_joined(context, inside & ~starts)
    return starts
