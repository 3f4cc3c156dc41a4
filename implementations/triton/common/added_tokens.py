"""Chooses among the matches of added tokens: the leftmost, then the longest, never overlapping."""

from typing import NamedTuple

import triton
import triton.language as tl

from ...models import added
from .masks import before, between, first_in_lane, lane_start, no_slots, of_previous_lane
from .warp import LANES, any_lane

# An added token's entry in the trie is its id with these flags.
LSTRIP = tl.constexpr(added.LSTRIP)
RSTRIP = tl.constexpr(added.RSTRIP)
SINGLE_WORD = tl.constexpr(added.SINGLE_WORD)
NEEDS_HOST = tl.constexpr(added.NEEDS_HOST)

IS_WORD = tl.constexpr(added.IS_WORD)
"""In an entry of any model's `characters`."""


class Match(NamedTuple):
    """One for each lane."""

    end: tl.tensor
    """0 if there is no match."""
    counts: tl.tensor
    """A `single_word` token beside a word does not, but hides others all the same."""


class Matches(NamedTuple):
    """Masks."""

    starts: tl.tensor
    covered: tl.tensor
    """All their slots."""
    taken: tl.tensor
    """Those of the matches that count."""


@triton.jit
def begin_with(arriving: Match) -> Matches:
    slots = before(arriving.end)
    return Matches(no_slots(), slots, tl.where(arriving.counts, slots, 0))


@triton.jit
def add_match(chosen: Matches, start: tl.tensor, match: Match) -> Matches:
    slots = between(start, match.end)
    starts = chosen.starts | slots & before(start + 1)
    return Matches(starts, chosen.covered | slots, chosen.taken | tl.where(match.counts, slots, 0))


@triton.jit
def from_previous_lane(last: Match) -> Match:
    """What reaches into each lane's slots, given each one's last match."""
    end, counts = of_previous_lane(last.end), of_previous_lane(last.counts.to(tl.int32))
    reaches = end > lane_start()
    return Match(tl.where(reaches, end, 0), reaches & (counts != 0))


@triton.jit
def choose_matches(matcher: tl.tuple, candidates: tl.tensor, match_at: tl.constexpr) -> Matches:
    """`match_at(matcher, start, active)` gives a `Match`, or none in a lane that is not active.

    Each lane chooses in its own slots, as if nothing reached into them, and again whenever it
    learns of a match that does. Choices soon fall into step, so two rounds are usual.
    """
    arriving = Match(tl.zeros((LANES,), tl.int32), tl.zeros((LANES,), tl.int1))
    chosen = begin_with(arriving)
    is_unsettled = True
    while is_unsettled:
        last, chosen = arriving, begin_with(arriving)
        while any_lane(candidates & ~chosen.covered != 0):
            untried = candidates & ~chosen.covered
            start = first_in_lane(untried)
            match = match_at(matcher, start, untried != 0)
            found = match.end != 0
            candidates ^= tl.where(found, 0, untried & ~(untried - 1))
            chosen = add_match(chosen, start, match)
            last = Match(
                tl.where(found, match.end, last.end), tl.where(found, match.counts, last.counts)
            )
        news = from_previous_lane(last)
        is_unsettled = any_lane((news.end != arriving.end) | (news.counts != arriving.counts))
        arriving = news
    return chosen
