"""Turns words into tokens."""

from ...structs import I32, U32
from ..common.masks import Mask, make_list, sift_words, unlisted
from ..common.warp import lane
from ..common.words import find_whole_word
from ..language import device
from .merges import merge_words
from .tile import Context, put_token


@device
def _whole_word(context: Context, begin: I32, length: I32) -> U32:
    return find_whole_word(context.tables, context.tile.text, begin, length)


@device
def encode_words(context: Context, starts: Mask) -> None:
    """Leaves the tokens of the words that begin at `starts` in their slots and in `tile.tokens`."""
    context.tile.tokens[lane()] |= starts
    listing = unlisted(starts)
    while not listing.is_last:
        listing = make_list(context.tile.listed, listing.left_over)
        merge_words(context, sift_words(context, listing.length, _whole_word, put_token))
