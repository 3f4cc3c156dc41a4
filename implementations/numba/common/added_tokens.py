"""Chooses among the matches of added tokens: the leftmost, then the longest, never overlapping.

Each lane chooses in its own slots, as if nothing reached into them, and again whenever it learns of
a match that does. Choices soon fall into step, so two rounds are usual.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from ...structs import I32, record
from ..language import AnyContext, device, i32, u32
from .masks import Mask, before, between, lane_start, of_previous_lane
from .warp import all_lanes, sync_warp, trailing_zeros

Text = TypeVar("Text")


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
def _begin_with(arriving: Match) -> Matches:
    slots = before(arriving.end)
    return Matches(0, slots, slots if arriving.counts else u32(0))


@device
def _add_match(chosen: Matches, start: I32, match: Match) -> Matches:
    slots = between(start, match.end)
    taken = chosen.taken | (slots if match.counts else u32(0))
    return Matches(chosen.starts | between(start, start + 1), chosen.covered | slots, taken)


@device
def _from_previous_lane(last: Match) -> Match:
    """What reaches into the lane's slots, given each lane's last match."""
    end = i32(of_previous_lane(last.end))
    counts = of_previous_lane(1 if last.counts else 0) != 0
    return Match(end, counts) if end > lane_start() else Match(0, False)


@device
def choose_matches(
    context: AnyContext,
    text: Text,
    candidates: Mask,
    match_at: Callable[[AnyContext, Text, int], Match],
) -> Matches:
    """`text` is whatever `match_at` needs to know of where to look."""
    arriving = Match(0, False)
    while True:
        last = arriving
        chosen = _begin_with(arriving)
        while candidates & ~chosen.covered != 0:
            bit = trailing_zeros(candidates & ~chosen.covered)
            match = match_at(context, text, lane_start() + bit)
            if match.end == 0:
                candidates ^= u32(1) << bit
            else:
                chosen = _add_match(chosen, lane_start() + bit, match)
                last = match
        sync_warp()
        news = _from_previous_lane(last)
        if all_lanes(news.end == arriving.end and news.counts == arriving.counts):
            return chosen
        arriving = news
