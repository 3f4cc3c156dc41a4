"""From text without added tokens to ids, by way of the memo.

A batch of words goes through each step together, so that one step prefetches for the next.
"""

from ...host.language import (
    LEAST_BLOCK,
    Bytes,
    compiled,
    copy_cells,
    inlined,
    prefetch,
    prefetch_to_write,
)
from ...host.utf8 import INVALID, character_end, character_start
from ...models.bpe.automaton import START
from ...models.ids import NO_ID
from ..common.added_tokens import Stretch
from ..common.memo import KEY_BYTES, entry_of, recall, remember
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
_COPIED_IDS = 16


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
    _find_entries(lookup, batch, data, words, len(data) if has_room else 0)
    _mark_prefixed(lookup, batch, data, words, is_prefixed)
    misses = _recall_words(lookup, scratch, data, words)
    if misses:
        lacking = _encode_misses(lookup, batch, scratch.tokens, data, misses)
        if lacking:
            return NEEDS_SCRATCH - lacking
    after = _write_words(scratch, misses, output, count)
    _remember_misses(lookup, batch, data, misses, output)
    if wants_spans(output) and after <= len(output.ids):
        for word in range(words):
            first, count = count, count + batch.counts[word]
            is_prefixed = batch.entries[word] == _PREFIXED
            _write_spans(lookup, data, batch.bounds[word], is_prefixed, output, first, count)
    return after


@inlined
def _find_entries(lookup: Lookup, batch: Batch, data: Bytes, words: int, limit: int) -> None:
    """Of the words whose keys can be read before `limit`."""
    end = batch.bounds[0]
    for word in range(words):
        begin, end, entry = end, batch.bounds[word + 1], _NO_ENTRY
        if 0 < end - begin <= KEY_BYTES and begin + KEY_BYTES <= limit:
            entry = entry_of(lookup.memo, data, begin, end - begin)
            prefetch(lookup.memo.entries, entry)
        batch.entries[word] = entry


@inlined
def _mark_prefixed(lookup: Lookup, batch: Batch, data: Bytes, words: int, first_is: bool) -> None:
    if first_is:
        batch.entries[0] = _PREFIXED
    if lookup.prefix == BEFORE_WORDS:
        for word in range(words):
            if data[batch.bounds[word]] != SPACE:
                batch.entries[word] = _PREFIXED


@inlined
def _recall_words(lookup: Lookup, scratch: Scratch, data: Bytes, words: int) -> int:
    """Lists the misses and returns their count. It does not branch on whether a word is one."""
    batch, ids = scratch.batch, scratch.recalled
    misses, recalled, end = 0, 0, batch.bounds[0]
    for word in range(words):
        begin, end, entry, count = end, batch.bounds[word + 1], batch.entries[word], 0
        if entry >= 0:
            count = recall(lookup.memo, entry, data, begin, end - begin, ids, recalled)
        batch.counts[word], batch.misses[misses], batch.places[misses] = count, word, recalled
        misses, recalled = misses + (count == 0), recalled + count
    batch.places[misses] = recalled
    return misses


@compiled
def _encode_misses(lookup: Lookup, batch: Batch, tokens: Tokens, data: Bytes, misses: int) -> int:
    """Gives each a list of `tokens`. Returns 0, or else the places that it would need."""
    _find_slots(lookup, batch, data, misses)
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
        batch.heads[miss] = first = free
        if token != NO_ID:
            tokens.ids[first], tokens.nexts[first], free = token, NO_PLACE, first + 1
            continue
        free = start_from_bytes(lookup, tokens, first, data, begin, end, is_prefixed)
        if free == first:
            batch.heads[miss] = NO_PLACE
        elif free - first > LONGEST_SCANNED:
            merge_by_heap(lookup, tokens, first, free)
        else:
            tokens.unfinished[2 * unfinished], tokens.unfinished[2 * unfinished + 1] = first, free
            unfinished += 1
            free += (first - free) % LEAST_BLOCK
    merge_side_by_side(lookup, tokens, unfinished)
    return 0


@inlined
def _find_slots(lookup: Lookup, batch: Batch, data: Bytes, misses: int) -> None:
    for miss in range(misses):
        word = batch.misses[miss]
        begin, end, entry = batch.bounds[word], batch.bounds[word + 1], batch.entries[word]
        batch.slots[miss] = NO_SLOT if entry == _PREFIXED else slot_of(lookup, data, begin, end)
        prefetch(lookup.words, max(batch.slots[miss], 0))
        if entry >= 0:
            prefetch_to_write(lookup.memo.entries, entry)


@inlined
def _write_words(scratch: Scratch, misses: int, output: Output, count: int) -> int:
    """Runs of recalled ids take turns with the tokens of the misses."""
    batch, copied = scratch.batch, 0
    for miss in range(misses + 1):
        run = batch.places[miss] - copied
        for index in range(0, run, _COPIED_IDS):
            copy_cells(output.ids, count + index, scratch.recalled, copied + index, _COPIED_IDS)
        count, copied = count + run, copied + run
        if miss < misses:
            batch.places[miss] = count
            if batch.heads[miss] == NO_PLACE and output.explains:
                write_id(output, count, NO_TOKEN)
                count += 1
            count = write_tokens(scratch.tokens, batch.heads[miss], output, count)
            batch.counts[batch.misses[miss]] = count - batch.places[miss]
    return count


@inlined
def _remember_misses(
    lookup: Lookup, batch: Batch, data: Bytes, misses: int, output: Output
) -> None:
    for miss in range(misses):
        word = batch.misses[miss]
        if batch.entries[word] >= 0 and batch.heads[miss] != NO_PLACE:
            begin, length = batch.bounds[word], batch.bounds[word + 1] - batch.bounds[word]
            first, count = batch.places[miss], batch.counts[word]
            remember(
                lookup.memo, batch.entries[word], data, begin, length, output.ids, first, count
            )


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
