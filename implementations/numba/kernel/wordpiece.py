"""Turns words into tokens."""

from warppiece.implementations.numba.arguments import WARP
from warppiece.implementations.numba.kernel.alphanumeric import split_alphanumeric_words
from warppiece.implementations.numba.kernel.lookups import whole_word
from warppiece.implementations.numba.kernel.masks import Mask, reach_from
from warppiece.implementations.numba.kernel.segments import Segment, narrow_ids
from warppiece.implementations.numba.kernel.splitter import split_words
from warppiece.implementations.numba.kernel.warp import (
    all_lanes,
    ballot,
    count_ones,
    lane,
    low_bits,
    sync_warp,
)
from warppiece.implementations.numba.kernel.window import Job, make_list, put_token, unlisted
from warppiece.implementations.numba.kernel.words import Words, listed_words
from warppiece.implementations.numba.language import I32, I64, device, i32
from warppiece.implementations.tables.trie import NO_ID


@device
def _look_up_whole_words(job: Job, count: I32) -> I32:
    """Gives its id to each listed word that is one token. Keeps the others, and counts them."""
    window = job.window
    done = misses = i32(0)
    while done < count:
        active = done + lane() < count
        begin = window.listed[min(done + lane(), count - 1)]
        length = reach_from(window.joined, begin)
        token = whole_word(job, begin, length)
        missing = ballot(active & (token == NO_ID))
        sync_warp()  # a word's load takes in the slots of its neighbours
        if active & (token != NO_ID):
            put_token(job, begin, begin + length - 1, token, True)
        if active & (token == NO_ID):
            window.listed[misses + count_ones(missing & low_bits(lane()))] = begin
        misses += count_ones(missing)
        sync_warp()
        done += WARP
    return misses


@device
def encode_words(job: Job, starts: Mask, joined: Mask, decoded: Mask) -> Mask:
    """Leaves the tokens of the words that begin at `starts` in their slots, and returns those.

    `joined` holds the words' other slots, and `decoded` those that are not plain ASCII.
    """
    window = job.window
    window.joined[lane()] = joined
    window.tokens[lane()] = starts  # until a word's token is retracted
    # One loop takes all the misses: two would each wait for their longest word.
    is_alphanumeric = not job.variant.hash_file and all_lanes(decoded == 0)
    listing = unlisted(starts)
    while not listing.is_last:
        listing = make_list(window, listing.left_over)
        misses = _look_up_whole_words(job, listing.length)
        if is_alphanumeric:
            split_alphanumeric_words(job, misses)
        else:
            split_words(job, listed_words(job), misses)
    return window.tokens[lane()]


@device
def split_long_word(job: Job, segment: Segment, staged: I64, chars: I32) -> I32:
    """Returns the number of its tokens."""
    if lane() == 0:
        job.window.long_word_tokens[0] = 0
    sync_warp()
    split_words(job, Words(True, staged, chars, narrow_ids(job.chunk, segment)), min(chars, 1))
    return job.window.long_word_tokens[0]
