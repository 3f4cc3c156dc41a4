"""From text without added tokens to ids, by way of the memo.

A batch of words goes through each step together, so that one step prefetches for the next.
"""

from ...host.language import LEAST_BLOCK, Bytes, compiled, inlined, prefetch
from ...host.utf8 import INVALID, character_end, character_start
from ...models.bpe.automaton import START
from ...models.ids import NO_ID
from ..common.added_tokens import Stretch
from ..common.memo import KEY_BYTES, entry_of, holds, read_key, recall_any, remember_any
from ..common.output import NEEDS_SCRATCH, NO_TOKEN, Output, wants_spans, write_id, write_span
from .merges import (
    LONGEST_SCANNED,
    merge_by_heap,
    merge_side_by_side,
    start_from_bytes,
    write_tokens,
)
from .split import SPACE, isolated_part, list_words, state_after_space
from .tables import BEFORE_STRETCHES, BEFORE_WORDS, NO_PLACE, Batch, Lookup, Scratch, Tokens
from .whole_words import NO_SLOT, slot_of, token_in_slot, unreachable_token

# In place of an entry of the memo.
_NO_ENTRY, _PREFIXED = -1, -2
# In place of a word's first token.
_RECALLED = -1


@inlined
def encode_words(
    lookup: Lookup, scratch: Scratch, stretch: Stretch, output: Output, count: int
) -> int:
    data, begin, end, _ = stretch
    part_end = begin  # of the text that reaches `ByteLevel` in one piece
    while begin < end and count >= 0:
        state, is_prefixed = START, False
        if begin == part_end:
            part_end, is_digit = end, False
            if lookup.prefix == BEFORE_STRETCHES:
                if lookup.digits:
                    part_end, is_digit = isolated_part(lookup, data, begin, end)
                is_prefixed = data[begin] != SPACE
                state = state_after_space(lookup) if is_prefixed and not is_digit else START
        words = list_words(lookup, data, begin, part_end, state, scratch.batch.bounds)
        if words == INVALID:
            return INVALID
        count = _encode_batch(lookup, scratch, data, words, is_prefixed, output, count)
        begin = scratch.batch.bounds[words]
    return count


@inlined
def _encode_batch(
    lookup: Lookup,
    scratch: Scratch,
    data: Bytes,
    words: int,
    is_prefixed: bool,
    output: Output,
    count: int,
) -> int:
    """`is_prefixed` is for the first word, which may be empty then."""
    batch = scratch.batch
    most_tokens = batch.bounds[words] - batch.bounds[0] + words
    has_room = count + most_tokens + KEY_BYTES <= len(output.ids)  # as the memo needs
    _find_entries(lookup, scratch, data, words, len(data) if has_room else 0)
    _mark_prefixed(lookup, batch, data, words, is_prefixed)
    misses = _list_misses(lookup, scratch, data, words)
    if misses:
        lacking = _encode_misses(lookup, batch, scratch.tokens, data, misses)
        if lacking:
            return NEEDS_SCRATCH - lacking
    count = _write_words(scratch, words, output, count)
    if wants_spans(output) and count <= len(output.ids):
        for word in range(words):
            first, end = batch.token_bounds[word], batch.token_bounds[word + 1]
            is_prefixed = batch.entries[word] == _PREFIXED
            _write_spans(lookup, data, batch.bounds[word], is_prefixed, output, first, end)
    # Only now, or a new word might take the entry of one that was still to be recalled.
    _remember_misses(lookup, scratch, data, misses, output)
    return count


@inlined
def _find_entries(lookup: Lookup, scratch: Scratch, data: Bytes, words: int, limit: int) -> None:
    """Of the words whose keys can be read before `limit`."""
    bounds = scratch.batch.bounds
    for word in range(words):
        begin, length, entry = bounds[word], bounds[word + 1] - bounds[word], _NO_ENTRY
        if length <= KEY_BYTES and begin + KEY_BYTES <= limit:
            entry = entry_of(read_key(lookup.key_masks, data, begin, length))
            prefetch(scratch.memo, entry)
        scratch.batch.entries[word] = entry


@inlined
def _mark_prefixed(lookup: Lookup, batch: Batch, data: Bytes, words: int, first_is: bool) -> None:
    if first_is:
        batch.entries[0] = _PREFIXED
    if lookup.prefix == BEFORE_WORDS:
        for word in range(words):
            if data[batch.bounds[word]] != SPACE:
                batch.entries[word] = _PREFIXED


@inlined
def _list_misses(lookup: Lookup, scratch: Scratch, data: Bytes, words: int) -> int:
    """The words that the memo does not hold. Returns their count."""
    batch, misses = scratch.batch, 0
    for word in range(words):
        begin, end, entry = batch.bounds[word], batch.bounds[word + 1], batch.entries[word]
        batch.heads[word] = _RECALLED
        if entry >= 0:
            key = read_key(lookup.key_masks, data, begin, end - begin)
            if holds(scratch.memo, entry, key, end - begin):
                continue
        slot = NO_SLOT if entry == _PREFIXED else slot_of(lookup, data, begin, end)
        prefetch(lookup.words, max(slot, 0))
        batch.misses[misses], batch.slots[misses] = word, slot
        misses += 1
    return misses


@compiled
def _encode_misses(lookup: Lookup, batch: Batch, tokens: Tokens, data: Bytes, misses: int) -> int:
    """Gives each a list of `tokens`. Returns 0, or else the places that it would need."""
    free, unfinished = NO_PLACE + 1, 0
    for miss in range(misses):
        word, slot, token = batch.misses[miss], batch.slots[miss], NO_ID
        begin, end = batch.bounds[word], batch.bounds[word + 1]
        is_prefixed = batch.entries[word] == _PREFIXED
        if free + is_prefixed + end - begin + LEAST_BLOCK > len(tokens.ids):
            return free + batch.bounds[batch.misses[misses - 1] + 1] - begin
        if slot != NO_SLOT:
            token = token_in_slot(lookup, slot, data, begin, end)
        if lookup.has_unreachable_tokens and token == NO_ID:
            token = unreachable_token(lookup, data, begin, end, is_prefixed)
        batch.heads[word] = first = free
        if token != NO_ID:
            tokens.ids[first], tokens.nexts[first], free = token, NO_PLACE, first + 1
            continue
        free = start_from_bytes(lookup, tokens, first, data, begin, end, is_prefixed)
        if free == first:
            batch.heads[word] = NO_PLACE
        elif free - first > LONGEST_SCANNED:
            merge_by_heap(lookup, tokens, first, free)
        else:
            tokens.unfinished[2 * unfinished], tokens.unfinished[2 * unfinished + 1] = first, free
            unfinished += 1
            free += (first - free) % LEAST_BLOCK
    merge_side_by_side(lookup, tokens, unfinished)
    return 0


@inlined
def _write_words(scratch: Scratch, words: int, output: Output, count: int) -> int:
    batch = scratch.batch
    batch.token_bounds[0] = count
    for word in range(words):
        head = batch.heads[word]
        if head == _RECALLED:
            count = recall_any(scratch.memo, batch.entries[word], output.ids, count)
        elif head == NO_PLACE and output.explains:
            write_id(output, count, NO_TOKEN)
            count += 1
        else:
            count = write_tokens(scratch.tokens, head, output, count)
        batch.token_bounds[word + 1] = count
    return count


@inlined
def _remember_misses(
    lookup: Lookup, scratch: Scratch, data: Bytes, misses: int, output: Output
) -> None:
    batch = scratch.batch
    for miss in range(misses):
        word = batch.misses[miss]
        if batch.entries[word] >= 0 and batch.heads[word] != NO_PLACE:
            begin, length = batch.bounds[word], batch.bounds[word + 1] - batch.bounds[word]
            key = read_key(lookup.key_masks, data, begin, length)
            first, end = batch.token_bounds[word], batch.token_bounds[word + 1]
            remember_any(scratch.memo, batch.entries[word], key, length, output.ids, first, end)


@compiled
def _write_spans(
    lookup: Lookup, data: Bytes, begin: int, is_prefixed: bool, output: Output, first: int, end: int
) -> None:
    """Lays a word's tokens end to end over its spelling, as `BpeVocabulary.cover` does."""
    if first < end and output.ids[first] == NO_TOKEN:
        write_span(output, first, begin, character_end(data, begin), True)
        return
    position = begin - 1 - is_prefixed
    tokens_width = bytes_width = 0  # through the last token, and through the byte at `position`
    for token in range(first, end):
        start = position + (tokens_width == bytes_width)
        tokens_width += lookup.widths[output.ids[token]]
        while bytes_width < tokens_width:
            position += 1
            bytes_width += 1 if position >= begin and ord("!") <= data[position] <= ord("~") else 2
        start = character_start(data, max(start, begin), begin)
        last = character_start(data, max(position, begin), begin)
        write_span(output, token, start, character_end(data, last), token == first)
