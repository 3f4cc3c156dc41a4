"""A run of one pair, such as spaces make, is joined with no lookups."""

import triton
import triton.language as tl

from ..common.memory import load, store
from ..common.warp import any_lane
from .merges import (
    POSITION_MASK,
    Merger,
    has_rank,
    is_idle,
    join,
    length_in,
    made_by,
    token_ending_at,
)
from .tables import NO_PAIR, POSITION_BITS
from .tile import Encoder, Range, Tile


@triton.jit
def follow_runs(encoder: Encoder, merger: Merger) -> Merger:
    """If the two tokens before a lane's best pair are what that pair makes, each join of the run
    leaves the same pairs as theirs did, and none of those comes sooner. The last join has another
    neighbour, and is left to `step`.
    """
    tile, word = encoder.tile, merger.word
    rank, first = merger.best >> POSITION_BITS, (merger.best & POSITION_MASK).to(tl.int32)
    in_run = ~is_idle(merger) & (first > word.begin)
    made = token_ending_at(encoder, first - 1, in_run)
    last = first - made.length
    in_run &= (made.id == made_by(encoder, rank, in_run)) & (last > word.begin)
    in_run &= token_ending_at(encoder, last - 1, in_run).id == made.id

    twins = load(tile.slots + last - made.length, in_run)  # the first slot of one before another
    left_bytes = length_in(load(tile.slots + first + 1, in_run))
    in_run = is_repeated(tile, word, first + made.length, rank, left_bytes, in_run)
    while any_lane(in_run):
        twins += tl.where(twins < NO_PAIR, made.length, 0).to(tl.uint32)
        store(tile.slots + first - made.length, twins, in_run)
        join(encoder, word, Range(first, first + made.length), first + left_bytes, made.id, in_run)
        first += tl.where(in_run, made.length, 0)
        in_run = is_repeated(tile, word, first + made.length, rank, left_bytes, in_run)
    return Merger(word, rank << POSITION_BITS | first.to(tl.uint32))


@triton.jit
def is_repeated(
    tile: Tile,
    word: Range,
    first: tl.tensor,
    rank: tl.tensor,
    left_bytes: tl.tensor,
    active: tl.tensor,
) -> tl.tensor:
    """Whether the run's pair is at `first` too."""
    active = has_rank(load(tile.slots + first, active & (first < word.end), NO_PAIR), rank)
    return active & (length_in(load(tile.slots + first + 1, active)) == left_bytes)
