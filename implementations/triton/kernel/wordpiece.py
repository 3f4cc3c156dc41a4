"""Turns a window's listed words into tokens."""

from typing import NamedTuple

import triton
import triton.language as tl

from warppiece.implementations.triton.kernel.arguments import DeviceTables, Switches
from warppiece.implementations.triton.kernel.constants import (
    CODE_MASK,
    LANES,
    NO_ID,
    REFILL_LANES,
    STEPS_PER_CHECK,
    WORD_ROOT,
)
from warppiece.implementations.triton.kernel.lookups import (
    Cursor,
    continue_word,
    cursor_at,
    find_whole_word,
    start_word,
    step_piece,
)
from warppiece.implementations.triton.kernel.masks import (
    contains,
    count_true,
    end_of_runs,
    true_before,
    with_next_strip,
)
from warppiece.implementations.triton.kernel.window import (
    GAP,
    TOKEN,
    Window,
    is_character,
    load_listed,
    pack_span,
    width_of,
)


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
def look_up_whole_words(
    tables: DeviceTables,
    switches: Switches,
    window: Window,
    words: tl.tensor,
    joined: tl.tensor,
    unlettered: tl.tensor,
) -> tl.tensor:
    """Gives its id to each word that is one token. Lists the others, and returns their number.

    Only a word that starts in `unlettered` can have an id already.
    """
    joined_pairs = with_next_strip(joined)
    misses = 0
    done = 0
    while done < words:
        number = done + tl.arange(0, LANES)
        active = number < words
        begin = load_listed(window.begins + number, active)
        end = tl.where(active, end_of_runs(joined_pairs, begin + 1), begin)
        slot = tl.load(window.slots + begin, mask=active & contains(unlettered, begin), other=0)
        token = find_whole_word(tables, window, begin, end - begin)
        if tl.max(end - begin, axis=0) > tables.max_word_chars:
            token = tl.where(are_too_long(tables, window, begin, end), tables.unknown_id, token)
        is_added = slot & TOKEN != 0
        token = tl.where(is_added, slot & CODE_MASK, token)
        if switches.spans:
            span = trimmed_span(window, begin, end, active & ~is_added)
            tl.store(window.spans + begin, span, mask=active)

        tl.store(window.whole_ids + number, token, mask=active)
        missed = active & (token == NO_ID)
        tl.store(window.ends + number, end, mask=missed)
        tl.store(window.misses + misses + true_before(missed), number, mask=missed)
        misses += count_true(missed)
        done += LANES
    return misses


@triton.jit
def are_too_long(
    tables: DeviceTables, window: Window, begin: tl.tensor, end: tl.tensor
) -> tl.tensor:
    """All lanes count the characters of each word that has too many slots."""
    too_long = end - begin > tables.max_word_chars
    chosen_end = tl.max(tl.where(too_long, end, 0), axis=0)
    while chosen_end > 0:
        chosen = end == chosen_end
        counted = tl.max(tl.where(chosen, begin, 0), axis=0)
        characters = 0
        while counted < chosen_end:
            position = counted + tl.arange(0, LANES)
            slot = tl.load(window.slots + position, mask=position < chosen_end, other=GAP)
            characters += count_true(is_character(slot))
            counted += LANES
        too_long &= ~chosen | (characters > tables.max_word_chars)
        chosen_end = tl.max(tl.where(too_long & (end < chosen_end), end, 0), axis=0)
    tl.debug_barrier()
    return too_long


@triton.jit
def trimmed_span(window: Window, begin: tl.tensor, end: tl.tensor, trim: tl.tensor) -> tl.tensor:
    """A word's span leaves out the dropped characters at its ends."""
    first, last = begin, end - 1
    while count_true(trim) > 0:
        late_start = ~is_character(tl.load(window.slots + first, mask=trim, other=0))
        early_end = ~is_character(tl.load(window.slots + last, mask=trim, other=0))
        first += late_start.to(tl.int32)
        last -= early_end.to(tl.int32)
        trim = (late_start | early_end) & (first < last)
    return pack_span(first, last)


@triton.jit
def split_words(
    tables: DeviceTables, switches: Switches, window: Window, misses: tl.tensor
) -> None:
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
        word, progress = take_words(switches, window, word, progress, turn, starting)
        cursor = start_word(cursor, starting)
        taken += count_true(idle)

        enough_idle = tl.where(taken < misses, REFILL_LANES, LANES)
        idle_lanes = 0
        while idle_lanes < enough_idle:
            for _ in range(STEPS_PER_CHECK):
                progress, cursor = split_step(tables, switches, window, word, progress, cursor)
            idle_lanes = count_true(progress.position >= word.end)
        finish_words(tables, switches, window, word, progress)


@triton.jit
def take_words(
    switches: Switches,
    window: Window,
    word: Word,
    progress: Progress,
    turn: tl.tensor,
    starting: tl.tensor,
) -> tuple[Word, Progress]:
    number = tl.where(starting, load_listed(window.misses + turn, starting), word.number)
    begin = tl.where(starting, load_listed(window.begins + number, starting), word.begin)
    end = tl.where(starting, load_listed(window.ends + number, starting), word.end)
    span = word.span
    if switches.spans:
        span = tl.load(window.spans + begin, mask=starting, other=span)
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
    window: Window,
    word: Word,
    progress: Progress,
    cursor: Cursor,
) -> tuple[Progress, Cursor]:
    """One lookup, with no branch. An idle lane reads a gap, which changes nothing."""
    position, tokens, longest, covered, first, last = progress
    slot = tl.load(window.slots + position, mask=position < word.end, other=GAP)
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
    tl.store(window.slots + (word.begin + tokens), longest, mask=emits)
    if switches.spans:
        tl.store(window.spans + (word.begin + tokens), pack_span(first, last), mask=emits)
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
    tables: DeviceTables, switches: Switches, window: Window, word: Word, progress: Progress
) -> None:
    """Counts the idle lanes' tokens. A word that they do not cover is one unknown token."""
    finished = (progress.position >= word.end) & (word.end > 0)
    is_unknown = finished & (progress.covered < word.end)
    tl.store(window.counts + word.number, tl.where(is_unknown, 1, progress.tokens), mask=finished)
    tl.store(window.slots + word.begin, tables.unknown_id, mask=is_unknown)
    if switches.spans:
        tl.store(window.spans + word.begin, word.span, mask=is_unknown)
