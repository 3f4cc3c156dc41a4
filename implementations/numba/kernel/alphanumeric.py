"""Splits the words that tables/alphanumeric.py serves, in half as many steps, and shorter ones."""

from typing import NamedTuple

from warppiece.implementations.numba.arguments import WARP
from warppiece.implementations.numba.kernel.warp import (
    ballot,
    count_ones,
    join,
    lane,
    low_bits,
    sync_warp,
)
from warppiece.implementations.numba.kernel.window import Job
from warppiece.implementations.numba.kernel.words import Word, emit, listed_words, word_at
from warppiece.implementations.numba.language import I32, U32, device, i32, i64, record, u32
from warppiece.implementations.tables.alphanumeric import (
    ASCII_CODES,
    END_OF_WORD,
    LENGTH_SHIFT,
    PAIRS,
)

_CONTINUATION_PAIRS, _WORD_PAIRS = 0, PAIRS
_ID_MASK = (1 << LENGTH_SHIFT) - 1


@record
class Walk(NamedTuple):
    word: Word
    piece_begin: I32
    position: I32
    node: U32


@device
def _is_idle(walk: Walk) -> bool:
    return walk.piece_begin >= walk.word.end


@device
def _letter(job: Job, word: Word, position: I32) -> U32:
    return job.window.high[position] if position < word.end else END_OF_WORD


@device
def _child_bit(letter: U32) -> U32:
    """Digits get 0 to 9, END_OF_WORD 10, capitals 11 to 36 and the rest 37 to 62."""
    return letter - 6 * (letter // 32) - 42


@device
def _start_piece(job: Job, word: Word, begin: I32, pairs: U32) -> Walk:
    node = pairs + _letter(job, word, begin) * ASCII_CODES + _letter(job, word, begin + 1)
    return Walk(word, begin, begin + 2, node)


@device
def _start_word(job: Job, word: Word) -> Walk:
    if word.end - word.begin <= job.tables.max_word_chars:
        return _start_piece(job, word, word.begin, _WORD_PAIRS)
    emit(job, listed_words(job), word.begin, word.end - 1, job.tables.unknown_id, True)
    return Walk(word, word.end, word.end, 0)


@device
def _step(job: Job, walk: Walk) -> Walk:
    word, begin = walk.word, walk.piece_begin
    node = job.tables.alphanumeric[walk.node]
    # With the child's own bit at the top, what is left counts the children up to it.
    bit = _child_bit(_letter(job, word, walk.position))
    children = join(node.high_children, node.low_children) << 63 - bit
    if i64(children) < 0:
        child = node.before_children + count_ones(u32(children)) + count_ones(u32(children >> 32))
        return Walk(word, begin, walk.position + 1, child)

    after = begin + i32(node.piece >> LENGTH_SHIFT)
    emit(job, listed_words(job), begin, after - 1, node.piece & _ID_MASK, begin == word.begin)
    return _start_piece(job, word, after, _CONTINUATION_PAIRS)


@device
def split_alphanumeric_words(job: Job, count: I32) -> None:
    """Lanes take turns as in `split_words`."""
    walk = Walk(Word(0, 0), 0, 0, 0)
    taken = i32(0)
    while taken < count:
        idle = ballot(_is_idle(walk))
        index = taken + count_ones(idle & low_bits(lane()))
        if _is_idle(walk) and index < count:
            walk = _start_word(job, word_at(job, listed_words(job), index))
        taken += count_ones(idle)
        enough_idle = job.variant.refill_lanes if taken < count else i32(WARP)
        while count_ones(ballot(_is_idle(walk))) < enough_idle:
            steps = i32(0)
            while steps < job.variant.steps_per_check:
                if not _is_idle(walk):
                    walk = _step(job, walk)
                steps += 1
        sync_warp()
