"""Merges words in their slots, a lane a word and a join a step.

A token's first slot holds the rank of its pair with the next token, above its own position. So the
least slot of the word is the best pair, and the leftmost on a tie. All other slots have NO_PAIR,
and are greater: a token's second and last hold its id and length too, and a first slot with no pair
holds its id. When no pair is left, every token's id is therefore in its first slot.
"""

from typing import NamedTuple

from ...models.bpe.fields import NO_PAIR, POSITION_BITS
from ...models.ids import NO_ID
from ...models.trie import Root
from ...structs import I32, U32, record
from ..common.masks import SharedWords, add_slot, end_of_word, remove_slots
from ..common.search import Search, advance, search_from
from ..common.trie import walk_on
from ..common.utf8 import BYTE_VALUES, SharedVectors, Vector
from ..common.warp import split_words
from ..language import device, i32, u32
from .lookups import PairProbe, is_found, probe_rank, value_of
from .tile import Context, Range, put_span, put_token

POSITION_MASK = (1 << POSITION_BITS) - 1
_LENGTH_SHIFT = 21  # of the length less one
_LONG_SCAN = 32  # so many slots of a long word are loaded before any is waited for
_WORD_ROOT = Root.WORD.value


@record
class Token(NamedTuple):
    id: U32
    length: I32


@record
class Merger(NamedTuple):
    word: Range
    best: U32
    """Its least slot."""


@device
def listed_word(context: Context, index: I32) -> Range:
    begin = context.tile.listed[index]
    return Range(begin, end_of_word(context.tile.joined, begin))


@device
def _byte_pair(context: Context, position: I32, last: I32) -> U32:
    text = context.tile.text + position
    pair = text[0] + BYTE_VALUES * text[1]
    return context.tables.byte_pairs[pair] if position < last else u32(0)


@device
def _put_pair(slots: SharedWords, position: I32, last: I32, pair: U32) -> None:
    if position < last:
        slots[position] = pair | (position if pair < NO_PAIR else 0)


@device
def _put_four_pairs(context: Context, first: I32, last: I32) -> None:
    """All are loaded before any is waited for."""
    pairs = Vector(
        _byte_pair(context, first, last),
        _byte_pair(context, first + 1, last),
        _byte_pair(context, first + 2, last),
        _byte_pair(context, first + 3, last),
    )
    slots = context.tile.slots
    _put_pair(slots, first, last, pairs.x)
    _put_pair(slots, first + 1, last, pairs.y)
    _put_pair(slots, first + 2, last, pairs.z)
    _put_pair(slots, first + 3, last, pairs.w)


@device
def begin_word(context: Context, word: Range) -> None:
    """Makes each byte of the word a token."""
    tile, first, last = context.tile, word.begin, word.end - 1
    while first < last:
        _put_four_pairs(context, first, last)
        first += 4
    tile.slots[last] = NO_PAIR | context.small.byte_ids[tile.text[last]]
    slot = word.begin
    while context.variant.spans and slot <= last:
        put_span(context, slot, slot, slot == word.begin)
        slot += 1
    remove_slots(tile.inner, word.begin, word.end)


@device
def search_unreachable(context: Context, word: Range) -> Search:
    """With `ignore_merges`, a whole word may be a token that merging would not make."""
    search = search_from(_WORD_ROOT, word.begin)
    while not search.is_over:
        step = walk_on(context.tables, search.walk, context.tile.text[search.position], False)
        search = advance(search, step, 1, search.position + 1 < word.end)
    return search


@device
def take_unreachable(context: Context, word: Range) -> bool:
    search = search_unreachable(context, word)
    if search.longest.end != word.end:
        return False
    slot = word.begin
    while slot < word.end:
        context.tile.slots[slot] = NO_PAIR
        slot += 1
    put_token(context, word.begin, search.longest.last, NO_PAIR | search.longest.entry, True)
    return True


@device
def length_in(slot: U32) -> I32:
    return max(i32(slot >> _LENGTH_SHIFT) - (NO_PAIR >> _LENGTH_SHIFT) + 1, 1)


@device
def _token_with(context: Context, position: I32, slot: U32) -> Token:
    """The token that `slot` describes if that is a later one, or else the byte at `position`."""
    length = length_in(slot)
    byte_ids, text = context.small.byte_ids, context.tile.text
    return Token(slot & NO_ID if length > 1 else byte_ids[text[position]], length)


@device
def token_ending_at(context: Context, last: I32) -> Token:
    return _token_with(context, last, context.tile.slots[last])


@device
def made_by(context: Context, rank: U32) -> U32:
    return rank if context.variant.ranks_are_ids else context.tables.merged_ids[rank]


@device
def has_rank(slots: SharedWords, word: Range, first: I32, rank: U32) -> bool:
    return first < word.end and slots[first] >> POSITION_BITS == rank


@device
def _first_slot(rank: PairProbe, position: I32, token: U32) -> U32:
    return value_of(rank) << POSITION_BITS | position if is_found(rank) else NO_PAIR | token


@device
def _second_slot(slots: SharedWords, word: Range, first: I32) -> U32:
    """Of the token at `first`, or else the next token's first."""
    return slots[first + 1] if first + 1 < word.end else u32(0)


@device
def _least_of_four(slots: SharedVectors) -> U32:
    four: Vector = slots[0]
    return min(min(four.x, four.y), min(four.z, four.w))


@device
def _least_slot(slots: SharedWords, word: Range) -> U32:
    """Four slots a load, but for those at the ends. The word's last slot is never the least."""
    begin, last = word.begin, word.end - 1
    least = min(slots[max(last - 1, begin)], slots[max(last - 2, begin)])
    for index in range(3):
        least = min(least, slots[min(begin + index, last)])
    position = (begin + 3) & ~3
    while position + _LONG_SCAN <= word.end:
        for index in range(0, _LONG_SCAN, 4):
            least = min(least, _least_of_four(slots + (position + index)))
        position += _LONG_SCAN
    while position + 4 <= word.end:
        least = min(least, _least_of_four(slots + position))
        position += 4
    return least


@device
def is_idle(merger: Merger) -> bool:
    return merger.best >= NO_PAIR


@device
def idle_merger() -> Merger:
    return Merger(Range(0, 0), NO_PAIR)


@device
def start_merging(context: Context, word: Range) -> Merger:
    return Merger(word, _least_slot(context.tile.slots, word))


@device
def join_tokens(context: Context, word: Range, pair: Range, second: I32, token: U32) -> None:
    """`pair` has the slots of both, and `second` is where the second starts."""
    slots, first, last = context.tile.slots, pair.begin, pair.end - 1
    slots[first] = slots[second] = NO_PAIR
    slots[first + 1] = slots[last] = NO_PAIR | token | last - first << _LENGTH_SHIFT
    add_slot(context.tile.inner, second)
    put_span(context, first, last, first == word.begin)


@device
def merge_step(context: Context, merger: Merger) -> Merger:
    tables, slots, word = context.tables, context.tile.slots, merger.word
    rank = merger.best >> POSITION_BITS
    joined = made_by(context, rank)
    first = i32(merger.best & POSITION_MASK)
    second = first + length_in(slots[first + 1])
    end = second + length_in(_second_slot(slots, word, second))
    has_before, has_after = first > word.begin, end < word.end
    before = token_ending_at(context, first - has_before)
    after = _token_with(context, end, _second_slot(slots, word, end))
    left = probe_rank(tables, has_before, before.id, joined)
    right = probe_rank(tables, has_after, joined, after.id)

    # The other pairs are searched while those two are on their way.
    earlier = first - before.length if has_before else first
    slots[earlier] = NO_PAIR
    join_tokens(context, word, Range(first, end), second, joined)
    is_run = word.end - word.begin > _LONG_SCAN and has_rank(slots, word, end, rank)
    best = slots[end] if is_run else _least_slot(slots, word)  # no other can be less

    slots[earlier] = left_pair = _first_slot(left, earlier, before.id)
    slots[first] = right_pair = _first_slot(right, first, joined)
    return Merger(word, min(best, min(left_pair, right_pair)))


@device
def _start(context: Context, idle: Merger, index: I32) -> Merger:
    return start_merging(context, listed_word(context, index))


@device
def _finish(context: Context, merger: Merger) -> Merger:
    """Its tokens are in place already."""
    return merger


@device
def merge_words(context: Context, count: I32) -> None:
    """The first `count` that are listed, which have been begun."""
    split_words(context, count, idle_merger(), is_idle, _start, merge_step, _finish)
