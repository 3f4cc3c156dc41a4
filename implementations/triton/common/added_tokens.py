"""Chooses among the matches of added tokens: the leftmost, then the longest, never overlapping."""

from typing import NamedTuple

import triton
import triton.language as tl

from ...models import added
from .masks import before, lane_start, no_slots, of_previous_lane
from .search import restart, search_from
from .warp import LANES, any_lane, highest_bit, sync_lanes

# An added token's entry in the trie is its id with these flags.
LSTRIP = tl.constexpr(added.LSTRIP)
RSTRIP = tl.constexpr(added.RSTRIP)
SINGLE_WORD = tl.constexpr(added.SINGLE_WORD)
NEEDS_HOST = tl.constexpr(added.NEEDS_HOST)

IS_WORD = tl.constexpr(added.IS_WORD)
"""In an entry of any model's `characters`."""

_STEPS_PER_CHECK = tl.constexpr(3)


class Match(NamedTuple):
    """One for each lane."""

    end: tl.tensor
    """0 if there is no match."""
    counts: tl.tensor
    """A `single_word` token beside a word does not, but hides others all the same."""


class Matches(NamedTuple):
    starts: tl.tensor
    """This and the next two are masks."""
    covered: tl.tensor
    """All their slots."""
    taken: tl.tensor
    """Those of the matches that count."""
    last: Match


@triton.jit
def begin_with(arriving: Match) -> Matches:
    slots = before(arriving.end)
    return Matches(no_slots(), slots, tl.where(arriving.counts, slots, 0), arriving)


@triton.jit
def extend(chosen: Matches, more: Matches, slots: tl.tensor, active: tl.tensor) -> Matches:
    """By what `more` has in `slots`, which are none in a lane that is not active."""
    end = tl.where(active, more.last.end, chosen.last.end)
    return Matches(
        chosen.starts | more.starts & slots,
        chosen.covered | more.covered & slots,
        chosen.taken | more.taken & slots,
        Match(end, tl.where(active, more.last.counts, chosen.last.counts)),
    )


@triton.jit
def add_match(chosen: Matches, first: tl.tensor, match: Match) -> Matches:
    """`first` is the bit of the slot where it starts."""
    slots = before(match.end) & ~(first - 1)
    more = Matches(first, slots, tl.where(match.counts, slots, 0), match)
    return extend(chosen, more, slots, match.end != 0)


@triton.jit
def from_previous_lane(last: Match) -> Match:
    """What reaches into each lane's slots, given each one's last match."""
    end, counts = of_previous_lane(last.end), of_previous_lane(last.counts.to(tl.int32))
    reaches = end > lane_start()
    return Match(tl.where(reaches, end, 0), reaches & (counts != 0))


@triton.jit
def choose_in_lane(
    matcher: tl.tuple,
    root: tl.tensor,
    candidates: tl.tensor,
    arriving: Match,
    earlier: Matches,
    step: tl.constexpr,
    judge: tl.constexpr,
) -> tuple[Matches, tl.tensor]:
    """Also returns the candidates, less those at which nothing matches.

    Once it comes to a start that was chosen `earlier`, the rest is as it was. No lane waits for
    another's search to end.
    """
    chosen = begin_with(arriving)
    search = search_from(root, lane_start(), tl.zeros((LANES,), tl.int1))
    untried = candidates & ~chosen.covered
    while any_lane(untried != 0):
        first = untried & ~(untried - 1)
        is_known = first & earlier.starts != 0
        chosen = extend(chosen, earlier, tl.where(is_known, ~(first - 1), 0), is_known)
        untried = tl.where(is_known, 0, untried)

        start = lane_start() + highest_bit(first)
        search = restart(search, root, start, (untried != 0) & search.is_over)
        for _ in tl.static_range(_STEPS_PER_CHECK):
            search = step(matcher, search)
        is_done = (untried != 0) & search.is_over
        match = judge(matcher, start, search, is_done)
        candidates ^= tl.where(is_done & (match.end == 0), first, 0)
        chosen = add_match(chosen, first, match)
        untried &= candidates & ~chosen.covered
    return chosen, candidates


@triton.jit
def choose_matches(
    matcher: tl.tuple,
    root: tl.tensor,
    candidates: tl.tensor,
    step: tl.constexpr,
    judge: tl.constexpr,
) -> Matches:
    """Each lane chooses in its own slots, as if nothing reached into them, and again whenever it
    learns of a match that does. Choices soon fall into step, so later rounds are few and short.

    `step(matcher, search)` advances the searches that are not over. `judge(matcher, start, search,
    active)` gives a `Match`, or none in a lane that is not active.
    """
    arriving = Match(tl.zeros((LANES,), tl.int32), tl.zeros((LANES,), tl.int1))
    chosen = begin_with(arriving)
    is_unsettled = True
    while is_unsettled:
        chosen, candidates = choose_in_lane(
            matcher, root, candidates, arriving, chosen, step, judge
        )
        sync_lanes()
        news = from_previous_lane(chosen.last)
        is_unsettled = any_lane((news.end != arriving.end) | (news.counts != arriving.counts))
        arriving = news
    return chosen
