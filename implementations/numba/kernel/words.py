"""Where the words to be split are kept: listed in the window, or one long word in global memory.

A long word outlasts a window. It is nearly always too long and so unknown, but dropped characters
can stretch an ordinary word without limit. Its characters are collected where its tokens will go,
window by window, and split there.
"""

from typing import NamedTuple

from warppiece.implementations.numba.arguments import WARP, NarrowIds
from warppiece.implementations.numba.kernel.masks import (
    LONGEST_REACH,
    add_slot,
    count_slots,
    has_slot,
    reach_from,
    remove_slot,
    remove_slots,
)
from warppiece.implementations.numba.kernel.output import write_span
from warppiece.implementations.numba.kernel.warp import (
    ballot,
    count_ones,
    lane,
    low_bits,
    sync_warp,
)
from warppiece.implementations.numba.kernel.window import (
    Character,
    Job,
    View,
    character_at,
    put_token,
)
from warppiece.implementations.numba.language import I32, I64, U32, device, record


@record
class Words(NamedTuple):
    is_long: bool
    """It is constant at each call, so only one side of each branch below is compiled."""
    staged: I64
    """Where the long word's characters are."""
    chars: I32
    narrow_ids: NarrowIds
    """Its segment's."""


@record
class Word(NamedTuple):
    begin: I32
    end: I32


@device
def listed_words(job: Job) -> Words:
    """The other fields are a long word's, and are never read."""
    return Words(False, 0, 0, job.chunk.staged_ids)


@device
def word_at(job: Job, words: Words, index: I32) -> Word:
    if words.is_long:
        return Word(0, words.chars)
    begin = last = job.window.listed[index]
    if job.variant.spans:
        remove_slot(job.window.tokens, begin)  # it may start with dropped characters
    while True:
        reach = reach_from(job.window.joined, last)
        last += reach - 1
        if reach < LONGEST_REACH:
            return Word(begin, last + 1)


@device
def read(job: Job, words: Words, position: I32) -> Character:
    if words.is_long:
        return Character(job.chunk.staged_ids[words.staged + position], 1)
    return character_at(job.window, position)


@device
def starts_character(job: Job, words: Words, position: I32) -> bool:
    return words.is_long or has_slot(job.window.characters, position)


@device
def count_characters(job: Job, words: Words, begin: I32, end: I32) -> I32:
    return end - begin if words.is_long else count_slots(job.window.characters, begin, end)


@device
def emit(job: Job, words: Words, first: I32, last: I32, token: U32, starts_word: bool) -> None:
    """It may overwrite the token's own characters."""
    if not words.is_long:
        put_token(job, first, last, token, starts_word)
        add_slot(job.window.tokens, first)
        return
    chunk = job.chunk
    index = words.staged + job.window.long_word_tokens[0]
    job.window.long_word_tokens[0] += 1
    if chunk.narrow != 0:
        words.narrow_ids[index] = token
    else:
        chunk.staged_ids[index] = token
    if job.variant.spans:
        chunk.staged_spans[2 * index] = chunk.staged_spans[2 * (words.staged + first)]
        chunk.staged_spans[2 * index + 1] = chunk.staged_spans[2 * (words.staged + last) + 1]
        chunk.staged_word_starts[index] = starts_word


@device
def retract(job: Job, words: Words, word: Word) -> None:
    """Forgets the word's tokens."""
    if words.is_long:
        job.window.long_word_tokens[0] = 0
    else:
        remove_slots(job.window.tokens, word.begin, word.end)


@device
def collect_long_word(job: Job, view: View, end: I32, staged: I64, collected: I32) -> I32:
    """Adds the characters in the view's slots before `end`, and returns the new number collected.

    Past the limit it keeps just one more, the latest, for the word's span.
    """
    spare = max(job.tables.max_word_chars, 1)  # the span needs the first character too
    first = view.first
    while first < end:
        position = min(first + lane(), end - 1)
        present = first + lane() < end and has_slot(job.window.characters, position)
        lanes = ballot(present)
        index = min(collected + count_ones(lanes & low_bits(lane())), spare)
        is_latest = lanes >> lane() == 1
        if is_latest or (present and index < spare):
            job.chunk.staged_ids[staged + index] = character_at(job.window, position).code
            if job.variant.spans:
                write_span(job.chunk, staged + index, view.base + position, view.base + position)
        collected = min(collected + count_ones(lanes), spare + 1)
        sync_warp()
        first += WARP
    return collected
