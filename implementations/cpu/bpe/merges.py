"""From words to their ids by merging.

Nearly every rank that a join looks up misses the cache. So the short words of a batch are merged
side by side, a join in each at a time, and their lookups wait for memory together.
"""

from ...host.language import LEAST_BLOCK, Bytes, Int64s, compiled, inlined, least_cell, prefetch
from ...models.ids import NO_ID, RARE_ID
from ..common.output import Output, write_id
from ..common.trie import LOW_32_BITS
from .ranks import find_slot, key_of, rank_in_slot
from .split import SPACE
from .tables import NO_PLACE, Lookup, Ranks, Tokens

LONGEST_SCANNED = 96
"""In a longer word, the best pair is taken from a heap. It is a multiple of `LEAST_BLOCK`."""
HEAP_CELLS_PER_BYTE = 3
"""Each join adds two pairs."""

# A pair is its rank above the place of its left token.
_PLACE_BITS = 32
_NO_PAIR = NO_ID << _PLACE_BITS


@inlined
def start_from_bytes(
    lookup: Lookup, tokens: Tokens, first: int, data: Bytes, begin: int, end: int, is_prefixed: bool
) -> int:
    """Lists the tokens of a word's bytes, of those that have one, from `first`. Returns the end."""
    place, last = first, 0
    for position in range(begin - is_prefixed, end):
        byte = data[position] if position >= begin else SPACE
        if lookup.byte_ids[byte] != RARE_ID:
            if place > first:
                tokens.ranks[place - 1] = lookup.byte_ranks[last | byte << 8]
            tokens.ids[place] = lookup.byte_ids[byte]
            tokens.previous[place], tokens.nexts[place] = place - 1, place + 1
            place, last = place + 1, byte
    if place > first:
        tokens.previous[first] = tokens.nexts[place - 1] = NO_PLACE
        for beyond in range(LEAST_BLOCK):  # as far as a scan may read
            tokens.ranks[place - 1 + beyond] = NO_ID
    return place


@inlined
def write_tokens(tokens: Tokens, place: int, output: Output, count: int) -> int:
    while place != NO_PLACE:
        write_id(output, count, tokens.ids[place])
        place, count = tokens.nexts[place], count + 1
    return count


@inlined
def merge_side_by_side(lookup: Lookup, tokens: Tokens, words: int) -> None:
    """The first `words` of `tokens.unfinished`."""
    unfinished, best_pairs, changed = tokens.unfinished, tokens.best_pairs, tokens.changed
    while words:
        joins = 0
        for word in range(words):
            first, end = unfinished[2 * word], unfinished[2 * word + 1]
            best = least_cell(tokens.ranks, first)
            while first + LEAST_BLOCK < end:
                first += LEAST_BLOCK
                best = min(best, least_cell(tokens.ranks, first))
            unfinished[2 * joins], unfinished[2 * joins + 1] = unfinished[2 * word], end
            best_pairs[joins] = best
            joins += best < _NO_PAIR
        words, changes = joins, 0
        for word in range(words):
            place = _join(lookup, tokens, best_pairs[word])
            changed[changes] = place
            changes += tokens.nexts[place] != NO_PLACE
            changed[changes] = before = tokens.previous[place]
            changes += before != NO_PLACE
        _rank_side_by_side(lookup.ranks, tokens, changes)


@inlined
def _rank_side_by_side(ranks: Ranks, tokens: Tokens, changes: int) -> None:
    for change in range(changes):
        key = _key_at(tokens, tokens.changed[change])
        slot = find_slot(ranks, key)
        prefetch(ranks.slots, slot)
        tokens.lookups[2 * change], tokens.lookups[2 * change + 1] = key, slot
    for change in range(changes):
        key, slot = tokens.lookups[2 * change], tokens.lookups[2 * change + 1]
        tokens.ranks[tokens.changed[change]] = rank_in_slot(ranks, slot, key)


@compiled
def merge_by_heap(lookup: Lookup, tokens: Tokens, first: int, end: int) -> None:
    heap, waiting = tokens.heap, 0
    for place in range(first, end):
        waiting = _push(heap, waiting, tokens.ranks[place] << _PLACE_BITS | place)
    while waiting:
        best, waiting = _pop(heap, waiting), waiting - 1
        if tokens.ranks[best & LOW_32_BITS] == best >> _PLACE_BITS:  # still
            joined = _join(lookup, tokens, best)
            for place in (tokens.previous[joined], joined):
                if place != NO_PLACE and tokens.nexts[place] != NO_PLACE:
                    pair = _rank(lookup, tokens, place) << _PLACE_BITS | place
                    waiting = _push(heap, waiting, pair)


@inlined
def _join(lookup: Lookup, tokens: Tokens, pair: int) -> int:
    """Returns the new token's place. Its ranks with its neighbours are left to the caller."""
    rank, place = pair >> _PLACE_BITS, pair & LOW_32_BITS
    right = tokens.nexts[place]
    tokens.ids[place] = lookup.merged_ids[rank] if len(lookup.merged_ids) else rank
    tokens.ranks[place] = tokens.ranks[right] = NO_ID
    tokens.nexts[place] = after = tokens.nexts[right]
    tokens.previous[after] = place
    return place


@inlined
def _rank(lookup: Lookup, tokens: Tokens, place: int) -> int:
    key = _key_at(tokens, place)
    tokens.ranks[place] = rank = rank_in_slot(lookup.ranks, find_slot(lookup.ranks, key), key)
    return rank


@inlined
def _key_at(tokens: Tokens, place: int) -> int:
    return key_of(tokens.ids[place], tokens.ids[tokens.nexts[place]])


@inlined
def _push(heap: Int64s, size: int, pair: int) -> int:
    """Returns the new size."""
    if pair >= _NO_PAIR:
        return size
    hole = size
    while hole > 0 and heap[(hole - 1) >> 1] > pair:
        heap[hole], hole = heap[(hole - 1) >> 1], (hole - 1) >> 1
    heap[hole] = pair
    return size + 1


@inlined
def _pop(heap: Int64s, size: int) -> int:
    least, last, hole = heap[0], heap[size - 1], 0
    while 2 * hole + 1 < size - 1:
        child = 2 * hole + 1
        child += heap[child + 1] < heap[child]
        if last <= heap[child]:
            break
        heap[hole], hole = heap[child], child
    heap[hole] = last
    return least
