"""Splits any words into pieces, a lane a word."""

from typing import NamedTuple

from warppiece.implementations.numba.arguments import WARP
from warppiece.implementations.numba.kernel.lookups import (
    Cursor,
    Piece,
    piece_cursor,
    piece_step,
)
from warppiece.implementations.numba.kernel.warp import (
    ballot,
    count_ones,
    lane,
    low_bits,
    sync_warp,
)
from warppiece.implementations.numba.kernel.window import Job
from warppiece.implementations.numba.kernel.words import (
    Word,
    Words,
    count_characters,
    emit,
    read,
    retract,
    starts_character,
    word_at,
)
from warppiece.implementations.numba.language import I32, device, i32, record
from warppiece.implementations.tables.characters import RARE_CODE
from warppiece.implementations.tables.trie import NO_ID, RARE_ID


@record
class Splitter(NamedTuple):
    """WordPiece on one word, as a state machine that does one lookup a step.

    Nested loops would make every lane wait at each piece for the longest one in the warp.
    """

    word: Word
    piece_begin: I32
    position: I32
    cursor: Cursor
    longest: Piece


@device
def _is_idle(splitter: Splitter) -> bool:
    return splitter.position >= splitter.word.end


@device
def _start_piece(job: Job, splitter: Splitter, word: Word, begin: I32, continues: bool) -> Splitter:
    nothing = Piece(NO_ID, splitter.longest.last, splitter.longest.after)
    return Splitter(word, begin, begin, piece_cursor(job.tables, continues), nothing)


@device
def _nearest_character(job: Job, words: Words, position: I32, direction: I32) -> I32:
    """Only a span cares that dropped characters at its ends are not part of a token."""
    while job.variant.spans and not starts_character(job, words, position):
        position += direction
    return position


@device
def _give_up(job: Job, words: Words, splitter: Splitter) -> Splitter:
    """Makes a word that stopped short of its end one unknown token.

    Dropped characters at a word's end need no piece, and a word of nothing else has no token.
    """
    word, piece_begin = splitter.word, splitter.piece_begin
    has_characters = count_characters(job, words, piece_begin, word.end) > 0
    if has_characters or piece_begin == word.begin:
        retract(job, words, word)
    if has_characters:
        is_rare = read(job, words, piece_begin).code == RARE_CODE
        first = _nearest_character(job, words, word.begin, 1)
        last = _nearest_character(job, words, word.end - 1, -1)
        emit(job, words, first, last, RARE_ID if is_rare else job.tables.unknown_id, True)
    return _start_piece(job, splitter, word, word.end, True)


@device
def _start_word(job: Job, words: Words, splitter: Splitter, word: Word) -> Splitter:
    started = _start_piece(job, splitter, word, word.begin, False)
    limit = job.tables.max_word_chars
    if word.end - word.begin > limit and count_characters(job, words, word.begin, word.end) > limit:
        return Splitter(word, word.begin, word.end, started.cursor, started.longest)
    return started


@device
def _step(job: Job, words: Words, splitter: Splitter) -> Splitter:
    word = splitter.word
    character = read(job, words, splitter.position)
    after = splitter.position + character.width
    step = piece_step(job, splitter.cursor, character.code)
    longest = Piece(step.id, splitter.position, after) if step.id != NO_ID else splitter.longest
    position = word.end if step.is_last else after if step.taken else splitter.position
    stepped = Splitter(word, splitter.piece_begin, position, step.cursor, longest)
    if (position < word.end) | (longest.id == NO_ID):
        return stepped

    first = _nearest_character(job, words, splitter.piece_begin, 1)
    emit(job, words, first, longest.last, longest.id, splitter.piece_begin == word.begin)
    return _start_piece(job, stepped, word, longest.after, True)


@device
def _run_until_idle(job: Job, words: Words, splitter: Splitter, idle_lanes: I32) -> Splitter:
    while True:
        steps = i32(0)
        while steps < job.variant.steps_per_check:
            if not _is_idle(splitter):
                splitter = _step(job, words, splitter)
            steps += 1
        if count_ones(ballot(_is_idle(splitter))) >= idle_lanes:
            return splitter


@device
def split_words(job: Job, words: Words, count: I32) -> None:
    """Splits words across the warp. Lanes that have finished a word take the next ones."""
    splitter = Splitter(Word(0, 0), 0, 0, Cursor(0, 0, 0), Piece(NO_ID, 0, 0))
    taken = i32(0)
    while taken < count:
        idle = ballot(_is_idle(splitter))
        index = taken + count_ones(idle & low_bits(lane()))
        if _is_idle(splitter) and index < count:
            splitter = _start_word(job, words, splitter, word_at(job, words, index))
        taken += count_ones(idle)
        enough_idle = job.variant.refill_lanes if taken < count else i32(WARP)
        splitter = _run_until_idle(job, words, splitter, enough_idle)
        if _is_idle(splitter) and splitter.piece_begin < splitter.word.end:
            splitter = _give_up(job, words, splitter)
        sync_warp()
