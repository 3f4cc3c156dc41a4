"""Takes a stretch with no cut that is longer than a tile, such as one long word.

split.py must see where the text ends, so here the automaton of models/bpe/automaton.py reads it
from the left. A tile stops at the last word that is sure to start. If one word fills the tile, it
stops at a token, which the next tile must find again to make a seam (long_words.py).
"""

from typing import NamedTuple

import triton
import triton.language as tl

from ..common.masks import before, between, first_of, lane_start, last_of, load_own, no_slots, only
from ..common.memory import load
from ..common.utf8 import is_continuation
from ..common.warp import (
    LANES,
    any_lane,
    ballot,
    highest_bit,
    lane,
    lowest_bit,
    value_in_lane,
    without_highest,
)
from .long_words import OVERLAP
from .lookups import code_in_tile
from .tables import ACTIVE, CLASSES, END, ENDS, MAY_END, RETREATS, START, STATE_MASK
from .tile import Encoder, Range, Tile, continue_word, load_resume, set_joined, set_resume

LONGEST_STRETCH = tl.constexpr(1 << 20)
"""A stretch has one warp to itself, so a longer segment is left to the host."""


class Reading(NamedTuple):
    starts: tl.tensor
    sure_end: tl.tensor
    """The last word reaches at least this far."""
    state: tl.tensor


class Stretch(NamedTuple):
    """What one tile takes of it."""

    begin: tl.tensor
    end: tl.tensor
    is_closed: tl.tensor
    """Whether it ends in this tile."""
    word_goes_on: tl.tensor


@triton.jit
def read_words(encoder: Encoder, text: Range, state: tl.tensor, ends: tl.tensor) -> Reading:
    """The lanes look 32 slots ahead, and pass over those that leave the state as it is. Unless the
    text `ends`, more of it follows.
    """
    tables, tile = encoder.tables, encoder.tile
    starts, position, sure_end = no_slots(), text.begin, text.begin
    goes_on = True
    while goes_on:
        slot = position + lane()
        inside = slot < text.end
        kind = tl.load(tables.kinds + load(tile.kinds + slot, inside), mask=inside, other=END)
        entries = tl.load(tables.automaton + state + kind % CLASSES).to(tl.int32)
        stops = ~inside | (entries & ~MAY_END != state) | (lane() == LANES - 1)
        passed = lowest_bit(ballot(stops))
        may_end = inside & (lane() <= passed) & (entries & MAY_END != 0)
        sure_end = tl.max(tl.where(may_end, slot, sure_end), axis=0)
        entry = value_in_lane(entries, passed)
        position += passed

        retreats = entry & RETREATS != 0
        goes_on = (position != text.end) | ends & retreats
        if goes_on:
            position = tl.where(retreats, sure_end, position)
            starts |= tl.where(entry & (ENDS | RETREATS) != 0, only(position), 0)
            state = tl.where(retreats, START, entry & STATE_MASK)
            position += tl.where(retreats, 0, 1)
    return Reading(starts, sure_end, state)


@triton.jit
def empty_stretch(begin: tl.tensor) -> Stretch:
    return Stretch(begin, begin, tl.full((), False, tl.int1), tl.full((), False, tl.int1))


@triton.jit
def find_sure_words(
    encoder: Encoder, text: Range, is_closed: tl.tensor
) -> tuple[Stretch, tl.tensor]:
    """Returns as much of the text as is sure, and where words start in that."""
    reading = read_words(encoder, text, load_resume(encoder.tile).state, is_closed)
    end, word_goes_on = text.end, ~is_closed & ~any_lane(reading.starts != 0)
    if word_goes_on:
        end = reading.sure_end
    elif ~is_closed:
        end = last_to_resume_at(encoder, text.begin, reading.starts)
    inside = between(text.begin, end)
    starts = (reading.starts | only(text.begin)) & inside
    set_joined(encoder.tile, inside & ~starts)
    return Stretch(text.begin, end, is_closed, word_goes_on), starts


@triton.jit
def has_part(tile: Tile, stretch: Stretch) -> tl.tensor:
    """Whether the tile holds only a part of its first word."""
    return stretch.word_goes_on | (load_resume(tile).state != START)


@triton.jit
def finish_stretch(encoder: Encoder, stretch: Stretch) -> tl.tensor:
    """Once the words are merged. Returns where the next tile starts: `begin` on failure."""
    tile, begin, end = encoder.tile, stretch.begin, stretch.end
    tokens, resume = ~load_own(tile.inner) | ~before(end), load_resume(tile)
    was_in_word = resume.state != START
    continue_word(encoder, begin, was_in_word & (lane() == 0))
    if was_in_word & (token_bytes_at(tokens, begin) != resume.token_bytes):
        end = begin
    elif stretch.word_goes_on:
        end = last_to_resume_at(encoder, begin, tokens & before(end - OVERLAP))
        # No word was listed, so the kinds are still there.
        state = read_words(encoder, Range(begin, end), resume.state, stretch.is_closed).state
        set_resume(tile, True, state, token_bytes_at(tokens, end))
    else:
        set_resume(tile, ~stretch.is_closed)
    return end


@triton.jit
def token_bytes_at(tokens: tl.tensor, first: tl.tensor) -> tl.tensor:
    return first_of(tokens & ~before(first + 1)) - first


@triton.jit
def last_to_resume_at(encoder: Encoder, begin: tl.tensor, slots: tl.tensor) -> tl.tensor:
    """The last of `slots` that starts a character from which NFC never looks back, or `begin`."""
    unfit = slots != 0
    while any_lane(unfit):
        last = highest_bit(slots)
        unfit &= ~can_resume_at(encoder, lane_start() + last, unfit)
        slots = tl.where(unfit, without_highest(slots, last), slots)
        unfit &= slots != 0
    return last_of(slots | only(begin))


@triton.jit
def can_resume_at(encoder: Encoder, slot: tl.tensor, active: tl.tensor) -> tl.tensor:
    fits = active & ~is_continuation(load(encoder.tile.text + slot, active))
    if encoder.switches.nfc:
        code = code_in_tile(encoder.tile, slot, fits)
        fits &= tl.load(encoder.tables.characters + code) & ACTIVE == 0
    return fits
