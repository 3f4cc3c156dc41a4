"""Turns words into tokens."""

import triton
import triton.language as tl

from ..common.masks import load_own, make_list, reach_from, sift_words, store_own
from ..common.warp import any_lane
from ..common.words import WholeWord
from .lookups import whole_word
from .splitters import split_alphanumeric, split_any
from .tile import Context, put_token


@triton.jit
def look_up(context: Context, begin: tl.tensor) -> WholeWord:
    length = reach_from(context.tile.joined, begin)
    return whole_word(context.tables, context.switches, context.tile, begin, length)


@triton.jit
def keep(context: Context, begin: tl.tensor, word: WholeWord, active: tl.tensor) -> None:
    put_token(context, begin, begin + word.length - 1, word.id, True, active)


@triton.jit
def encode_words(
    context: Context, starts: tl.tensor, joined: tl.tensor, decoded: tl.tensor
) -> tl.tensor:
    """Leaves the tokens of the words that begin at `starts` in their slots, and returns those.

    `joined` holds the words' other slots, and `decoded` those that are not plain ASCII.
    """
    tile = context.tile
    store_own(tile.joined, joined)
    store_own(tile.tokens, starts)
    # One loop takes all the misses: two would each wait for their longest word.
    needs_any = any_lane(decoded != 0) | context.switches.hash_file
    has_more = True
    while has_more:
        listing = make_list(tile.entries, starts)
        misses = sift_words(context, tile.entries, listing.size, look_up, keep)
        if needs_any:
            split_any(context, misses)
        else:
            split_alphanumeric(context, misses)
        starts, has_more = listing.left, ~listing.is_last
    return load_own(tile.tokens)
