"""Where a kernel writes its tokens."""

from typing import NamedTuple

from ...host.language import Bytes, Int32s, Int64s, inlined
from ...host.utf8 import character_end

NEEDS_SCRATCH = -2
"""In place of a count of tokens, less the bytes of a word too long for the working memory."""


# How much is wanted of each token.
IDS, SPANS, EXPLANATION = range(3)

# For an `Explanation`, an added token is written twice, with its wide span and with negative ids:
# COUNTED less the spaces that it begins with, and less those that it ends with.
COUNTED = -2
NO_TOKEN = -1
"""Stands for a word that has none."""


class Output(NamedTuple):
    """Room for tokens. Those that do not fit are counted, but not written."""

    ids: Int32s
    spans: Int64s
    """Two for each id, or none if spans are not wanted."""
    word_starts: Bytes
    explains: int


@inlined
def wants_spans(output: Output) -> bool:
    return len(output.spans) > 0


@inlined
def write_id(output: Output, index: int, token: int) -> None:
    if index < len(output.ids):
        output.ids[index] = token


@inlined
def write_span(output: Output, index: int, begin: int, end: int, starts_word: bool) -> None:
    if index < len(output.word_starts):
        output.spans[2 * index] = begin
        output.spans[2 * index + 1] = end
        output.word_starts[index] = 1 if starts_word else 0


@inlined
def trace_spans(output: Output, first: int, end: int, data: Bytes, sources: Int64s) -> None:
    """Moves the spans of these tokens from a normalised copy to the `data` that it came from."""
    if end <= len(output.word_starts):  # spans are wanted, and all were written
        spans = output.spans
        for token in range(first, end):
            spans[2 * token] = sources[spans[2 * token]]
            spans[2 * token + 1] = character_end(data, sources[spans[2 * token + 1] - 1])
