"""Chooses among the matches of added tokens: the leftmost, then the longest, never overlapping.

Each strip chooses in its own slots, as if nothing reached into them, and again whenever it learns
of a match that does. Choices soon fall into step, so two rounds are usual.
"""

from typing import NamedTuple

import triton
import triton.language as tl

from .masks import STRIPS, before, between, of_previous_strip, strip_starts


class Match(NamedTuple):
    """One for each strip."""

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
    return Matches(tl.zeros((STRIPS,), tl.uint32), slots, tl.where(arriving.counts, slots, 0))


@triton.jit
def add_match(chosen: Matches, start: tl.tensor, match: Match) -> Matches:
    slots = between(start, match.end)
    starts = chosen.starts | slots & before(start + 1)
    return Matches(starts, chosen.covered | slots, chosen.taken | tl.where(match.counts, slots, 0))


@triton.jit
def from_previous_strip(last: Match) -> Match:
    """What reaches into each strip, given each one's last match."""
    end, counts = of_previous_strip(last.end), of_previous_strip(last.counts.to(tl.int32))
    reaches = end > strip_starts()
    return Match(tl.where(reaches, end, 0), reaches & (counts != 0))
