"""What the kernel is given. Its compiled signature is read from these annotations."""

from typing import NamedTuple

from warppiece.implementations.cpu.kernel.machine import Bytes, Int32s, Int64s, UInt32s, inlined

INVALID = -1
"""In place of a count of tokens or a code point: the text is not UTF-8."""
WORD_TOO_LONG = -2
"""In place of a count of tokens: a word needs a larger `Scratch`."""


class Lookup(NamedTuple):
    """The tables of a vocabulary, flattened."""

    characters: UInt32s
    expansions: UInt32s
    byte_classes: Int64s
    key_masks: Bytes
    edges: UInt32s
    multiplier: int
    shift: int
    unknown_id: int
    max_word_chars: int
    has_normalized_patterns: int
    # A cuDF hash file's numbers, with the bits of their unsigned values. Otherwise no bins.
    bins: Int64s
    slots: Int64s
    outer_a: int
    outer_b: int
    continuation_key: int


class Scratch(NamedTuple):
    """One thread's working memory."""

    memo: Int32s
    fragments: Int64s
    """The fragments whose entries of the memo are on their way into the cache."""
    letters: Int32s
    """The normalised word in hand. The last cell is for the last letter of a longer one."""
    sources: Int64s
    """For each letter, where in the text its character starts."""


class Output(NamedTuple):
    """Room for tokens. Those that do not fit are counted, but not written."""

    ids: Int32s
    spans: Int64s
    """Two for each id, or none if spans are not wanted."""
    word_starts: Bytes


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
