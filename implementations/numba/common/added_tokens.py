"""Chooses among the matches of added tokens: the leftmost, then the longest, never overlapping.

Each lane chooses in its own slots, as if nothing reached into them, and again whenever it learns of
a match that does. Choices soon fall into step, so later rounds are few and short.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from ...structs import I32, record
from ..language import AnyContext, device, i32, u32
from .masks import Mask, before, between, lane_start, of_previous_lane
from .search import Search, no_search, search_from
from .warp import all_lanes, any_lane, highest_bit, sync_warp

Text = TypeVar("Text", bound=Any)
"""Where to look. It has the `root` of the trie."""

_STEPS_PER_CHECK = 3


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
    last: Match


@device
def _begin_with(arriving: Match) -> Matches:
    slots = before(arriving.end)
    return Matches(0, slots, slots if arriving.counts else u32(0), arriving)


@device
def _add_match(chosen: Matches, start: I32, match: Match) -> Matches:
    slots = between(start, match.end)
    taken = chosen.taken | (slots if match.counts else u32(0))
    return Matches(chosen.starts | between(start, start + 1), chosen.covered | slots, taken, match)


@device
def _go_on_as(chosen: Matches, other: Matches, slots: Mask) -> Matches:
    return Matches(
        chosen.starts | other.starts & slots,
        chosen.covered | other.covered & slots,
        chosen.taken | other.taken & slots,
        other.last,
    )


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
    step: Callable[[AnyContext, Text, Search], Search],
    judge: Callable[[AnyContext, Text, int, Search], Match],
) -> Matches:
    """`judge` says what a search that is over has found at a start.

    No lane waits for another's search to end: most take three steps, but the longest of 32 takes
    nine. Once a lane comes to a start that it chose in the round before, the rest is as it was.
    """
    arriving = Match(0, False)
    earlier = _begin_with(arriving)
    while True:
        chosen = _begin_with(arriving)
        search = no_search()
        waiting = candidates & ~chosen.covered
        while any_lane(waiting != 0):
            first = waiting & ~(waiting - 1)
            if first & earlier.starts:
                chosen = _go_on_as(chosen, earlier, ~(first - 1))
                waiting = u32(0)
            start = lane_start() + highest_bit(first)
            if waiting != 0 and search.is_over:
                search = search_from(text.root, start)
            for _ in range(_STEPS_PER_CHECK):
                if not search.is_over:
                    search = step(context, text, search)
            if waiting != 0 and search.is_over:
                match = judge(context, text, start, search)
                if match.end == 0:
                    candidates ^= first
                else:
                    chosen = _add_match(chosen, start, match)
                waiting = candidates & ~chosen.covered
        sync_warp()
        news = _from_previous_lane(chosen.last)
        if all_lanes(news.end == arriving.end and news.counts == arriving.counts):
            return chosen
        arriving, earlier = news, chosen
