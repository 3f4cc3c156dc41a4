"""Turns words into tokens."""

from ...models.ids import NO_ID
from ...structs import I32, I64
from ..common.masks import Mask, reach_from
from ..common.segments import Segment, narrow_ids
from ..common.warp import WARP, all_lanes, ballot, count_ones, lane, low_bits, sync_warp
from ..language import device, i32
from .long_words import Words, listed_words, word_at
from .lookups import whole_word
from .splitters import (
    Splitter,
    give_up,
    idle_splitter,
    is_idle,
    start_alphanumeric_word,
    start_word,
    step,
    step_alphanumeric,
)
from .tile import Context, make_list, put_token, unlisted


@device
def _run_until_idle(
    context: Context, words: Words, splitter: Splitter, idle_lanes: I32, is_alphanumeric: bool
) -> Splitter:
    while True:
        steps = i32(0)
        while steps < context.variant.steps_per_check:
            if not is_idle(splitter, is_alphanumeric):
                if is_alphanumeric:
                    splitter = step_alphanumeric(context, splitter)
                else:
                    splitter = step(context, words, splitter)
            steps += 1
        if count_ones(ballot(is_idle(splitter, is_alphanumeric))) >= idle_lanes:
            return splitter


@device
def split_words(context: Context, words: Words, count: I32, is_alphanumeric: bool) -> None:
    """Splits words across the warp. Lanes that have finished a word take the next ones.

    `is_alphanumeric` is constant at each call, and stands in for a template's parameter.
    """
    splitter = idle_splitter()
    taken = i32(0)
    while taken < count:
        idle = ballot(is_idle(splitter, is_alphanumeric))
        index = taken + count_ones(idle & low_bits(lane()))
        if is_idle(splitter, is_alphanumeric) and index < count:
            word = word_at(context, words, index)
            if is_alphanumeric:
                splitter = start_alphanumeric_word(context, word)
            else:
                splitter = start_word(context, words, splitter, word)
        taken += count_ones(idle)
        enough_idle = context.variant.refill_lanes if taken < count else i32(WARP)
        splitter = _run_until_idle(context, words, splitter, enough_idle, is_alphanumeric)
        if is_idle(splitter, is_alphanumeric) and splitter.piece_begin < splitter.word.end:
            splitter = give_up(context, words, splitter)
        sync_warp()


@device
def _look_up_whole_words(context: Context, count: I32) -> I32:
    """Gives its id to each listed word that is one token. Keeps the others, and counts them."""
    tile = context.tile
    done = misses = i32(0)
    while done < count:
        active = done + lane() < count
        begin = tile.listed[min(done + lane(), count - 1)]
        length = reach_from(tile.joined, begin)
        token = whole_word(context, begin, length)
        missing = ballot(active & (token == NO_ID))
        sync_warp()  # a word's load takes in the slots of its neighbours
        if active & (token != NO_ID):
            put_token(context, begin, begin + length - 1, token, True)
        if active & (token == NO_ID):
            tile.listed[misses + count_ones(missing & low_bits(lane()))] = begin
        misses += count_ones(missing)
        sync_warp()
        done += WARP
    return misses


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
        listing = make_list(tile, listing.left_over)
        misses = _look_up_whole_words(context, listing.length)
        if is_alphanumeric:
            split_words(context, listed_words(context), misses, True)
        else:
            split_words(context, listed_words(context), misses, False)
    return tile.tokens[lane()]


@device
def split_long_word(context: Context, segment: Segment, staged: I64, chars: I32) -> I32:
    """Returns the number of its tokens."""
    if lane() == 0:
        context.tile.long_word_tokens[0] = 0
    sync_warp()
    split_words(
        context,
        Words(True, staged, chars, narrow_ids(context.chunk, segment)),
        min(chars, 1),
        False,
    )
    return context.tile.long_word_tokens[0]
