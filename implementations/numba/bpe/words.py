"""Turns words into tokens."""

from ...structs import I32, U32
from ..common.masks import Mask, make_list, sift_words, unlisted
from ..common.warp import WARP, lane, sync_warp
from ..common.words import find_long_word, find_whole_word
from ..language import device, i32
from .long_words import long_word_starts, merge_long_words
from .merges import begin_word, listed_word, merge_words, take_unreachable
from .tile import Context, put_token


@device
def _whole_word(context: Context, begin: I32, length: I32) -> U32:
    return find_whole_word(context.tables, context.tile.text, begin, length)


@device
def _long_word(context: Context, begin: I32, length: I32) -> U32:
    return find_long_word(context.tables, context.tile.text, begin, length)


@device
def _begin_words(context: Context, count: I32) -> None:
    """All lanes do this together, before they start merging at their own pace."""
    done = i32(0)
    while done < count:
        if done + lane() < count:
            word = listed_word(context, done + lane())
            if not (context.variant.unreachable_tokens and take_unreachable(context, word)):
                begin_word(context, word)
        sync_warp()
        done += WARP


@device
def encode_words(context: Context, starts: Mask, part_start: Mask) -> Mask:
    """Leaves the ids of the words at `starts` in their tokens' first slots, and returns those.

    One that begins at `part_start` is not a whole word.
    """
    context.tile.inner[lane()] = ~starts
    long_starts = long_word_starts(context, starts) | part_start
    merge_long_words(context, long_starts)
    listing = unlisted(starts & ~long_starts)
    while not listing.is_last:
        listing = make_list(context.tile.listed, listing.left_over)
        misses = sift_words(context, listing.length, _whole_word, put_token)
        misses = sift_words(context, misses, _long_word, put_token)
        _begin_words(context, misses)
        merge_words(context, misses)
    return ~context.tile.inner[lane()]
