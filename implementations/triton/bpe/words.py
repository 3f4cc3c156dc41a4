"""Turns words into tokens."""

import triton
import triton.language as tl

from ..common.masks import make_list, reach_from, sift_words
from ..common.warp import split_words
from ..common.words import WholeWord, find_whole_word
from .merges import finish, idle_merger, is_idle, start, step
from .tile import Encoder, Range, add_own, put_token


@triton.jit
def look_up(encoder: Encoder, begin: tl.tensor) -> WholeWord:
    tile = encoder.tile
    return find_whole_word(encoder.tables, tile.text, begin, reach_from(tile.joined, begin))


@triton.jit
def keep(encoder: Encoder, begin: tl.tensor, word: WholeWord, active: tl.tensor) -> None:
    put_token(encoder, Range(begin, begin + word.length), word.id, True, active)


@triton.jit
def encode_words(encoder: Encoder, starts: tl.tensor) -> None:
    """Leaves the tokens of the words that begin at `starts` in their slots, and in `tokens`."""
    tile = encoder.tile
    add_own(tile.tokens, starts)
    has_more = True
    while has_more:
        listing = make_list(tile.list, starts)
        misses = sift_words(encoder, tile.list, listing.size, look_up, keep)
        split_words(encoder, misses, idle_merger(), is_idle, start, step, finish)
        starts, has_more = listing.left, ~listing.is_last
