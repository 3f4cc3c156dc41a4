"""Merges a long word with the whole warp, in parts.

A row of tokens is a word's encoding if each two neighbours are the encoding of their own bytes. So
two runs of tokens that were merged apart can be joined at a *seam*, if some earlier merging had the
same two tokens side by side there.
"""

from ...structs import I32, U32
from ..common.masks import TILE_BYTES, Mask, before, first_of, only, slots_from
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
OVERLAP = 192
"""A tile's last tokens may change with the rest of their word, so this much is merged again.

Any word that is merged here, whole or in parts, is longer.
"""
_PART = 36  # with 32, all lanes would use one bank of shared memory
_MOST_TRIES = 2  # before one lane merges it all, as a run of spaces needs


@device
def long_word_starts(context: Context, starts: Mask) -> Mask:
    """Those of `starts` whose words fill `_LONG_WORD_LANES` of the following lanes."""
    unjoined = ~context.tile.joined[lane()]
    unfilled = u32(join(ALL_LANES, ballot(unjoined != 0)) >> lane() + 1)
    is_long = unfilled & low_bits(_LONG_WORD_LANES) == 0
    return starts & bits_from(highest_bit(unjoined)) if is_long else u32(0)


@device
def _merge_from(context: Context, word: Range, begin: I32, has_part: bool) -> None:
    """Each lane that `has_part` merges from its `begin` to the next such lane's."""
    sync_warp()
    later = ballot(has_part) & bits_from(lane() + 1)
    next_begin = from_lane(begin, trailing_zeros(later) % WARP)
    part = Range(begin, next_begin if later else word.end)
    if has_part:
        begin_word(context, part)
    sync_warp()
    merger = start_merging(context, part) if has_part else idle_merger()
    while any_lane(not is_idle(merger)):
        if not is_idle(merger):
            merger = merge_step(context, merger)
        merger = follow_runs(context, merger)
        sync_warp()
    if context.variant.spans and has_part and begin != word.begin:
        context.tile.span_ends[begin] &= ~STARTS_WORD
    sync_warp()


@device
def _middle_of(tokens: U32) -> U32:
    """The last token up to the middle that is neither the first nor the last of all, if any."""
    fitting = tokens & bits_from(1) & low_bits(min(highest_bit(tokens), _PART // 2 + 1))
    return fitting & bits_from(highest_bit(fitting))


@device
def _around(tokens: U32, seam: U32) -> U32:
    """From the start of the token before the seam, through the start of the second one after it."""
    earlier = tokens & seam - 1
    later = tokens & ~earlier & ~seam
    return bits_from(highest_bit(earlier)) & (later ^ later - 1) if seam else u32(0)


@device
def _merge(context: Context, word: Range) -> None:
    """Each lane merges a part, and picks a seam near its middle.

    Then it merges from there to the next seam. A seam that has not kept its two tokens is given up.
    Sets of slots count from `begin`.
    """
    begin = word.begin + _PART * lane()
    has_middle = lane() > 0 and begin + _PART <= word.end
    start, first_tokens, tries = u32(begin < word.end), u32(0), i32(0)
    while True:
        _merge_from(context, word, begin + highest_bit(start), start != 0)
        tokens = ~slots_from(context.tile.inner, begin) if has_middle else u32(0)
        if tries == 0:
            first_tokens = tokens
            start = _middle_of(tokens) if has_middle else u32(lane() == 0)
        holds = (tokens ^ first_tokens) & _around(first_tokens, start) == 0
        if all_lanes(holds and tries > 0):
            return
        if has_middle and (not holds or tries == _MOST_TRIES):
            start = u32(0)
        tries += 1


@device
def _may_be_unreachable(context: Context, begin: I32) -> bool:
    """With `ignore_merges`, whether a token that merging would not make could be this word."""
    front = Range(begin, begin + OVERLAP)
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
