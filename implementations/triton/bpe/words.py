"""Turns words into tokens."""

import triton
import triton.language as tl

from ..common.masks import make_list, reach_from, sift_words
from ..common.warp import LANES, lane, split_words, sync_lanes
from ..common.words import WholeWord, find_long_word, find_whole_word
from .long_words import long_word_starts, merge_long_words
from .merges import (
    begin_word,
    finish,
    idle_merger,
    is_idle,
    listed_word,
    start,
    step,
    take_unreachable,
)
from .tile import Encoder, Range, add_tokens, put_token


@triton.jit
def look_up(encoder: Encoder, begin: tl.tensor) -> WholeWord:
    tile = encoder.tile
    return find_whole_word(encoder.tables, tile.text, begin, reach_from(tile.joined, begin))


@triton.jit
def look_up_long(encoder: Encoder, begin: tl.tensor) -> WholeWord:
    tile = encoder.tile
    return find_long_word(encoder.tables, tile.text, begin, reach_from(tile.joined, begin))


@triton.jit
def keep(encoder: Encoder, begin: tl.tensor, word: WholeWord, active: tl.tensor) -> None:
    put_token(encoder, Range(begin, begin + word.length), word.id, True, active)


@triton.jit
def begin_words(encoder: Encoder, count: tl.tensor) -> None:
    """All lanes do this together, before they start merging at their own pace."""
    done = 0
    while done < count:
        word = listed_word(encoder.tile, done + lane(), done + lane() < count)
        if encoder.switches.unreachable_tokens:
            is_taken = take_unreachable(encoder, word)
            word = Range(word.begin, tl.where(is_taken, word.begin, word.end))
        begin_word(encoder, word)
        done += LANES
    sync_lanes()


@triton.jit
def encode_words(encoder: Encoder, starts: tl.tensor, part_start: tl.tensor) -> None:
    """Leaves the ids of the words that begin at `starts` in the first slots of their tokens.

    One that begins at `part_start` is not a whole word.
    """
    tile = encoder.tile
    add_tokens(tile, starts)
    long_starts = long_word_starts(tile, starts) | part_start
    merge_long_words(encoder, long_starts)
    starts &= ~long_starts
    has_more = True
    while has_more:
        listing = make_list(tile.list, starts)
        misses = sift_words(encoder, tile.list, listing.size, look_up, keep)
        misses = sift_words(encoder, tile.list, misses, look_up_long, keep)
        begin_words(encoder, misses)
        split_words(encoder, misses, idle_merger(), is_idle, start, step, finish)
        starts, has_more = listing.left, ~listing.is_last
