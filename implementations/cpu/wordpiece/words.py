"""Splitting normalised text into words, and covering each with pieces.

Each function takes the count of tokens so far and returns the new count.
"""

from ...host.language import Bytes, compiled, inlined
from ...host.utf8 import character_end, decode
from ...models.ids import NO_ID
from ...models.wordpiece.characters import ALONE, KIND_MASK, LETTER, SPACE
from ..common.output import Output, wants_spans, write_id, write_span
from .lookups import longest_piece
from .tables import Lookup, Scratch


@compiled
def encode_words(
    lookup: Lookup, scratch: Scratch, data: Bytes, begin: int, end: int, output: Output, count: int
) -> int:
    """A character's entry gives its kind here too, since normalising it again would keep that."""
    while begin < end:
        code, size = decode(data, begin, end)
        kind, position = lookup.characters[code] & KIND_MASK, begin + size
        if kind != SPACE:
            scratch.letters[0], length = code, 1
            while kind != ALONE and position < end:
                code, size = decode(data, position, end)
                if lookup.characters[code] & KIND_MASK != LETTER:
                    break
                scratch.letters[min(length, lookup.max_word_chars)] = code
                position, length = position + size, length + 1
            count = _write_word(lookup, scratch, (data, begin, position), length, output, count)
        begin = position
    return count


@inlined
def _write_word(
    lookup: Lookup,
    scratch: Scratch,
    word: tuple[Bytes, int, int],
    length: int,
    output: Output,
    first: int,
) -> int:
    """Its letters are in `scratch`. If a piece is missing, the unknown id replaces them all."""
    data, begin, end = word
    count, start, position = first, 0, begin
    while start < length <= lookup.max_word_chars:
        token, stop = longest_piece(lookup, scratch.letters, start, length)
        if token == NO_ID:
            break
        write_id(output, count, token)
        if wants_spans(output):
            piece_begin = position
            for _ in range(start, stop):
                position = character_end(data, position)
            write_span(output, count, piece_begin, position, start == 0)
        count, start = count + 1, stop
    if start == length:
        return count
    write_id(output, first, lookup.unknown_id)
    write_span(output, first, begin, end, True)
    return first + 1
