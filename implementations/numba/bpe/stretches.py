"""Takes a stretch with no cut that is longer than a tile, such as one long word.

split.py must see where the text ends, so here the automaton of models/bpe/automaton.py reads it
from the left. A tile stops at the last word that is sure to start. If one word fills the tile, it
stops at a token, which the next tile must find again to make a seam (long_words.py).
"""

from typing import NamedTuple

from ...models.bpe.automaton import ENDS, MAY_END, RETREATS, START, STATE_MASK
from ...models.bpe.characters import ACTIVE, CLASSES, END
from ...structs import I32, U32, record
from ..common.masks import TILE_BYTES, Mask, before, between, first_of, lane_start, last_of, only
from ..common.segments import STARTS_WORD
from ..common.utf8 import code_at, is_continuation
from ..common.warp import WARP, ballot, from_lane, highest_bit, lane, low_bits, trailing_zeros
from ..language import device, u32
from .long_words import OVERLAP
from .tile import Context, Range, Resume, kind_at, resume_of, set_joined, set_resume

LONGEST_STRETCH = 1 << 20
"""A stretch has one warp to itself, so a longer segment is left to the host."""


@record
class Reading(NamedTuple):
    starts: Mask
    sure_end: I32
    """The last word reaches at least this far."""
    state: U32


@record
class Stretch(NamedTuple):
    """As much of one as a tile is sure of."""

    end: I32
    starts: Mask
    """Of its words."""
    is_closed: bool
    """Whether it ends in this tile."""
    word_goes_on: bool


@device
def _read_words(context: Context, text: Range, state: U32, ends: bool) -> Reading:
    """The lanes look 32 slots ahead, and pass over those that leave the state as it is.

    Unless the text `ends`, more of it follows.
    """
    starts = u32(0)
    position = sure_end = text.begin
    while True:
        slot = position + lane()
        kind = kind_at(context, slot) % CLASSES if slot < text.end else u32(END)
        entry = context.tables.automaton[state + kind]
        stops = slot >= text.end or entry & ~MAY_END != state or lane() == WARP - 1
        passed = trailing_zeros(ballot(stops))
        may_end = ballot(lane() <= passed and slot < text.end and entry & MAY_END != 0)
        if may_end:
            sure_end = position + highest_bit(may_end)
        entry = from_lane(entry, passed)
        position += passed

        retreats = entry & RETREATS != 0
        if position == text.end and not (ends and retreats):
            return Reading(starts, sure_end, state)
        if retreats:
            starts |= only(sure_end)
            position, state = sure_end, u32(START)
        else:
            if entry & ENDS:
                starts |= only(position)
            position, state = position + 1, u32(entry & STATE_MASK)


@device
def _can_resume_at(context: Context, slot: I32) -> bool:
    text = context.tile.text
    if is_continuation(text[slot]):
        return False
    return not context.variant.nfc or context.tables.characters[code_at(text, slot)] & ACTIVE == 0


@device
def _last_to_resume_at(context: Context, slots: Mask, begin: I32) -> I32:
    """The last of `slots` that starts a character from which NFC never looks back, or `begin`."""
    while slots != 0 and not _can_resume_at(context, lane_start() + highest_bit(slots)):
        slots &= low_bits(highest_bit(slots))
    return last_of(slots | only(begin))


@device
def find_stretch_words(context: Context, text: Range, is_closed: bool) -> Stretch:
    reading = _read_words(context, text, resume_of(context).state, is_closed)
    end, word_goes_on = text.end, not is_closed and first_of(reading.starts) == TILE_BYTES
    if word_goes_on:
        end = reading.sure_end
    elif not is_closed:
        end = _last_to_resume_at(context, reading.starts, text.begin)
    inside = between(text.begin, end)
    starts = (reading.starts | only(text.begin)) & inside
    set_joined(context, inside & ~starts)
    return Stretch(end, starts, is_closed, word_goes_on)


@device
def has_part(context: Context, stretch: Stretch) -> bool:
    """Whether the tile holds only a part of its first word."""
    return stretch.word_goes_on or resume_of(context).state != START


@device
def _token_bytes_at(tokens: Mask, first: I32) -> I32:
    return first_of(tokens & ~before(first + 1)) - first


@device
def finish_stretch(context: Context, stretch: Stretch, text: Range) -> I32:
    """Once the words are merged. Returns where the next tile starts: `text.begin` on failure."""
    begin, resume = text.begin, resume_of(context)
    tokens = ~context.tile.inner[lane()] | ~before(text.end)
    if resume.state != START:
        if _token_bytes_at(tokens, begin) != resume.token_bytes:
            return begin
        if context.variant.spans and lane() == 0:
            context.tile.span_ends[begin] &= ~STARTS_WORD
    if not stretch.word_goes_on:
        set_resume(context, Resume(not stretch.is_closed, START, 0))
        return text.end
    end = _last_to_resume_at(context, tokens & before(text.end - OVERLAP), begin)
    # No word was listed, so the kinds are still there.
    state = _read_words(context, Range(begin, end), resume.state, False).state
    set_resume(context, Resume(True, state, _token_bytes_at(tokens, end)))
    return end
