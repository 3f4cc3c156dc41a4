"""Splits the words that are not one token into pieces, a lane a word."""

from typing import NamedTuple

import triton
import triton.language as tl

from ...models.wordpiece.fields import DeviceTables, Switches
from ..common.warp import LANES, count_true, true_before
from .lookups import Cursor, continue_word, cursor_at, start_word, step_piece
from .tables import CODE_MASK, NO_ID, REFILL_LANES, STEPS_PER_CHECK, WORD_ROOT
from .tile import GAP, Tile, load_listed, pack_span, width_of


class Word(NamedTuple):
    """The word that each lane is splitting."""

    number: tl.tensor
    begin: tl.tensor
    end: tl.tensor
    """Zero until the lane has had a word."""
    span: tl.tensor


class Progress(NamedTuple):
    position: tl.tensor
    """The next slot to read. At the word's end, the lane is idle."""
    tokens: tl.tensor
    longest: tl.tensor
    """The id of the longest match for the piece in hand."""
    covered: tl.tensor
    """The slot after that match, and after any dropped characters that follow it."""
    first: tl.tensor
    last: tl.tensor
    """The slots of the match's first and last characters, for its span."""


@triton.jit
def split_words(tables: DeviceTables, switches: Switches, tile: Tile, misses: tl.tensor) -> None:
    """WordPiece as a state machine in each lane, which takes the next word when it is idle.

    Nested loops would make every lane wait at each piece for the longest one in the warp.
    """
    zeros = tl.zeros((LANES,), tl.int32)
    word = Word(zeros, zeros, zeros, zeros)
    progress = Progress(zeros, zeros, zeros + NO_ID, zeros, zeros, zeros)
    cursor = cursor_at(WORD_ROOT, zeros)
    taken = 0
    while taken < misses:
        idle = progress.position >= word.end
        turn = taken + true_before(idle)
        starting = idle & (turn < misses)
        word, progress = take_words(switches, tile, word, progress, turn, starting)
        cursor = start_word(cursor, starting)
        taken += count_true(idle)

        enough_idle = tl.where(taken < misses, REFILL_LANES, LANES)
        idle_lanes = 0
        while idle_lanes < enough_idle:
            for _ in range(STEPS_PER_CHECK):
                progress, cursor = split_step(tables, switches, tile, word, progress, cursor)
            idle_lanes = count_true(progress.position >= word.end)
        finish_words(tables, switches, tile, word, progress)


@triton.jit
def take_words(
    switches: Switches,
    tile: Tile,
    word: Word,
    progress: Progress,
    turn: tl.tensor,
    starting: tl.tensor,
) -> tuple[Word, Progress]:
    number = tl.where(starting, load_listed(tile.misses + turn, starting), word.number)
    begin = tl.where(starting, load_listed(tile.begins + number, starting), word.begin)
    end = tl.where(starting, load_listed(tile.ends + number, starting), word.end)
    span = word.span
    if switches.spans:
        span = tl.load(tile.spans + begin, mask=starting, other=span)
    return Word(number, begin, end, span), Progress(
        tl.where(starting, begin, progress.position),
        tl.where(starting, 0, progress.tokens),
        progress.longest,
        tl.where(starting, begin, progress.covered),
        tl.where(starting, begin, progress.first),
        progress.last,
    )


@triton.jit
def split_step(
    tables: DeviceTables,
    switches: Switches,
    tile: Tile,
    word: Word,
    progress: Progress,
    cursor: Cursor,
) -> tuple[Progress, Cursor]:
    """One lookup, with no branch. An idle lane reads a gap, which changes nothing."""
    position, tokens, longest, covered, first, last = progress
    slot = tl.load(tile.slots + position, mask=position < word.end, other=GAP)
    code, after = slot & CODE_MASK, position + width_of(slot)
    cursor, step = step_piece(tables, switches, cursor, code)

    matches = step.id != NO_ID
    longest = tl.where(matches, step.id, longest)
    covered = tl.where(matches | ((code == GAP) & (position == covered)), after, covered)
    first = tl.where((code == GAP) & (position == first), after, first)
    last = tl.where(matches, position, last)
    position = tl.where(step.taken, after, position)

    piece_ends = step.is_last | (position >= word.end)
    emits = piece_ends & (longest != NO_ID)
    tl.store(tile.slots + (word.begin + tokens), longest, mask=emits)
    if switches.spans:
        tl.store(tile.spans + (word.begin + tokens), pack_span(first, last), mask=emits)
    progress = Progress(
        tl.where(emits, covered, tl.where(piece_ends, word.end, position)),
        tokens + emits.to(tl.int32),
        tl.where(piece_ends, NO_ID, longest),
        covered,
        tl.where(emits, covered, first),
        last,
    )
    return progress, continue_word(tables, cursor, piece_ends)


@triton.jit
def finish_words(
    tables: DeviceTables, switches: Switches, tile: Tile, word: Word, progress: Progress
) -> None:
    """Counts the idle lanes' tokens. A word that they do not cover is one unknown token."""
    finished = (progress.position >= word.end) & (word.end > 0)
    is_unknown = finished & (progress.covered < word.end)
    tl.store(tile.counts + word.number, tl.where(is_unknown, 1, progress.tokens), mask=finished)
    tl.store(tile.slots + word.begin, tl.cast(tables.unknown_id, tl.int32), mask=is_unknown)
    if switches.spans:
        tl.store(tile.spans + word.begin, word.span, mask=is_unknown)
