"""Merges a word a lane in its slots, a join a step.

A token's first slot holds the rank of its pair with the next token, above its own position. So the
least slot of the word is the best pair, and the leftmost on a tie. Any later slot is greater than
all of those, and a token's second and last hold its id and length.
"""

from typing import NamedTuple

import triton
import triton.language as tl

from ..common.masks import add_slot, end_of_word
from ..common.memory import array_at, load, load_vector, store
from ..common.search import search_from
from ..common.trie import NO_ID, RARE_ID, WORD_ROOT
from ..common.warp import LANES, any_lane, funnel_right
from .lookups import probe, ranks_of, step_search, value_of
from .tile import Encoder, Range, Tile, put_token

POSITION_BITS = tl.constexpr(10)
POSITION_MASK = tl.constexpr((1 << POSITION_BITS.value) - 1)
NO_PAIR = tl.constexpr(NO_ID.value << POSITION_BITS.value)
LATER_SLOT = tl.constexpr(1 << 31)
LONG_WORD = tl.constexpr(32)


class Merger(NamedTuple):
    word: Range
    """Empty in a lane that has none."""
    best: tl.tensor


@triton.jit
def idle_merger() -> Merger:
    zeros = tl.zeros((LANES,), tl.int32)
    return Merger(Range(zeros, zeros), tl.full((LANES,), NO_PAIR, tl.uint32))


@triton.jit
def is_idle(merger: Merger) -> tl.tensor:
    return merger.best >= NO_PAIR


@triton.jit
def pair_slot(rank: tl.tensor, position: tl.tensor) -> tl.tensor:
    return rank << POSITION_BITS | position.to(tl.uint32)


@triton.jit
def start(encoder: Encoder, merger: Merger, index: tl.tensor, active: tl.tensor) -> Merger:
    """Takes the listed word of that index."""
    begin = load(encoder.tile.list + index, active)
    whole = Range(begin, end_of_word(encoder.tile.joined, begin))
    if encoder.switches.unreachable_tokens:
        active &= ~take_unreachable(encoder, whole, active)
    best = rank_bytes(encoder, Range(begin, tl.where(active, whole.end, begin)))
    word = Range(
        tl.where(active, begin, merger.word.begin), tl.where(active, whole.end, merger.word.end)
    )
    return Merger(word, tl.where(active, best, merger.best))


@triton.jit
def take_unreachable(encoder: Encoder, whole: Range, active: tl.tensor) -> tl.tensor:
    """With `ignore_merges`, a whole word may be a token that merging would not make."""
    token = search_from(WORD_ROOT, whole.begin, active)
    while any_lane(~token.is_over):
        token = step_search(encoder, token)
    put_token(encoder, whole, token.entry, True, token.end == whole.end)
    return token.end == whole.end


@triton.jit
def rank_bytes(encoder: Encoder, word: Range) -> tl.tensor:
    """Makes each byte a token, four at a time. Returns the best pair."""
    position, best = word.begin, tl.full((LANES,), NO_PAIR, tl.uint32)
    while any_lane(position < word.end):
        left = word.end - position
        aligned = array_at(encoder.tile.text, 0, tl.uint32) + (position >> 2)
        low, high = load(aligned, left > 0), load(aligned + 1, left > 0)
        four, fifth = funnel_right(low, high, 8 * position), funnel_right(high, high, 8 * position)
        twos = four & 0xFFFF, four >> 8 & 0xFFFF, four >> 16, four >> 24 | (fifth & 0xFF) << 8
        table = encoder.tables.byte_ranks
        ranks = [tl.load(table + twos[i], mask=left > i + 1, other=NO_ID) for i in (0, 1, 2, 3)]
        for i in tl.static_range(4):
            pair = pair_slot(ranks[i], position + i)
            store(encoder.tile.slots + position + i, pair, left > i)
            best = tl.minimum(best, pair)
        position += 4
    return best


@triton.jit
def step(encoder: Encoder, merger: Merger) -> Merger:
    tables, tile, word = encoder.tables, encoder.tile, merger.word
    active = ~is_idle(merger)
    token = merger.best >> POSITION_BITS
    if not encoder.switches.ranks_are_ids:
        token = tl.load(tables.merged_ids + token, mask=active, other=0)
    first = (merger.best & POSITION_MASK).to(tl.int32)
    second = first + length_of(load(tile.slots + first + 1, active))
    end = second + length_of(slot_after(tile, word, second, active))
    has_before, has_after = active & (first > word.begin), active & (end < word.end)
    before = load(tile.slots + first - 1, has_before)
    after = slot_after(tile, word, end, has_after)
    earlier = tl.where(has_before, first - length_of(before), first)
    left_id, right_id = (
        id_of(encoder, first - 1, before, has_before),
        id_of(encoder, end, after, has_after),
    )
    left = probe(ranks_of(tables), left_id, token, has_before)
    right = probe(ranks_of(tables), token, right_id, has_after)

    # The other pairs are searched while those two are on their way.
    whole = pair_slot(token, end - first - 1) | LATER_SLOT
    store(tile.slots + earlier, LATER_SLOT, has_before)
    store(tile.slots + first, LATER_SLOT, active)
    store(tile.slots + second, LATER_SLOT, active)
    store(tile.slots + first + 1, whole, active)
    store(tile.slots + end - 1, whole, active)
    best = least_slot(tile, word.begin, tl.where(active, word.end - 1, word.begin))
    left_pair, right_pair = pair_slot(value_of(left), earlier), pair_slot(value_of(right), first)
    store(tile.slots + earlier, left_pair, has_before)
    store(tile.slots + first, right_pair, active)
    return Merger(word, tl.minimum(best, tl.minimum(left_pair, right_pair)))


@triton.jit
def finish(encoder: Encoder, merger: Merger) -> Merger:
    tile, word = encoder.tile, merger.word
    first = tl.where(is_idle(merger), word.begin, word.end)
    while any_lane(first < word.end):
        active = first < word.end
        slot = slot_after(tile, word, first, active)
        token, end = id_of(encoder, first, slot, active), first + length_of(slot)
        add_slot(tile.rare, first, token == RARE_ID)  # a byte that has no token
        put_token(encoder, Range(first, end), token, first == word.begin, active)
        add_slot(tile.tokens, first, active)
        first = end
    return Merger(Range(word.begin, tl.where(is_idle(merger), word.begin, word.end)), merger.best)


@triton.jit
def least_slot(tile: Tile, position: tl.tensor, last: tl.tensor) -> tl.tensor:
    """Of those before `last`, four at a time. The last slot of a word is never the least."""
    least = tl.full((LANES,), NO_PAIR, tl.uint32)
    is_long = last - position >= LONG_WORD
    if any_lane(is_long):
        least = least_of_four(tile, position, last)
        position = position + 4 & -4
        while any_lane(position + 3 <= last):
            has_four = position + 3 <= last
            # The other lanes read the text, which nothing changes meanwhile.
            text = array_at(tile.text, 0, tl.uint32)
            a, b, c, d = load_vector(tl.where(has_four, tile.slots + position, text))
            lower = tl.minimum(tl.minimum(least, tl.minimum(a, b)), tl.minimum(c, d))
            least = tl.where(has_four, lower, least)
            position += tl.where(has_four, 4, 0)
    has_more = True
    while has_more:
        least = tl.minimum(least, least_of_four(tile, position, last))
        position += 4
        has_more = any_lane(position < last)
    return least


@triton.jit
def least_of_four(tile: Tile, first: tl.tensor, last: tl.tensor) -> tl.tensor:
    a, b, c, d = [load(tile.slots + first + i, last - first > i, NO_PAIR) for i in (0, 1, 2, 3)]
    return tl.minimum(tl.minimum(a, b), tl.minimum(c, d))


@triton.jit
def slot_after(tile: Tile, word: Range, first: tl.tensor, active: tl.tensor) -> tl.tensor:
    """It describes the token at `first` if it is a later slot. If not, that token is one byte."""
    return load(tile.slots + first + 1, active & (first + 1 < word.end))


@triton.jit
def length_of(slot: tl.tensor) -> tl.tensor:
    return tl.where(slot < LATER_SLOT, 0, slot & POSITION_MASK).to(tl.int32) + 1


@triton.jit
def id_of(encoder: Encoder, position: tl.tensor, slot: tl.tensor, active: tl.tensor) -> tl.tensor:
    """Of the token that `slot` describes if that is a later one, or else of the byte."""
    is_byte = active & (slot < LATER_SLOT)
    byte = load(encoder.tile.text + position, is_byte)
    return tl.load(
        encoder.tables.byte_ids + byte, mask=is_byte, other=slot >> POSITION_BITS & NO_ID
    )
