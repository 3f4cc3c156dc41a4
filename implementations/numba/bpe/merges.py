"""Merges one word in its slots, a join a step.

A token's first slot holds the rank of its pair with the next token, above its own position. So the
least slot of the word is the best pair, and the leftmost on a tie. Any later slot is greater than
all of those, and a token's second and last hold its id and length.
"""

from typing import NamedTuple

from ...models.ids import NO_ID, RARE_ID
from ...models.trie import Root
from ...structs import I32, U32, record
from ..common.masks import SharedWords, add_slot, end_of_word
from ..common.search import advance, search_from
from ..common.trie import walk_on
from ..common.utf8 import BYTE_VALUES, SharedVectors
from ..common.warp import split_words
from ..language import device, i32, u32
from .lookups import find_rank
from .tile import Context, Range, put_token

_POSITION_BITS = 10
_POSITION_MASK = (1 << _POSITION_BITS) - 1
_NO_PAIR = NO_ID << _POSITION_BITS
_LATER_SLOT = 1 << 31
_LONG_WORD = 32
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
def _token_with(context: Context, position: I32, slot: U32) -> Token:
    """The token that `slot` describes if that is a later one, or else the byte at `position`."""
    if slot < _LATER_SLOT:
        return Token(context.small.byte_ids[context.tile.text[position]], 1)
    return Token(slot >> _POSITION_BITS & NO_ID, (slot & _POSITION_MASK) + 1)


@device
def _token_from(context: Context, word: Range, first: I32) -> Token:
    return _token_with(context, first, context.tile.slots[first + 1] if first + 1 < word.end else 0)


@device
def _least_of_four(slots: SharedWords, first: I32, last: I32) -> U32:
    least = slots[first]
    for index in range(1, 4):
        least = min(least, slots[min(first + index, last)])
    return least


@device
def _least_of_vector(slots: SharedVectors) -> U32:
    four = slots[0]
    return min(min(four.x, four.y), min(four.z, four.w))


@device
def _least_slot(slots: SharedWords, word: Range) -> U32:
    """Four slots at a time. The last slot of a word is never the least, and so can stand in."""
    position, last = word.begin, word.end - 1
    least = u32(_NO_PAIR)
    if last - position >= _LONG_WORD:
        least = _least_of_four(slots, position, last)
        position = (position + 4) & ~3
        while position + 4 <= word.end:
            least = min(least, _least_of_vector(slots + position))
            position += 4
    while position < last:
        least = min(least, _least_of_four(slots, position, last))
        position += 4
    return least


@device
def _take_unreachable(context: Context, word: Range) -> bool:
    """With `ignore_merges`, a whole word may be a token that merging would not make."""
    search = search_from(_WORD_ROOT, word.begin)
    while not search.is_over:
        step = walk_on(context.tables, search.walk, context.tile.text[search.position], False)
        search = advance(search, step, 1, search.position + 1 < word.end)
    found = search.longest
    if found.end == word.end:
        put_token(context, word.begin, found.last, found.entry, True)
    return found.end == word.end


@device
def _is_idle(merger: Merger) -> bool:
    return merger.best >= _NO_PAIR


@device
def _start(context: Context, idle: Merger, index: I32) -> Merger:
    tile = context.tile
    position = tile.listed[index]
    word = Range(position, end_of_word(tile.joined, position))
    if context.variant.unreachable_tokens and _take_unreachable(context, word):
        return idle
    best = u32(_NO_PAIR)
    left = tile.text[position]
    while position + 1 < word.end:
        right = tile.text[position + 1]
        pair = context.tables.byte_ranks[left + BYTE_VALUES * right] << _POSITION_BITS | position
        tile.slots[position] = pair
        best = min(best, pair)
        left = right
        position += 1
    tile.slots[word.end - 1] = _NO_PAIR
    return Merger(word, best)


@device
def _step(context: Context, merger: Merger) -> Merger:
    tables, slots, word = context.tables, context.tile.slots, merger.word
    rank = merger.best >> _POSITION_BITS
    joined = rank if context.variant.ranks_are_ids else tables.merged_ids[rank]
    first = i32(merger.best & _POSITION_MASK)
    second = first + _token_from(context, word, first).length
    end = second + _token_from(context, word, second).length
    has_before, has_after = first > word.begin, end < word.end
    before = _token_with(context, first - 1, slots[first - 1]) if has_before else Token(joined, 0)
    after = _token_from(context, word, end) if has_after else Token(joined, 0)
    earlier = first - before.length
    left_rank = find_rank(tables, before.id, joined) if has_before else u32(NO_ID)
    right_rank = find_rank(tables, joined, after.id) if has_after else u32(NO_ID)

    # The other pairs are searched while those two are on their way.
    slots[earlier] = slots[first] = slots[second] = _LATER_SLOT
    slots[first + 1] = slots[end - 1] = _LATER_SLOT | joined << _POSITION_BITS | end - first - 1
    best = _least_slot(slots, word)
    slots[earlier] = left_pair = left_rank << _POSITION_BITS | earlier
    slots[first] = right_pair = right_rank << _POSITION_BITS | first
    return Merger(word, min(best, min(left_pair, right_pair)))


@device
def _finish(context: Context, merger: Merger) -> Merger:
    word = merger.word
    first = word.begin
    while first < word.end:
        token = _token_from(context, word, first)
        if token.id == RARE_ID:  # a byte that has no token
            add_slot(context.tile.rare, first)
        put_token(context, first, first + token.length - 1, token.id, first == word.begin)
        add_slot(context.tile.tokens, first)
        first += token.length
    return Merger(Range(0, 0), merger.best)


@device
def merge_words(context: Context, count: I32) -> None:
    """Those that start at the first `count` listed slots."""
    split_words(context, count, Merger(Range(0, 0), _NO_PAIR), _is_idle, _start, _step, _finish)
