"""Merges a long word with the whole warp, in parts.

A row of tokens is a word's encoding if each two neighbours are the encoding of their own bytes. So
two runs of tokens that were merged apart can be joined at a *seam*, if some earlier merging had the
same two tokens side by side there.
"""

import triton
import triton.language as tl

from ..common.masks import (
    before,
    first_of,
    load_own,
    no_slots,
    only,
    slots_from,
)
from ..common.warp import (
    LANES,
    any_lane,
    ballot,
    highest_bit,
    lane,
    low_bits,
    lowest_bit,
    shuffle,
    sync_lanes,
)
from .merges import Merger, begin_word, is_idle, least_slot, search_unreachable, step
from .runs import follow_runs
from .tile import Encoder, Range, Tile, add_own, continue_word

LONG_WORD_LANES = tl.constexpr(8)
OVERLAP = tl.constexpr(192)
"""A tile's last tokens may change with the rest of their word, so this much is merged again.

Any word that is merged here, whole or in parts, is longer.
"""
PART = tl.constexpr(36)
"""With 32, all lanes would use one bank of shared memory."""
MOST_TRIES = tl.constexpr(2)
"""Before one lane merges it all, as a run of spaces needs."""


@triton.jit
def long_word_starts(tile: Tile, starts: tl.tensor) -> tl.tensor:
    """Those of `starts` whose words fill that many of the following lanes."""
    unjoined = ~load_own(tile.joined)
    filled = ballot(unjoined == 0) >> lane().to(tl.uint32) >> 1
    is_long = lowest_bit(~filled) >= LONG_WORD_LANES
    return tl.where(is_long, starts & ~low_bits(highest_bit(unjoined)), 0)


@triton.jit
def merge_long_words(encoder: Encoder, starts: tl.tensor) -> None:
    tile = encoder.tile
    while any_lane(starts != 0):
        begin = first_of(starts)
        later = ~before(begin + 1)
        starts &= later
        merge(encoder, Range(begin, first_of(~load_own(tile.joined) & later)))
        if encoder.switches.unreachable_tokens:
            add_own(tile.rare, tl.where(may_be_unreachable(encoder, begin), only(begin), 0))


@triton.jit
def merge(encoder: Encoder, word: Range) -> None:
    """Each lane merges a part, and picks a seam near its middle. Then it merges from there to the
    next seam. A seam that has not kept its two tokens is given up. Masks count from `begin`.
    """
    begin = word.begin + PART * lane()
    has_middle = (lane() > 0) & (begin + PART <= word.end)
    start, first_tokens = (begin < word.end).to(tl.uint32), no_slots()
    tries = 0
    is_unsettled = True
    while is_unsettled:
        merge_from(encoder, word, begin + highest_bit(start), start != 0)
        tokens = ~slots_from(encoder.tile.inner, tl.where(has_middle, begin, 0))
        if tries == 0:
            first_tokens = tokens
            start = tl.where(has_middle, middle_of(tokens), (lane() == 0).to(tl.uint32))
        breaks = has_middle & ((tokens ^ first_tokens) & around(first_tokens, start) != 0)
        start = tl.where(breaks | has_middle & (tries == MOST_TRIES), 0, start)
        is_unsettled = any_lane(breaks) | (tries == 0)
        tries += 1


@triton.jit
def merge_from(encoder: Encoder, word: Range, begin: tl.tensor, active: tl.tensor) -> None:
    """Each active lane merges from its `begin` to the next such lane's."""
    later = ballot(active) & ~low_bits(lane() + 1)
    end = tl.where(later != 0, shuffle(begin, lowest_bit(later)), word.end)
    part = Range(begin, tl.where(active, end, begin))
    sync_lanes()
    begin_word(encoder, part)
    merger = Merger(part, least_slot(encoder.tile, part, active))
    while any_lane(~is_idle(merger)):
        merger = follow_runs(encoder, step(encoder, merger))
    continue_word(encoder, begin, active & (begin != word.begin))
    sync_lanes()


@triton.jit
def middle_of(tokens: tl.tensor) -> tl.tensor:
    """The last token up to the middle that is neither the first nor the last of all, if any."""
    fitting = tokens >> 1 << 1 & low_bits(tl.minimum(highest_bit(tokens), PART // 2 + 1))
    return fitting & ~low_bits(highest_bit(fitting))


@triton.jit
def around(tokens: tl.tensor, seam: tl.tensor) -> tl.tensor:
    """From the start of the token before the seam, through the start of the second one after it."""
    earlier = tokens & (seam - 1)
    later = tokens & ~earlier & ~seam
    return tl.where(seam != 0, ~low_bits(highest_bit(earlier)) & (later ^ (later - 1)), 0)


@triton.jit
def may_be_unreachable(encoder: Encoder, begin: tl.tensor) -> tl.tensor:
    """With `ignore_merges`, whether a token that merging would not make could be this word.

    All lanes make the same search.
    """
    front = Range(tl.full((LANES,), begin, tl.int32), begin + OVERLAP)
    return search_unreachable(encoder, front).position == front.end
