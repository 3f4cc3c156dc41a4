"""Merges a long word with the whole warp, in parts.

A row of tokens is a word's encoding if each two neighbours are the encoding of their own bytes. So
two runs of tokens that were merged apart can be joined at a *seam*, if some earlier merging had the
same two tokens side by side there.
"""

from ...structs import I32
from ..common.masks import (
    LANE_BYTES,
    TILE_BYTES,
    Mask,
    before,
    between,
    first_of,
    lane_start,
    only,
)
from ..common.segments import STARTS_WORD
from ..common.warp import (
    ALL_LANES,
    WARP,
    all_lanes,
    any_lane,
    ballot,
    bits_from,
    from_lane,
    highest_bit,
    join,
    lane,
    low_bits,
    sync_warp,
    trailing_zeros,
)
from ..language import device, i32, u32
from .merges import begin_word, idle_merger, is_idle, merge_step, search_unreachable, start_merging
from .runs import follow_runs
from .tile import Context, Range

_LONG_WORD_LANES = 8
_LONG_WORD = _LONG_WORD_LANES * LANE_BYTES
_MOST_TRIES = 2  # before one lane merges it all, as a run of spaces needs


@device
def long_word_starts(context: Context, starts: Mask) -> Mask:
    """Those of `starts` whose words fill `_LONG_WORD_LANES` of the following lanes."""
    unjoined = ~context.tile.joined[lane()]
    unfilled = u32(join(ALL_LANES, ballot(unjoined != 0)) >> lane() + 1)
    is_long = unfilled & low_bits(_LONG_WORD_LANES) == 0
    return starts & bits_from(highest_bit(unjoined)) if is_long else u32(0)


@device
def _merge_from(context: Context, word: Range, start: Mask) -> Mask:
    """A lane with a `start` merges up to the next such lane's. Returns where tokens start."""
    begin = lane_start() + highest_bit(start)
    later = ballot(start != 0) & bits_from(lane() + 1)
    next_begin = from_lane(begin, trailing_zeros(later) % WARP)
    part = Range(begin, next_begin if later else word.end)
    sync_warp()
    if start:
        begin_word(context, part)
    sync_warp()
    merger = start_merging(context, part) if start else idle_merger()
    while any_lane(not is_idle(merger)):
        if not is_idle(merger):
            merger = merge_step(context, merger)
        merger = follow_runs(context, merger)
        sync_warp()
    if context.variant.spans and start != 0 and begin != word.begin:
        context.tile.span_ends[begin] &= ~STARTS_WORD
    sync_warp()
    return ~context.tile.inner[lane()]


@device
def _middle_of(tokens: Mask) -> Mask:
    """A token that is neither the lane's first nor its last, if there is one in the first half."""
    fitting = tokens & bits_from(1) & low_bits(min(highest_bit(tokens), LANE_BYTES // 2 + 1))
    return fitting & bits_from(highest_bit(fitting))


@device
def _around_seam(tokens: Mask, seam: Mask) -> Mask:
    """From the start of the token before the seam, through the start of the second one after it."""
    earlier = tokens & seam - 1
    later = tokens & ~earlier & ~seam
    return bits_from(highest_bit(earlier)) & (later ^ later - 1) if seam else u32(0)


@device
def _merge(context: Context, word: Range) -> None:
    """Each lane merges its own slots, and picks a seam near their middle.

    Then it merges from there to the next seam. A seam that has not kept its two tokens is given up.
    """
    inside, head = between(word.begin, word.end), only(word.begin)
    first_tokens = _merge_from(context, word, inside & ~(inside << 1))
    seam = _middle_of(first_tokens) if ~inside == 0 else u32(0)
    around = _around_seam(first_tokens, seam)
    tries = i32(1)
    while True:
        tokens = _merge_from(context, word, head if head else seam)
        holds = head != 0 or (tokens ^ first_tokens) & around == 0
        if all_lanes(holds):
            return
        if not holds or tries == _MOST_TRIES:
            seam = around = u32(0)
        tries += 1


@device
def _may_be_unreachable(context: Context, begin: I32) -> bool:
    """With `ignore_merges`, whether a token that merging would not make is as long as this."""
    front = Range(begin, begin + _LONG_WORD)
    return search_unreachable(context, front).position == front.end


@device
def merge_long_words(context: Context, starts: Mask) -> None:
    begin = first_of(starts)
    while begin != TILE_BYTES:
        after = ~before(begin + 1)
        _merge(context, Range(begin, first_of(~context.tile.joined[lane()] & after)))
        if context.variant.unreachable_tokens and _may_be_unreachable(context, begin):
            context.tile.rare[lane()] |= only(begin)
        begin = first_of(starts & after)
