"""Turns words into tokens."""

from ...structs import I32, I64
from ..common.masks import Mask, make_list, sift_words, unlisted
from ..common.segments import Segment, narrow_ids
from ..common.warp import all_lanes, lane, sync_warp
from ..language import device
from .long_words import Words, listed_words
from .lookups import whole_word
from .splitters import split_alphanumeric_words, split_any_words
from .tile import Context, put_token


@device
def encode_words(context: Context, starts: Mask, joined: Mask, decoded: Mask) -> Mask:
    """Leaves the tokens of the words that begin at `starts` in their slots, and returns those.

    `joined` holds the words' other slots, and `decoded` those that are not plain ASCII.
    """
    tile = context.tile
    tile.joined[lane()] = joined
    tile.tokens[lane()] = starts  # until a word's token is retracted
    # One loop takes all the misses: two would each wait for their longest word.
    is_alphanumeric = not context.variant.hash_file and all_lanes(decoded == 0)
    listing = unlisted(starts)
    while not listing.is_last:
        listing = make_list(tile.listed, listing.left_over)
        misses = sift_words(context, listing.length, whole_word, put_token)
        if is_alphanumeric:
            split_alphanumeric_words(context, misses)
        else:
            split_any_words(context, listed_words(context), misses)
    return tile.tokens[lane()]


@device
def split_long_word(context: Context, segment: Segment, staged: I64, chars: I32) -> I32:
    """Returns the number of its tokens."""
    if lane() == 0:
        context.tile.long_word_tokens[0] = 0
    sync_warp()
    split_any_words(
        context, Words(True, staged, chars, narrow_ids(context.chunk, segment)), min(chars, 1)
    )
    return context.tile.long_word_tokens[0]
