"""From text without added tokens to ids, by way of the memo."""

from ...host.language import Bytes, compiled, inlined, prefetch
from ...host.utf8 import INVALID, character_end, character_start
from ...models.bpe.automaton import START
from ..common.added_tokens import Stretch
from ..common.memo import KEY_BYTES, MOST_IDS, entry_of, holds, read_key, recall, remember
from ..common.output import NO_TOKEN, Output, wants_spans, write_id, write_span
from .merges import encode_word
from .split import SPACE, isolated_part, list_words, state_after_space
from .tables import BEFORE_STRETCHES, BEFORE_WORDS, Lookup, Scratch

_NO_ENTRY = -1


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
        words = list_words(lookup, data, begin, part_end, state, scratch.word_ends)
        if words == INVALID:
            return INVALID
        count = _encode_batch(lookup, scratch, data, begin, words, is_prefixed, output, count)
        begin = scratch.word_ends[words - 1]
    return count


@inlined
def _encode_batch(
    lookup: Lookup,
    scratch: Scratch,
    data: Bytes,
    begin: int,
    words: int,
    is_prefixed: bool,
    output: Output,
    count: int,
) -> int:
    """`is_prefixed` is for the first word, which may be empty then."""
    _prefetch_entries(lookup, scratch, data, begin, words)
    for word in range(words):
        end, entry, first = scratch.word_ends[word], scratch.entries[word], count
        if lookup.prefix == BEFORE_WORDS:
            is_prefixed = data[begin] != SPACE
        if entry == _NO_ENTRY or is_prefixed or count + MOST_IDS > len(output.ids):
            count = encode_word(lookup, scratch, data, begin, end, is_prefixed, output, count)
            if count < 0:
                return count
        else:
            key = read_key(lookup.key_masks, data, begin, end - begin)
            if holds(scratch.memo, entry, key, end - begin):
                count = recall(scratch.memo, entry, output.ids, count)
            else:
                count = encode_word(lookup, scratch, data, begin, end, False, output, count)
                remember(scratch.memo, entry, key, end - begin, output.ids, first, count)
        if wants_spans(output) and count <= len(output.ids):
            _write_spans(lookup, data, begin, is_prefixed, output, first, count)
        if output.explains and count == first:
            write_id(output, count, NO_TOKEN)
            write_span(output, count, begin, character_end(data, begin), True)
            count += 1
        begin, is_prefixed = end, False
    return count


@inlined
def _prefetch_entries(
    lookup: Lookup, scratch: Scratch, data: Bytes, begin: int, words: int
) -> None:
    for word in range(words):
        end, entry = scratch.word_ends[word], _NO_ENTRY
        if end - begin <= KEY_BYTES and begin + KEY_BYTES <= len(data):
            entry = entry_of(read_key(lookup.key_masks, data, begin, end - begin))
            prefetch(scratch.memo, entry)
        scratch.entries[word], begin = entry, end


@compiled
def _write_spans(
    lookup: Lookup, data: Bytes, begin: int, is_prefixed: bool, output: Output, first: int, end: int
) -> None:
    """Lays a word's tokens end to end over its spelling, as `BpeVocabulary.cover` does."""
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
