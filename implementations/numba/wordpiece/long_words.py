"""Where the words to be split are kept: listed in the tile, or one long word in global memory.

A long word outlasts a tile. It is nearly always too long and so unknown, but dropped characters
can stretch an ordinary word without limit. Its characters are collected where its tokens will go,
tile by tile, and split there.
"""

from typing import NamedTuple

from ...device.chunk import NarrowIds
from ...structs import I32, I64, U32, record
from ..common.masks import (
    add_slot,
    count_slots,
    end_of_word,
    has_slot,
    remove_slot,
    remove_slots,
)
from ..common.segments import write_span
from ..common.utf8 import View
from ..common.warp import WARP, ballot, count_ones, lane, low_bits, sync_warp
from ..language import device
from .tile import Character, Context, character_at, put_token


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
def listed_words(context: Context) -> Words:
    """The other fields are a long word's, and are never read."""
    return Words(False, 0, 0, context.chunk.staged_ids)


@device
def word_at(context: Context, words: Words, index: I32) -> Word:
    if words.is_long:
        return Word(0, words.chars)
    begin = context.tile.listed[index]
    if context.variant.spans:
        remove_slot(context.tile.tokens, begin)  # it may start with dropped characters
    return Word(begin, end_of_word(context.tile.joined, begin))


@device
def read(context: Context, words: Words, position: I32) -> Character:
    if words.is_long:
        return Character(context.chunk.staged_ids[words.staged + position], 1)
    return character_at(context.tile, position)


@device
def starts_character(context: Context, words: Words, position: I32) -> bool:
    return words.is_long or has_slot(context.tile.characters, position)


@device
def count_characters(context: Context, words: Words, begin: I32, end: I32) -> I32:
    return end - begin if words.is_long else count_slots(context.tile.characters, begin, end)


@device
def emit(
    context: Context, words: Words, first: I32, last: I32, token: U32, starts_word: bool
) -> None:
    """It may overwrite the token's own characters."""
    if not words.is_long:
        put_token(context, first, last, token, starts_word)
        add_slot(context.tile.tokens, first)
        return
    chunk = context.chunk
    index = words.staged + context.tile.long_word_tokens[0]
    context.tile.long_word_tokens[0] += 1
    if chunk.narrow != 0:
        words.narrow_ids[index] = token
    else:
        chunk.staged_ids[index] = token
    if context.variant.spans:
        chunk.staged_spans[2 * index] = chunk.staged_spans[2 * (words.staged + first)]
        chunk.staged_spans[2 * index + 1] = chunk.staged_spans[2 * (words.staged + last) + 1]
        chunk.staged_word_starts[index] = starts_word


@device
def retract(context: Context, words: Words, word: Word) -> None:
    """Forgets the word's tokens."""
    if words.is_long:
        context.tile.long_word_tokens[0] = 0
    else:
        remove_slots(context.tile.tokens, word.begin, word.end)


@device
def collect_long_word(context: Context, view: View, end: I32, staged: I64, collected: I32) -> I32:
    """Adds the characters in the view's slots before `end`, and returns the new number collected.

    Past the limit it keeps just one more, the latest, for the word's span.
    """
    spare = max(context.tables.max_word_chars, 1)  # the span needs the first character too
    first = view.first
    while first < end:
        position = min(first + lane(), end - 1)
        present = first + lane() < end and has_slot(context.tile.characters, position)
        lanes = ballot(present)
        index = min(collected + count_ones(lanes & low_bits(lane())), spare)
        is_latest = lanes >> lane() == 1
        if is_latest or (present and index < spare):
            context.chunk.staged_ids[staged + index] = character_at(context.tile, position).code
            if context.variant.spans:
                write_span(
                    context.chunk, staged + index, view.base + position, view.base + position
                )
        collected = min(collected + count_ones(lanes), spare + 1)
        sync_warp()
        first += WARP
    return collected
