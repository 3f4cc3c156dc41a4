"""WordPiece on one word, as a state machine that does one lookup a step.

Nested loops would make every lane wait at each piece for the longest one in the warp. There are two
machines, each with the four functions that `split_words` asks for.
"""

from typing import NamedTuple

import triton
import triton.language as tl

from ..common.masks import (
    add_slot,
    count_between,
    end_of_word,
    first_between,
    has_slot,
    remove_between,
    remove_slot,
)
from ..common.memory import load, load_entry
from ..common.trie import NO_ID
from ..common.warp import LANES, any_lane, count_bits, split_words
from .lookups import Cursor, cursor_for_piece, step_piece
from .tables import (
    ASCII_CODES,
    CONTINUATION_PAIRS,
    END_OF_WORD,
    LENGTH_SHIFT,
    PIECE_ID_MASK,
    WORD_PAIRS,
)
from .tile import Context, character_at, put_token


class Bounds(NamedTuple):
    begin: tl.tensor
    end: tl.tensor


class Piece(NamedTuple):
    id: tl.tensor
    last: tl.tensor
    """The slot of its last character."""
    next: tl.tensor
    """The slot after that character."""


class Splitter(NamedTuple):
    """For any word."""

    word: Bounds
    piece_begin: tl.tensor
    position: tl.tensor
    cursor: Cursor
    longest: Piece


class AlphanumericSplitter(NamedTuple):
    """For a word that the alphanumeric trie serves, in half as many steps, and shorter ones."""

    word: Bounds
    piece_begin: tl.tensor
    position: tl.tensor
    node: tl.tensor


@triton.jit
def take_word(context: Context, word: Bounds, index: tl.tensor, active: tl.tensor) -> Bounds:
    """A listed word has a token in its first slot until that is removed."""
    begin = load(context.tile.entries + index, active)
    end = end_of_word(context.tile.joined, begin)
    if context.switches.spans:
        remove_slot(context.tile.tokens, begin, active)  # it may start with dropped characters
    return Bounds(tl.where(active, begin, word.begin), tl.where(active, end, word.end))


@triton.jit
def emit(
    context: Context,
    first: tl.tensor,
    last: tl.tensor,
    token: tl.tensor,
    starts_word: tl.tensor,
    active: tl.tensor,
) -> None:
    put_token(context, first, last, token, starts_word, active)
    add_slot(context.tile.tokens, first, active)


@triton.jit
def split_any(context: Context, count: tl.tensor) -> None:
    zeros = tl.zeros((LANES,), tl.int32)
    cursor = cursor_for_piece(context.tables, zeros != 0)
    idle = Splitter(Bounds(zeros, zeros), zeros, zeros, cursor, Piece(zeros + NO_ID, zeros, zeros))
    split_words(context, count, idle, is_idle, start, step, finish)


@triton.jit
def is_idle(splitter: Splitter) -> tl.tensor:
    return splitter.position >= splitter.word.end


@triton.jit
def start_piece(
    context: Context,
    splitter: Splitter,
    begin: tl.tensor,
    continues: tl.constexpr,
    active: tl.tensor,
) -> Splitter:
    word, piece_begin, position, cursor, longest = splitter
    fresh = cursor_for_piece(context.tables, tl.full((), continues, tl.int1))
    return Splitter(
        word,
        tl.where(active, begin, piece_begin),
        tl.where(active, begin, position),
        Cursor(
            tl.where(active, fresh.node, cursor.node),
            tl.where(active, fresh.detour, cursor.detour),
            tl.where(active, fresh.key, cursor.key),
        ),
        Piece(tl.where(active, NO_ID, longest.id), longest.last, longest.next),
    )


@triton.jit
def start(context: Context, splitter: Splitter, index: tl.tensor, active: tl.tensor) -> Splitter:
    word, limit = take_word(context, splitter.word, index, active), context.tables.max_word_chars
    _, piece_begin, position, cursor, longest = start_piece(
        context, splitter, word.begin, False, active
    )
    has_many_slots = active & (word.end - word.begin > limit)
    characters = count_between(context.tile.characters, word.begin, word.end, has_many_slots)
    position = tl.where(has_many_slots & (characters > limit), word.end, position)
    return Splitter(word, piece_begin, position, cursor, longest)


@triton.jit
def step(context: Context, splitter: Splitter) -> Splitter:
    """An idle lane has no longest piece, and finds none."""
    word, piece_begin, position, cursor, longest = splitter
    is_busy = position < word.end
    code, width = character_at(context.tile, position, is_busy)
    cursor, outcome = step_piece(context.tables, context.switches, cursor, code, is_busy)
    found = outcome.id != NO_ID
    longest = Piece(
        tl.where(found, outcome.id, longest.id),
        tl.where(found, position, longest.last),
        tl.where(found, position + width, longest.next),
    )
    position = tl.where(outcome.taken, position + width, position)
    position = tl.where(outcome.is_last, word.end, position)

    emits = (position >= word.end) & (longest.id != NO_ID)
    first = first_character(context, piece_begin, word.end, emits)
    emit(context, first, longest.last, longest.id, piece_begin == word.begin, emits)
    moved = Splitter(word, piece_begin, position, cursor, longest)
    return start_piece(context, moved, longest.next, True, emits)


@triton.jit
def finish(context: Context, splitter: Splitter) -> Splitter:
    """If an idle lane stopped short of the end, its whole word is one unknown token."""
    word, piece_begin, position, cursor, longest = splitter
    is_stuck = is_idle(splitter) & (piece_begin < word.end)
    if any_lane(is_stuck):
        give_up(context, word, piece_begin, is_stuck)
    return Splitter(word, tl.where(is_stuck, word.end, piece_begin), position, cursor, longest)


@triton.jit
def give_up(context: Context, word: Bounds, piece_begin: tl.tensor, active: tl.tensor) -> None:
    """Dropped characters at a word's end need no piece, and a word of nothing else has no token."""
    is_unknown = count_between(context.tile.characters, piece_begin, word.end, active) > 0
    retracts = is_unknown | active & (piece_begin == word.begin)
    remove_between(context.tile.tokens, word.begin, word.end, retracts)
    first = first_character(context, word.begin, word.end, is_unknown)
    last = last_character(context, word.end, is_unknown)
    emit(context, first, last, context.tables.unknown_id, True, is_unknown)


@triton.jit
def first_character(
    context: Context, begin: tl.tensor, end: tl.tensor, active: tl.tensor
) -> tl.tensor:
    """Only a span cares that dropped characters at its ends are not part of a token."""
    if context.switches.spans:
        begin = first_between(context.tile.characters, begin, end, active)
    return begin


@triton.jit
def last_character(context: Context, end: tl.tensor, active: tl.tensor) -> tl.tensor:
    last = end - 1
    if context.switches.spans:
        while any_lane(active):
            active &= ~has_slot(context.tile.characters, last, active)
            last -= active.to(tl.int32)
    return last


@triton.jit
def split_alphanumeric(context: Context, count: tl.tensor) -> None:
    zeros = tl.zeros((LANES,), tl.int32)
    idle = AlphanumericSplitter(Bounds(zeros, zeros), zeros, zeros, zeros)
    split_words(
        context, count, idle, is_done, start_alphanumeric, step_alphanumeric, finish_alphanumeric
    )


@triton.jit
def is_done(splitter: AlphanumericSplitter) -> tl.tensor:
    return splitter.piece_begin >= splitter.word.end


@triton.jit
def letter_at(context: Context, position: tl.tensor, end: tl.tensor) -> tl.tensor:
    return load(context.tile.high + position, position < end, END_OF_WORD)


@triton.jit
def child_bit(letter: tl.tensor) -> tl.tensor:
    """Digits get 0 to 9, END_OF_WORD 10, capitals 11 to 36 and the rest 37 to 62."""
    return letter - 6 * (letter >> 5) - 42


@triton.jit
def start_at_pair(
    context: Context,
    splitter: AlphanumericSplitter,
    begin: tl.tensor,
    pairs: tl.constexpr,
    active: tl.tensor,
) -> AlphanumericSplitter:
    word, piece_begin, position, node = splitter
    end = tl.where(active, word.end, 0)
    pair = letter_at(context, begin, end) * ASCII_CODES + letter_at(context, begin + 1, end)
    return AlphanumericSplitter(
        word,
        tl.where(active, begin, piece_begin),
        tl.where(active, begin + 2, position),
        tl.where(active, pair + pairs, node),
    )


@triton.jit
def start_alphanumeric(
    context: Context, splitter: AlphanumericSplitter, index: tl.tensor, active: tl.tensor
) -> AlphanumericSplitter:
    word, piece_begin, position, node = splitter
    word = take_word(context, word, index, active)
    is_too_long = active & (word.end - word.begin > context.tables.max_word_chars)
    emit(context, word.begin, word.end - 1, context.tables.unknown_id, True, is_too_long)
    begin = tl.where(is_too_long, word.end, word.begin)
    moved = AlphanumericSplitter(word, piece_begin, position, node)
    return start_at_pair(context, moved, begin, WORD_PAIRS, active)


@triton.jit
def step_alphanumeric(context: Context, splitter: AlphanumericSplitter) -> AlphanumericSplitter:
    """An idle lane stays at the node of two END_OF_WORD, which has no child and no length."""
    word, piece_begin, position, node = splitter
    low, high, before_children, piece = load_entry(context.tables.alphanumeric, node)
    # With the child's own bit at the top, what is left counts the children up to it.
    shift = 63 - child_bit(letter_at(context, position, word.end))
    children = (high.to(tl.uint64) << 32 | low) << shift.to(tl.uint64)
    upper = (children >> 32).to(tl.int32)
    child = before_children.to(tl.int32) + count_bits(upper) + count_bits(children)

    piece_ends = upper >= 0
    after = piece_begin + (piece >> LENGTH_SHIFT).to(tl.int32)
    emits = piece_ends & ~is_done(splitter)
    emit(context, piece_begin, after - 1, piece & PIECE_ID_MASK, piece_begin == word.begin, emits)
    moved = AlphanumericSplitter(word, piece_begin, position + 1, child)
    return start_at_pair(context, moved, after, CONTINUATION_PAIRS, piece_ends)


@triton.jit
def finish_alphanumeric(_context: Context, splitter: AlphanumericSplitter) -> AlphanumericSplitter:
    """Such a word is never unknown."""
    return splitter
