"""Finds words, by the two passes of models/bpe/lookahead.py. Each lane reads its own bytes.

A lane needs its neighbour's last state before it can begin. The neighbour guesses that from four
bytes, and the pass is made again in the rare tile where a guess was wrong.
"""

import triton
import triton.language as tl

from ...models.bpe.fields import DeviceTables
from ..common.masks import before, between, load_own, no_slots, of_next_lane, of_previous_lane, only
from ..common.utf8 import LANE_WORDS, View, reload_bytes
from ..common.warp import any_lane
from .tables import CLASSES, STARTS_A_WORD, SYMBOLS
from .tile import Tile, set_joined


@triton.jit
def four_backward(
    tables: DeviceTables, kinds: tl.tensor, text_starts: tl.tensor, outlook: tl.tensor
) -> tuple[tl.tensor, tl.tensor]:
    """Reads four kinds, from the last. Returns their symbols, and the outlook before them."""
    symbols = no_slots()
    for i in range(4):
        offset = tl.load(tables.class_offsets + (kinds >> 24 - 8 * i & 0xFF)).to(tl.uint32)
        row = 2 * outlook + (text_starts >> 3 - i & 1)
        entry = tl.load(tables.backward + (row * CLASSES + (offset >> 1))).to(tl.uint32)
        symbols, outlook = symbols << 8 | entry & 0xFF, entry >> 8
    return symbols, outlook


@triton.jit
def four_forward(
    tables: DeviceTables, symbols: tl.tensor, starts: tl.tensor, state: tl.tensor
) -> tuple[tl.tensor, tl.tensor]:
    """Shifts a bit for each of four symbols into the top of `starts`. Also returns the state."""
    for i in range(4):
        entry = tl.load(tables.forward + (state * SYMBOLS + (symbols >> 8 * i & 0xFF)))
        starts = starts >> 1 | (entry.to(tl.uint32) & STARTS_A_WORD) << 24
        state = entry.to(tl.uint32) & STARTS_A_WORD - 1
    return starts, state


@triton.jit
def read_backward(
    tables: DeviceTables, text: tl.tuple, text_starts: tl.tensor, outlook: tl.tensor
) -> tuple[tl.tuple, tl.tensor]:
    """Turns the kinds into symbols. A tuple has no variable index, so it is rotated."""
    for _ in range(LANE_WORDS):
        symbols, outlook = four_backward(tables, text[7], text_starts >> 28, outlook)
        text = symbols, text[0], text[1], text[2], text[3], text[4], text[5], text[6]
        text_starts <<= 4
    return text, outlook


@triton.jit
def read_forward(
    tables: DeviceTables, text: tl.tuple, state: tl.tensor
) -> tuple[tl.tensor, tl.tensor]:
    starts = no_slots()
    for _ in range(LANE_WORDS):
        starts, state = four_forward(tables, text[0], starts, state)
        text = text[1], text[2], text[3], text[4], text[5], text[6], text[7], text[0]
    return starts, state


@triton.jit
def word_starts(tables: DeviceTables, kinds: tl.tuple, text_starts: tl.tensor) -> tl.tensor:
    symbols, outlook = kinds, four_backward(tables, kinds[0], text_starts, no_slots())[1]
    is_wrong = True
    while is_wrong:
        guess = outlook
        symbols, outlook = read_backward(tables, kinds, text_starts, of_next_lane(guess))
        is_wrong = any_lane(outlook != guess)

    starts, state = four_forward(tables, symbols[7], no_slots(), no_slots())
    # With `is_wrong` again, a flag would come before the loop's tensors, which crashes Triton 3.6.
    is_unsettled = True
    while is_unsettled:
        guess = state
        starts, state = read_forward(tables, symbols, of_previous_lane(guess))
        is_unsettled = any_lane(state != guess)
    return starts


@triton.jit
def find_words(tables: DeviceTables, tile: Tile, view: View, end: tl.tensor) -> tl.tensor:
    """Returns the slots before `end` where a word starts, and leaves the others in `joined`."""
    inside = between(view.first, end)
    text_starts = load_own(tile.row_starts) | only(view.first) | ~before(end)
    starts = word_starts(tables, reload_bytes(tile.kinds), text_starts) & inside
    set_joined(tile, inside & ~starts)
    return starts
