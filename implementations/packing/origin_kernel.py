"""Turns tokens' spans in bytes into offsets in characters, and counts their words.

It runs compiled or as plain Python.
"""

from typing import NamedTuple

from ..host.language import Bytes, Int64s, inlined


class Tokens(NamedTuple):
    text_offsets: Int64s
    continuations: Int64s
    """The places of the bytes that continue a character, in order."""
    row_offsets: Int64s
    spans: Int64s
    word_starts: Bytes


def count_origins(tokens: Tokens, offsets: Int64s, words: Int64s) -> int:
    """Returns how many rows it did: it stops at one that lies outside the tokens."""
    rows, passed = len(tokens.row_offsets) - 1, 0
    for row in range(rows):
        first, end = tokens.row_offsets[row], tokens.row_offsets[row + 1]
        if first < 0 or end > len(words):
            return row
        passed = _count_before(tokens.continuations, tokens.text_offsets[row], passed)
        row_start, word = tokens.text_offsets[row] - passed, -1
        for token in range(first, end):
            # A token may begin or end inside a character, and then its offsets cover all of that.
            begin, stop = tokens.spans[2 * token], tokens.spans[2 * token + 1]
            passed = _count_before(tokens.continuations, begin + 1, passed)
            offsets[2 * token] = begin - passed - row_start
            passed = _count_before(tokens.continuations, stop, passed)
            offsets[2 * token + 1] = stop - passed - row_start
            word += 1 if tokens.word_starts[token] else 0
            words[token] = word
    return rows


@inlined
def _count_before(places: Int64s, place: int, count: int) -> int:
    """`count` is the answer for a place nearby."""
    while count > 0 and places[count - 1] >= place:
        count -= 1
    while count < len(places) and places[count] < place:
        count += 1
    return count
