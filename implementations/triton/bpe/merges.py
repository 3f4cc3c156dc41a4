"""Merges words in their slots, a lane a word and a join a step.

A token's first slot holds the rank of its pair with the next token, above its own position. So the
least slot of the word is the best pair, and the leftmost on a tie. All other slots have NO_PAIR,
and are greater: a token's second and last hold its id and length too, and a first slot with no pair
holds its id. When no pair is left, every token's id is therefore in its first slot.
"""

from typing import NamedTuple

import triton
import triton.language as tl

from ..common.masks import add_slot, end_of_word, remove_between
from ..common.memory import array_at, load, load_vector, store
from ..common.search import Search, advance, search_from
from ..common.trie import NO_ID, WORD_ROOT, step_trie
from ..common.warp import LANES, any_lane, funnel_right
from .lookups import Probe, probe, ranks_of, value_of
from .tables import NO_PAIR, POSITION_BITS
from .tile import Encoder, Range, Tile, put_span, put_token

POSITION_MASK = tl.constexpr((1 << POSITION_BITS.value) - 1)
LENGTH_SHIFT = tl.constexpr(21)
"""Of the length less one."""
LONG_SCAN = tl.constexpr(32)
"""So many slots of a long word are loaded before any is waited for."""


class Token(NamedTuple):
    id: tl.tensor
    length: tl.tensor


class Merger(NamedTuple):
    word: Range
    best: tl.tensor


@triton.jit
def listed_word(tile: Tile, index: tl.tensor, active: tl.tensor) -> Range:
    """Empty in a lane that is not active."""
    begin = load(tile.list + index, active)
    return Range(begin, tl.where(active, end_of_word(tile.joined, begin), begin))


@triton.jit
def begin_word(encoder: Encoder, word: Range) -> None:
    """Makes each byte of the word a token, four at a time."""
    tables, tile = encoder.tables, encoder.tile
    position, last, active = word.begin, word.end - 1, word.begin < word.end
    while any_lane(position < last):
        left = last - position
        aligned = array_at(tile.text, 0, tl.uint32) + (position >> 2)
        low, high = load(aligned, left > 0), load(aligned + 1, left > 0)
        four, fifth = funnel_right(low, high, 8 * position), funnel_right(high, high, 8 * position)
        twos = four & 0xFFFF, four >> 8 & 0xFFFF, four >> 16, four >> 24 | (fifth & 0xFF) << 8
        pairs = [tl.load(tables.byte_pairs + twos[i], mask=left > i, other=0) for i in (0, 1, 2, 3)]
        for i in tl.static_range(4):
            slot = pairs[i] | tl.where(pairs[i] < NO_PAIR, position + i, 0).to(tl.uint32)
            store(tile.slots + position + i, slot, left > i)
            byte = Range(position + i, position + i + 1)
            put_span(encoder, byte, byte.begin == word.begin, left > i)
        position += 4
    token = tl.load(tables.byte_ids + load(tile.text + last, active))
    put_token(encoder, Range(last, word.end), token | NO_PAIR, last == word.begin, active)
    remove_between(tile.inner, word.begin, word.end, active)


@triton.jit
def search_unreachable(encoder: Encoder, word: Range) -> Search:
    """With `ignore_merges`, a whole word may be a token that merging would not make."""
    token = search_from(WORD_ROOT, word.begin, word.begin < word.end)
    while any_lane(~token.is_over):
        byte = load(encoder.tile.text + token.position, ~token.is_over)
        walk, found = step_trie(encoder.tables, token.walk, byte, active=~token.is_over)
        token = advance(token, walk, found, 1, token.position + 1 < word.end)
    return token


@triton.jit
def take_unreachable(encoder: Encoder, word: Range) -> tl.tensor:
    token = search_unreachable(encoder, word)
    is_taken = (token.entry != NO_ID) & (token.end == word.end)
    put_token(encoder, word, token.entry.to(tl.uint32) | NO_PAIR, True, is_taken)
    slot = tl.where(is_taken, word.begin + 1, word.end)
    while any_lane(slot < word.end):
        store(encoder.tile.slots + slot, NO_PAIR, slot < word.end)
        slot += 1
    return is_taken


@triton.jit
def idle_merger() -> Merger:
    zeros = tl.zeros((LANES,), tl.int32)
    return Merger(Range(zeros, zeros), tl.full((LANES,), NO_PAIR, tl.uint32))


@triton.jit
def is_idle(merger: Merger) -> tl.tensor:
    return merger.best >= NO_PAIR


@triton.jit
def start(encoder: Encoder, merger: Merger, index: tl.tensor, active: tl.tensor) -> Merger:
    new, old = listed_word(encoder.tile, index, active), merger.word
    word = Range(tl.where(active, new.begin, old.begin), tl.where(active, new.end, old.end))
    return Merger(word, tl.minimum(least_slot(encoder.tile, word, active), merger.best))


@triton.jit
def step(encoder: Encoder, merger: Merger) -> Merger:
    tables, tile, word = encoder.tables, encoder.tile, merger.word
    active = ~is_idle(merger)
    rank = merger.best >> POSITION_BITS
    token = made_by(encoder, rank, active)
    first = (merger.best & POSITION_MASK).to(tl.int32)
    second = first + length_in(load(tile.slots + first + 1, active))
    end = second + length_in(second_slot(tile, word, second, active))
    has_before, has_after = active & (first > word.begin), active & (end < word.end)
    before = token_ending_at(encoder, first - 1, has_before)
    after = token_with(encoder, end, second_slot(tile, word, end, has_after), has_after)
    left = probe(ranks_of(tables), before.id, token, has_before)
    right = probe(ranks_of(tables), token, after.id, has_after)

    # The other pairs are searched while those two are on their way.
    earlier = first - before.length
    store(tile.slots + earlier, NO_PAIR, has_before)
    join(encoder, word, Range(first, end), second, token, active)
    next_pair = load(tile.slots + end, has_after & (word.end - word.begin > LONG_SCAN), NO_PAIR)
    is_run = has_rank(next_pair, rank)  # then no other can be less
    best = tl.minimum(next_pair, least_slot(tile, word, active & ~is_run))

    left_pair, right_pair = first_slot(left, earlier, before.id), first_slot(right, first, token)
    store(tile.slots + earlier, left_pair, has_before)
    store(tile.slots + first, right_pair, active)
    return Merger(word, tl.minimum(best, tl.minimum(left_pair, right_pair)))


@triton.jit
def join(
    encoder: Encoder,
    word: Range,
    pair: Range,
    second: tl.tensor,
    token: tl.tensor,
    active: tl.tensor,
) -> None:
    slots = encoder.tile.slots
    whole = token | (pair.end - pair.begin - 1).to(tl.uint32) << LENGTH_SHIFT | NO_PAIR
    store(slots + pair.begin, NO_PAIR, active)
    store(slots + second, NO_PAIR, active)
    store(slots + pair.begin + 1, whole, active)
    store(slots + pair.end - 1, whole, active)
    add_slot(encoder.tile.inner, second, active)
    put_span(encoder, pair, pair.begin == word.begin, active)


@triton.jit
def finish(_encoder: Encoder, merger: Merger) -> Merger:
    """The ids are in their places already."""
    return merger


@triton.jit
def made_by(encoder: Encoder, rank: tl.tensor, active: tl.tensor) -> tl.tensor:
    token = rank
    if not encoder.switches.ranks_are_ids:
        token = tl.load(encoder.tables.merged_ids + rank, mask=active, other=0)
    return token


@triton.jit
def has_rank(slot: tl.tensor, rank: tl.tensor) -> tl.tensor:
    return (slot < NO_PAIR) & (slot >> POSITION_BITS == rank)


@triton.jit
def first_slot(pair: Probe, position: tl.tensor, token: tl.tensor) -> tl.tensor:
    rank = value_of(pair)
    return tl.where(rank != NO_ID, rank << POSITION_BITS | position.to(tl.uint32), token | NO_PAIR)


@triton.jit
def least_slot(tile: Tile, word: Range, active: tl.tensor) -> tl.tensor:
    """Four slots a load, but for those at the ends. The word's last slot is never the least."""
    end = tl.where(active, word.end, word.begin)
    size, least = end - word.begin, tl.full((LANES,), NO_PAIR, tl.uint32)
    for i in tl.static_range(3):
        least = tl.minimum(least, load(tile.slots + word.begin + i, size > i + 1, NO_PAIR))
    for i in tl.static_range(2):
        least = tl.minimum(least, load(tile.slots + end - 2 - i, size > i + 4, NO_PAIR))
    position, least = scan(tile, word.begin + 3 & -4, end, least, LONG_SCAN)
    return scan(tile, position, end, least, 4)[1]


@triton.jit
def scan(
    tile: Tile, position: tl.tensor, end: tl.tensor, least: tl.tensor, count: tl.constexpr
) -> tuple[tl.tensor, tl.tensor]:
    """Goes on by `count` slots at a time, as far as those lie before `end`."""
    while any_lane(position + count <= end):
        fits = position + count <= end
        # The other lanes read the text, which nothing changes meanwhile.
        slots = tl.where(fits, tile.slots + position, array_at(tile.text, 0, tl.uint32))
        lower = least
        for i in range(0, count, 4):
            a, b, c, d = load_vector(slots + i)
            lower = tl.minimum(tl.minimum(lower, tl.minimum(a, b)), tl.minimum(c, d))
        least = tl.where(fits, lower, least)
        position += tl.where(fits, count, 0)
    return position, least


@triton.jit
def second_slot(tile: Tile, word: Range, first: tl.tensor, active: tl.tensor) -> tl.tensor:
    """Of the token at `first`, or else the next token's first."""
    return load(tile.slots + first + 1, active & (first + 1 < word.end))


@triton.jit
def length_in(slot: tl.tensor) -> tl.tensor:
    return tl.where(slot < NO_PAIR, 0, slot >> LENGTH_SHIFT & POSITION_MASK).to(tl.int32) + 1


@triton.jit
def token_ending_at(encoder: Encoder, last: tl.tensor, active: tl.tensor) -> Token:
    return token_with(encoder, last, load(encoder.tile.slots + last, active), active)


@triton.jit
def token_with(encoder: Encoder, position: tl.tensor, slot: tl.tensor, active: tl.tensor) -> Token:
    """The token that `slot` describes if that is a later one, or else the byte at `position`."""
    length = length_in(slot)
    is_byte = active & (length == 1)
    byte = load(encoder.tile.text + position, is_byte)
    return Token(tl.load(encoder.tables.byte_ids + byte, mask=is_byte, other=slot & NO_ID), length)
