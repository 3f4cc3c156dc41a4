"""From one word to its ids: a lookup if it is a token, and otherwise merging."""

from ...host.language import Bytes, Int64s, compiled, inlined
from ...models.ids import NO_ID, RARE_ID
from ...models.trie import Root
from ...models.words import KEY_BYTES, PADDING
from ..common.added_tokens import longest_match
from ..common.output import NEEDS_SCRATCH, Output, write_id
from ..common.trie import LOW_32_BITS
from .pairs import find_pair
from .split import SPACE
from .tables import Lookup, Scratch

LONGEST_SCANNED = 96
"""In a longer word, the best pair is taken from a heap."""
HEAP_CELLS_PER_BYTE = 3
"""Each join adds two pairs."""

_WORD_ROOT = Root.WORD.value
_PADDING = PADDING[0]
_KEY_PARTS = KEY_BYTES // 4
_PLACE_BITS = 32
_NO_PAIR = NO_ID << _PLACE_BITS


@compiled
def encode_word(
    lookup: Lookup,
    scratch: Scratch,
    data: Bytes,
    begin: int,
    end: int,
    is_prefixed: bool,
    output: Output,
    count: int,
) -> int:
    size = is_prefixed + end - begin
    if size > len(scratch.word):
        return NEEDS_SCRATCH - size
    scratch.word[0] = SPACE
    for position in range(begin, end):
        scratch.word[is_prefixed + position - begin] = data[position]
    token = _whole_word(lookup, scratch.word, size)
    if token != NO_ID:
        write_id(output, count, token)
        return count + 1

    size = _start_from_bytes(lookup, scratch, size)
    if size <= LONGEST_SCANNED:
        _merge_by_scanning(lookup, scratch, size)
    else:
        _merge_by_heap(lookup, scratch, size)
    place = 0
    while place < size:
        write_id(output, count, scratch.ids[place])
        place, count = scratch.nexts[place], count + 1
    return count


@inlined
def _whole_word(lookup: Lookup, word: Bytes, size: int) -> int:
    if size <= KEY_BYTES:
        for place in range(size, KEY_BYTES):
            word[place] = _PADDING
        mixed = difference = 0
        for part in range(_KEY_PARTS):
            mixed += _key_part(word, part) * lookup.word_multipliers[part]
        slot = ((mixed & LOW_32_BITS) >> lookup.word_shift) * (_KEY_PARTS + 1)
        for part in range(_KEY_PARTS):
            difference |= _key_part(word, part) ^ lookup.words[slot + part]
        if difference == 0:
            return lookup.words[slot + _KEY_PARTS]
    if lookup.has_unreachable_tokens:
        token, end = longest_match(lookup, _WORD_ROOT, word, 0, size)
        if end == size:
            return token
    return NO_ID


@inlined
def _key_part(word: Bytes, part: int) -> int:
    first = 4 * part
    return word[first] | word[first + 1] << 8 | word[first + 2] << 16 | word[first + 3] << 24


@inlined
def _start_from_bytes(lookup: Lookup, scratch: Scratch, size: int) -> int:
    """Returns how many of the word's bytes have a token."""
    kept = last = 0
    for place in range(size):
        byte = scratch.word[place]
        if lookup.byte_ids[byte] == RARE_ID:
            continue
        if kept:
            scratch.pairs[kept - 1] = lookup.byte_ranks[last | byte << 8] << _PLACE_BITS | kept - 1
        scratch.ids[kept], scratch.pairs[kept] = lookup.byte_ids[byte], _NO_PAIR
        scratch.previous[kept], scratch.nexts[kept] = kept - 1, kept + 1
        kept, last = kept + 1, byte
    return kept


@inlined
def _merge_by_scanning(lookup: Lookup, scratch: Scratch, size: int) -> None:
    while True:
        best = _NO_PAIR
        for place in range(size - 1):
            best = min(best, scratch.pairs[place])
        if best == _NO_PAIR:
            return
        _join(lookup, scratch, size, best)


@inlined
def _merge_by_heap(lookup: Lookup, scratch: Scratch, size: int) -> None:
    heap, pairs, waiting = scratch.heap, scratch.pairs, 0
    for place in range(size - 1):
        waiting = _push(heap, waiting, pairs[place])
    while waiting:
        best, waiting = _pop(heap, waiting), waiting - 1
        place = best & LOW_32_BITS
        if pairs[place] == best:  # still
            _join(lookup, scratch, size, best)
            waiting = _push(heap, waiting, pairs[place])
            if place > 0:
                waiting = _push(heap, waiting, pairs[scratch.previous[place]])


@inlined
def _join(lookup: Lookup, scratch: Scratch, size: int, pair: int) -> None:
    ids, pairs = scratch.ids, scratch.pairs
    rank, place = pair >> _PLACE_BITS, pair & LOW_32_BITS
    token = lookup.merged_ids[rank] if len(lookup.merged_ids) else rank
    before, right = scratch.previous[place], scratch.nexts[place]
    after = scratch.nexts[right]
    ids[place], scratch.nexts[place] = token, after
    pairs[place] = pairs[right] = _NO_PAIR
    if after < size:
        scratch.previous[after] = place
        pairs[place] = find_pair(lookup.ranks, token, ids[after]) << _PLACE_BITS | place
    if place > 0:
        pairs[before] = find_pair(lookup.ranks, ids[before], token) << _PLACE_BITS | before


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
