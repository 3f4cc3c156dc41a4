"""A run of one pair, such as spaces make, is joined with no lookups."""

from ...models.bpe.fields import NO_PAIR, POSITION_BITS
from ...structs import I32, U32
from ..common.warp import any_lane, sync_warp
from ..language import device, i32, u32
from .merges import (
    POSITION_MASK,
    Merger,
    has_rank,
    is_idle,
    join_tokens,
    length_in,
    made_by,
    token_ending_at,
)
from .tile import Context, Range


@device
def _follows_twins(context: Context, word: Range, first: I32, token: U32) -> bool:
    """Whether both of the two tokens before slot `first` are `token`."""
    if first <= word.begin:
        return False
    before = token_ending_at(context, first - 1)
    last = first - before.length
    if before.id != token or last <= word.begin:
        return False
    return token_ending_at(context, last - 1).id == token


@device
def follow_runs(context: Context, merger: Merger) -> Merger:
    """All lanes call it.

    If the two tokens before a lane's best pair are what that pair makes, each join of the run
    leaves the same pairs as theirs did, and none of those comes sooner. The last join has another
    neighbour, and is left to `merge_step`.
    """
    slots, word, best = context.tile.slots, merger.word, merger.best
    rank, first = best >> POSITION_BITS, i32(best & POSITION_MASK)
    made = u32(0) if is_idle(merger) else made_by(context, rank)
    goes_on = not is_idle(merger) and _follows_twins(context, word, first, made)
    length = left_bytes = i32(0)
    twins = u32(NO_PAIR)  # the first slot of such a token before another
    if goes_on:
        length, left_bytes = length_in(slots[first - 1]), length_in(slots[first + 1])
        twins = slots[first - 2 * length]
    while True:
        end = first + length
        goes_on = goes_on and has_rank(slots, word, end, rank)
        goes_on = goes_on and length_in(slots[end + 1]) == left_bytes
        if not any_lane(goes_on):
            return Merger(word, best)
        if goes_on:
            if twins < NO_PAIR:
                twins += length
            slots[first - length] = twins
            join_tokens(context, word, Range(first, end), first + left_bytes, made)
            best += length
        sync_warp()
        first = end
