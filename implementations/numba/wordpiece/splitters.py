"""WordPiece on one word, as a state machine that does one lookup a step.

Nested loops would make every lane wait at each piece for the longest one in the warp.
"""

from typing import NamedTuple

from ...models.ids import NO_ID, RARE_ID
from ...models.wordpiece.alphanumeric import ASCII_CODES, END_OF_WORD, LENGTH_SHIFT, PAIRS
from ...models.wordpiece.characters import RARE_CODE
from ...structs import I32, U32, record
from ..common.trie import Walk
from ..common.warp import count_ones, join, split_words
from ..language import device, i32, i64, u32
from .long_words import (
    Word,
    Words,
    count_characters,
    emit,
    listed_words,
    read,
    retract,
    starts_character,
    word_at,
)
from .lookups import Cursor, Piece, piece_cursor, piece_step
from .tile import Context

_CONTINUATION_PAIRS, _WORD_PAIRS = 0, PAIRS
_ID_MASK = (1 << LENGTH_SHIFT) - 1


@record
class Splitter(NamedTuple):
    words: Words
    word: Word
    piece_begin: I32
    position: I32
    cursor: Cursor
    longest: Piece


@device
def _walk(words: Words, word: Word, piece_begin: I32, position: I32, node: U32) -> Splitter:
    cursor = Cursor(Walk(node, 0), 0)
    return Splitter(words, word, piece_begin, position, cursor, Piece(NO_ID, 0, 0))


# For any word.


@device
def _is_idle(splitter: Splitter) -> bool:
    return splitter.position >= splitter.word.end


@device
def _start_piece(
    context: Context, splitter: Splitter, word: Word, begin: I32, continues: bool
) -> Splitter:
    nothing = Piece(NO_ID, splitter.longest.last, splitter.longest.after)
    cursor = piece_cursor(context.tables, continues)
    return Splitter(splitter.words, word, begin, begin, cursor, nothing)


@device
def _nearest_character(context: Context, words: Words, position: I32, direction: I32) -> I32:
    """Only a span cares that dropped characters at its ends are not part of a token."""
    while context.variant.spans and not starts_character(context, words, position):
        position += direction
    return position


@device
def _finish(context: Context, splitter: Splitter) -> Splitter:
    """Makes a word that stopped short of its end one unknown token.

    Dropped characters at a word's end need no piece, and a word of nothing else has no token.
    """
    words, word, piece_begin = splitter.words, splitter.word, splitter.piece_begin
    if piece_begin >= word.end:
        return splitter
    has_characters = count_characters(context, words, piece_begin, word.end) > 0
    if has_characters or piece_begin == word.begin:
        retract(context, words, word)
    if has_characters:
        is_rare = read(context, words, piece_begin).code == RARE_CODE
        first = _nearest_character(context, words, word.begin, 1)
        last = _nearest_character(context, words, word.end - 1, -1)
        emit(context, words, first, last, RARE_ID if is_rare else context.tables.unknown_id, True)
    return _start_piece(context, splitter, word, word.end, True)


@device
def _start(context: Context, splitter: Splitter, index: I32) -> Splitter:
    words = splitter.words
    word = word_at(context, words, index)
    started = _start_piece(context, splitter, word, word.begin, False)
    limit = context.tables.max_word_chars
    if (
        word.end - word.begin > limit
        and count_characters(context, words, word.begin, word.end) > limit
    ):
        return Splitter(words, word, word.begin, word.end, started.cursor, started.longest)
    return started


@device
def _step(context: Context, splitter: Splitter) -> Splitter:
    words, word = splitter.words, splitter.word
    character = read(context, words, splitter.position)
    after = splitter.position + character.width
    found = piece_step(context, splitter.cursor, character.code)
    longest = Piece(found.id, splitter.position, after) if found.id != NO_ID else splitter.longest
    position = word.end if found.is_last else after if found.taken else splitter.position
    stepped = Splitter(words, word, splitter.piece_begin, position, found.cursor, longest)
    if (position < word.end) | (longest.id == NO_ID):
        return stepped

    first = _nearest_character(context, words, splitter.piece_begin, 1)
    emit(context, words, first, longest.last, longest.id, splitter.piece_begin == word.begin)
    return _start_piece(context, stepped, word, longest.after, True)


@device
def split_any_words(context: Context, words: Words, count: I32) -> None:
    split_words(context, count, _walk(words, Word(0, 0), 0, 0, 0), _is_idle, _start, _step, _finish)


# For a word that the alphanumeric trie serves, in half as many steps, and shorter ones.


@device
def _has_no_piece(walk: Splitter) -> bool:
    return walk.piece_begin >= walk.word.end


@device
def _letter(context: Context, word: Word, position: I32) -> U32:
    return context.tile.high[position] if position < word.end else END_OF_WORD


@device
def _child_bit(letter: U32) -> U32:
    """Digits get 0 to 9, END_OF_WORD 10, capitals 11 to 36 and the rest 37 to 62."""
    return letter - 6 * (letter // 32) - 42


@device
def _start_alphanumeric_piece(context: Context, word: Word, begin: I32, pairs: U32) -> Splitter:
    node = pairs + _letter(context, word, begin) * ASCII_CODES + _letter(context, word, begin + 1)
    return _walk(listed_words(context), word, begin, begin + 2, node)


@device
def _start_walk(context: Context, walk: Splitter, index: I32) -> Splitter:
    word = word_at(context, walk.words, index)
    if word.end - word.begin <= context.tables.max_word_chars:
        return _start_alphanumeric_piece(context, word, word.begin, _WORD_PAIRS)
    emit(context, walk.words, word.begin, word.end - 1, context.tables.unknown_id, True)
    return _walk(walk.words, word, word.end, word.end, 0)


@device
def _step_walk(context: Context, walk: Splitter) -> Splitter:
    word, begin = walk.word, walk.piece_begin
    node = context.tables.alphanumeric[walk.cursor.walk.node]
    # With the child's own bit at the top, what is left counts the children up to it.
    bit = _child_bit(_letter(context, word, walk.position))
    children = join(node.high_children, node.low_children) << 63 - bit
    if i64(children) < 0:
        child = node.before_children + count_ones(u32(children)) + count_ones(u32(children >> 32))
        return _walk(walk.words, word, begin, walk.position + 1, child)

    after = begin + i32(node.piece >> LENGTH_SHIFT)
    emit(context, walk.words, begin, after - 1, node.piece & _ID_MASK, begin == word.begin)
    return _start_alphanumeric_piece(context, word, after, _CONTINUATION_PAIRS)


@device
def _finish_walk(context: Context, walk: Splitter) -> Splitter:
    """It never stops short."""
    return walk


@device
def split_alphanumeric_words(context: Context, count: I32) -> None:
    idle = _walk(listed_words(context), Word(0, 0), 0, 0, 0)
    split_words(context, count, idle, _has_no_piece, _start_walk, _step_walk, _finish_walk)
