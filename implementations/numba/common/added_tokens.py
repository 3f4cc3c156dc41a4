"""Chooses among the matches of added tokens: the leftmost, then the longest, never overlapping.

Each lane chooses in its own slots, as if nothing reached into them, and again whenever it learns of
a match that does. Choices soon fall into step, so two rounds are usual.
"""

from typing import NamedTuple

from ...structs import I32, record
from ..language import device, i32, u32
from .masks import Mask, before, between, lane_start, of_previous_lane


@record
class Match(NamedTuple):
    end: I32
    """0 if there is no match."""
    counts: bool
    """A `single_word` token beside a word does not, but hides others all the same."""


@record
class Matches(NamedTuple):
    starts: Mask
    covered: Mask
    """All their slots."""
    taken: Mask
    """Those of the matches that count."""


@device
def begin_with(arriving: Match) -> Matches:
    slots = before(arriving.end)
    return Matches(0, slots, slots if arriving.counts else u32(0))


@device
def add_match(chosen: Matches, start: I32, match: Match) -> Matches:
    slots = between(start, match.end)
    taken = chosen.taken | (slots if match.counts else u32(0))
    return Matches(chosen.starts | between(start, start + 1), chosen.covered | slots, taken)


@device
def from_previous_lane(last: Match) -> Match:
    """What reaches into the lane's slots, given each lane's last match."""
    end = i32(of_previous_lane(last.end))
    counts = of_previous_lane(1 if last.counts else 0) != 0
    return Match(end, counts) if end > lane_start() else Match(0, False)
