"""The whole job for any text, a character at a time: added tokens, normalising, words, pieces.

Nothing is kept but the word in hand, so the memory needed does not depend on the text. Each
function takes the count of tokens so far and returns the new count, or a negative error.
"""

from ...host.language import Bytes, compiled, inlined
from ...host.utf8 import INVALID, character_end, decode
from ...models.ids import NO_ID, RARE_ID
from ...models.trie import Root
from ...models.wordpiece.characters import (
    ALONE,
    CODE_MASK,
    DROPPED,
    EXPANDS,
    KIND_MASK,
    LETTER,
    LONGEST_EXPANSION,
    RARE_CODE,
)
from ..common.output import NEEDS_SCRATCH, Output, wants_spans, write_id, write_span
from ..common.trie import NO_EDGE, follow_edge, id_at
from .lookups import longest_piece
from .tables import Lookup, Scratch

STARTS_RAW_PATTERN = 1 << 48
"""A flag of `Lookup.byte_classes`."""

_RAW_ROOT = Root.RAW_ADDED.value
_NORMALIZED_ROOT = Root.NORMALIZED_ADDED.value


@compiled
def encode_words(
    lookup: Lookup, scratch: Scratch, data: Bytes, begin: int, end: int, output: Output, count: int
) -> int:
    """Encode `data[begin:end]`, which lies between cuts."""
    while begin < end:
        token, token_begin, token_end = _find_raw_pattern(lookup, data, begin, end)
        count = _encode_normalized(lookup, scratch, data, begin, token_begin, output, count)
        if token == NO_ID or count < 0:
            break
        write_id(output, count, token)
        write_span(output, count, token_begin, token_end, True)
        count += 1
        begin = token_end
    return count


@inlined
def _find_raw_pattern(lookup: Lookup, data: Bytes, begin: int, end: int) -> tuple[int, int, int]:
    """The id and the range of the leftmost-longest match, or `NO_ID` at `end`."""
    for start in range(begin, end):
        if not lookup.byte_classes[data[start]] & STARTS_RAW_PATTERN:
            continue
        node = _RAW_ROOT
        token, token_end = NO_ID, start
        for position in range(start, end):
            node = follow_edge(lookup, node, data[position])
            if node == NO_EDGE:
                break
            if id_at(lookup, node) != NO_ID:
                token, token_end = id_at(lookup, node), position + 1
        if token != NO_ID:
            return token, start, token_end
    return NO_ID, end, end


@inlined
def _encode_normalized(
    lookup: Lookup, scratch: Scratch, data: Bytes, begin: int, end: int, output: Output, count: int
) -> int:
    """Encode text that holds no raw added token."""
    last_room = len(scratch.letters) - 1
    position, part, length = begin, 0, 0
    while position < end:
        entry, next_position, next_part = _read(lookup, data, position, part, end)
        if entry == INVALID:
            return INVALID
        kind = entry & KIND_MASK
        token, token_end = NO_ID, end
        if lookup.has_normalized_patterns and kind != DROPPED:
            token, token_end, resume, resume_part = _match(lookup, data, position, part, end)
            if token != NO_ID:
                kind, next_position, next_part = ALONE, resume, resume_part

        if kind == LETTER:
            # Of a word that is too long, only the first and the last letter matter.
            scratch.letters[min(length, last_room)] = entry & CODE_MASK
            scratch.sources[min(length, last_room)] = position
            length += 1
        elif kind != DROPPED:
            if length > 0:
                count = _write_word(lookup, scratch, data, length, output, count)
                if count < 0:
                    return count
                length = 0
            if kind == ALONE:
                if token == NO_ID:
                    token, token_end = _lone_id(lookup, scratch, entry & CODE_MASK), next_position
                write_id(output, count, token)
                write_span(output, count, position, token_end, True)
                count += 1
        position, part = next_position, next_part
    return _write_word(lookup, scratch, data, length, output, count)


@inlined
def _read(lookup: Lookup, data: Bytes, position: int, part: int, end: int) -> tuple[int, int, int]:
    """The entry of one normalised character, and the position and part of the next.

    A code point may become several characters, and an added token may start or end among them.
    `part` counts those that have been read.
    """
    code, size = decode(data, position, end)
    if code == INVALID:
        return INVALID, end, 0
    entry = lookup.characters[code]
    if not entry & EXPANDS:
        return entry, position + size, 0
    cell = (entry & CODE_MASK) * LONGEST_EXPANSION + part
    entry = lookup.expansions[cell] | LETTER
    if part + 1 < LONGEST_EXPANSION and lookup.expansions[cell + 1]:
        return entry, position, part + 1
    return entry, position + size, 0


@inlined
def _match(
    lookup: Lookup, data: Bytes, position: int, part: int, end: int
) -> tuple[int, int, int, int]:
    """The longest normalised pattern here: its id, its span's end, the next position and part."""
    found = NO_ID, end, end, 0
    node = _NORMALIZED_ROOT
    while position < end:
        source = position
        entry, position, part = _read(lookup, data, position, part, end)
        if entry == INVALID:
            break
        if entry & KIND_MASK == DROPPED:
            continue
        node = follow_edge(lookup, node, entry & CODE_MASK)
        if node == NO_EDGE:
            break
        if id_at(lookup, node) != NO_ID:
            found = id_at(lookup, node), character_end(data, source), position, part
    return found


@inlined
def _lone_id(lookup: Lookup, scratch: Scratch, code: int) -> int:
    """The id of a character that is a word of its own."""
    if code == RARE_CODE:
        return RARE_ID
    scratch.letters[0] = code
    token, _ = longest_piece(lookup, scratch.letters, 0, min(1, lookup.max_word_chars))
    return lookup.unknown_id if token == NO_ID else token


@inlined
def _write_word(
    lookup: Lookup, scratch: Scratch, data: Bytes, length: int, output: Output, first: int
) -> int:
    """Write the pieces of the word in hand. If one is missing, the unknown id replaces them all."""
    if len(scratch.letters) <= length <= lookup.max_word_chars:
        return NEEDS_SCRATCH
    count, start = first, 0
    while start < length <= lookup.max_word_chars:
        token, end = longest_piece(lookup, scratch.letters, start, length)
        if token == NO_ID:
            break
        write_id(output, count, token)
        if wants_spans(output):
            span_end = character_end(data, scratch.sources[end - 1])
            write_span(output, count, scratch.sources[start], span_end, start == 0)
        count, start = count + 1, end
    if start == length:
        return count
    write_id(output, first, lookup.unknown_id)
    last_source = scratch.sources[min(length, len(scratch.sources)) - 1]
    write_span(output, first, scratch.sources[0], character_end(data, last_source), True)
    return first + 1
