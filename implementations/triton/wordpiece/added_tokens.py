"""Takes added tokens out of a tile. The whitespace that they strip is in no word anyway."""

from typing import NamedTuple

import triton
import triton.language as tl

from ...device.chunk import Chunk
from ...models.wordpiece.fields import DeviceTables, Switches
from ..common.added_tokens import Match, Matches, add_match, begin_with, from_previous_strip
from ..common.masks import (
    STRIPS,
    TILE_BYTES,
    before,
    between,
    contains,
    following,
    is_empty,
    last_of,
    strip_starts,
)
from ..common.utf8 import code_at, is_continuation
from ..common.warp import count_true, lowest_bit
from .lookups import cursor_at, step_trie
from .output import report_rare_row
from .tables import (
    CODE_MASK,
    IS_WORD,
    NEEDS_HOST,
    NO_ID,
    NORMALIZED_CODES_ROOT,
    PADDED,
    RARE_ID,
    RAW_ADDED_ROOT,
    SINGLE_WORD,
)
from .tile import TOKEN, Classes, Tile, View, is_character, width_of

FIRST_PRINTABLE = tl.constexpr(0x20)
UNDECIDED = tl.constexpr(1 << 30)
"""Stands for an entry where the tile ends before it is known which token starts there, if any."""


class Text(NamedTuple):
    """It is read raw, a byte at a time, or normalised. The trie's root says which."""

    raw: tl.tensor
    slots: tl.tensor
    view: View
    joined: tl.tensor
    """The slots through which a match may go on."""


@triton.jit
def read(text: Text, root: tl.constexpr, position: tl.tensor, active: tl.tensor) -> tl.tensor:
    cells = text.raw if root == RAW_ADDED_ROOT else text.slots
    return tl.load(cells + position, mask=active, other=0).to(tl.int32)


@triton.jit
def is_in_next_tile(view: View, position: tl.tensor) -> tl.tensor:
    return (position >= view.end) & ~view.is_last


@triton.jit
def longest_at(
    tables: DeviceTables, text: Text, root: tl.constexpr, start: tl.tensor, walking: tl.tensor
) -> tuple[tl.tensor, tl.tensor]:
    """In each strip, the entry and the end of the longest token."""
    if root != RAW_ADDED_ROOT:
        walking &= is_character(read(text, root, start, walking))
    position, end = start, tl.zeros((STRIPS,), tl.int32)
    longest = tl.full((STRIPS,), NO_ID, tl.int32)
    cursor = cursor_at(root, start)
    while count_true(walking) > 0:
        slot = read(text, root, position, walking)
        code = slot & CODE_MASK
        if root != RAW_ADDED_ROOT:  # tabs and line ends are still in the tile as they came
            is_control = walking & (code < FIRST_PRINTABLE)
            entry = tl.load(tables.characters + code, mask=is_control, other=0).to(tl.int32)
            code = tl.where(is_control, entry & CODE_MASK, code)
        cursor, step = step_trie(tables, cursor, code)
        position = tl.where(walking & step.taken, position + width_of(slot), position)
        is_longer = walking & (step.id != NO_ID)
        longest, end = tl.where(is_longer, step.id, longest), tl.where(is_longer, position, end)

        walking &= ~step.is_last
        longest = tl.where(walking & is_in_next_tile(text.view, position), UNDECIDED, longest)
        walking &= contains(text.joined, position) | (position == start)
    return longest, end


@triton.jit
def touches_word(
    tables: DeviceTables,
    text: Text,
    root: tl.constexpr,
    edge: tl.tensor,
    step: tl.constexpr,
    active: tl.tensor,
) -> tuple[tl.tensor, tl.tensor]:
    """Looks past `edge` to the left or the right. Also returns where it stopped."""
    seeking = active & contains(text.joined, edge)
    found = tl.zeros((STRIPS,), tl.int1)
    while count_true(seeking) > 0:
        slot = read(text, root, edge + min(step, 0), seeking)
        found |= seeking & (
            ~is_continuation(slot) if root == RAW_ADDED_ROOT else is_character(slot)
        )
        seeking &= ~found
        edge += tl.where(seeking, step, 0)
        seeking &= contains(text.joined, edge)
    position = edge + min(step, 0)
    if root == RAW_ADDED_ROOT:
        code, flags = code_at(text.raw, position, found), IS_WORD
    else:
        slot = read(text, root, position, found)
        code, flags = tl.where(slot & TOKEN != 0, 0, slot & CODE_MASK), IS_WORD | PADDED
    return tl.load(tables.characters + code, mask=found, other=0) & flags == IS_WORD, edge


@triton.jit
def match_at(
    tables: DeviceTables,
    switches: Switches,
    text: Text,
    root: tl.constexpr,
    start: tl.tensor,
    active: tl.tensor,
) -> Match:
    """One that is undecided reaches past the view."""
    entry, end = longest_at(tables, text, root, start, active)
    is_undecided, counts = entry == UNDECIDED, entry != NO_ID
    if switches.single_word_tokens:
        is_single = entry & SINGLE_WORD != 0
        follows_word, _left = touches_word(tables, text, root, start, -1, is_single)
        precedes_word, right = touches_word(tables, text, root, end, 1, is_single)
        is_undecided |= is_single & is_in_next_tile(text.view, right)
        counts &= ~follows_word & ~precedes_word
    return Match(tl.where(is_undecided, TILE_BYTES, end), counts & ~is_undecided)


@triton.jit
def first_in_strip(mask: tl.tensor) -> tl.tensor:
    return tl.where(mask != 0, strip_starts() + lowest_bit(mask), 0)


@triton.jit
def choose_matches(
    tables: DeviceTables, switches: Switches, text: Text, root: tl.constexpr, candidates: tl.tensor
) -> Matches:
    arriving = Match(tl.zeros((STRIPS,), tl.int32), tl.zeros((STRIPS,), tl.int1))
    chosen = begin_with(arriving)
    unsettled = STRIPS
    while unsettled > 0:
        last, chosen = arriving, begin_with(arriving)
        while not is_empty(candidates & ~chosen.covered):
            untried = candidates & ~chosen.covered
            start = first_in_strip(untried)
            match = match_at(tables, switches, text, root, start, untried != 0)
            found = match.end != 0
            candidates ^= tl.where(found, 0, untried & ~(untried - 1))
            chosen = add_match(chosen, start, match)
            last = Match(
                tl.where(found, match.end, last.end), tl.where(found, match.counts, last.counts)
            )
        news = from_previous_strip(last)
        unsettled = count_true((news.end != arriving.end) | (news.counts != arriving.counts))
        arriving = news
    return chosen


@triton.jit
def take(
    chunk: Chunk,
    tables: DeviceTables,
    switches: Switches,
    tile: Tile,
    view: View,
    classes: Classes,
    root: tl.constexpr,
    candidates: tl.tensor,
    row_starts: tl.tensor,
) -> tuple[View, Classes, tl.tensor]:
    """Also returns the slots that matches cover."""
    covered = tl.zeros((STRIPS,), tl.uint32)
    if not is_empty(candidates):
        free = between(view.first, view.end) & ~classes.token_starts & ~classes.token_rests
        text = Text(chunk.data + view.base, tile.slots, view, free & following(free) & ~row_starts)
        starts, covered, taken = choose_matches(tables, switches, text, root, candidates & free)

        # An id overwrites text, so from here on a lane reads no slot outside its own tokens.
        tl.debug_barrier()
        text = Text(text.raw, text.slots, view, taken & ~starts)
        left = starts & taken
        while not is_empty(left):
            start = first_in_strip(left)
            entry, _end = longest_at(tables, text, root, start, left != 0)
            is_rare = entry & NEEDS_HOST != 0
            token = tl.where(is_rare, RARE_ID, entry & NO_ID)
            tl.store(tile.slots + start, token | TOKEN, mask=left != 0)
            if count_true(is_rare) > 0:
                report_rare_row(chunk)
            left &= left - 1
        tl.debug_barrier()
        classes = add_tokens(classes, starts & taken, taken)
        if last_of(covered) >= view.end:
            view, classes = end_at(chunk, tile, view, classes, last_of(starts))
    return view, classes, covered


@triton.jit
def end_at(
    chunk: Chunk, tile: Tile, view: View, classes: Classes, end: tl.tensor
) -> tuple[View, Classes]:
    """If nothing would be left, a match or a word fills the tile, and its row is rare."""
    classes = keep_only(classes, before(end))
    if end > view.first:
        view = View(view.base, view.first, end, view.is_last)
    else:
        report_rare_row(chunk)
        tl.store(tile.slots + end, RARE_ID | TOKEN)
        tl.debug_barrier()
        classes = add_tokens(classes, between(end, end + 1), between(end, view.end))
    return view, classes


@triton.jit
def take_added_tokens(
    chunk: Chunk,
    tables: DeviceTables,
    switches: Switches,
    tile: Tile,
    view: View,
    classes: Classes,
    raw_starts: tl.tensor,
    firsts: tl.tensor,
    row_starts: tl.tensor,
) -> tuple[View, Classes]:
    """Shortens the view to leave what is undecided to the next tile.

    `firsts` are the bytes that do not continue a character.
    """
    view, classes, covered = take(
        chunk, tables, switches, tile, view, classes, RAW_ADDED_ROOT, raw_starts, row_starts
    )
    if switches.normalized_added_tokens:
        starts = firsts | classes.letters  # a letter may have become several
        view, classes, more = take(
            chunk, tables, switches, tile, view, classes, NORMALIZED_CODES_ROOT, starts, row_starts
        )
        covered |= more
    if switches.single_word_tokens:  # noqa: SIM102, since only this is known when it is compiled
        if not view.is_last:
            # The next tile then begins with a character in no match, and sees every neighbour.
            separators = firsts & ~classes.letters & ~covered & ~classes.token_rests
            ends = separators & before(view.end) | row_starts & before(view.end + 1)
            end = tl.maximum(last_of(ends), view.first)
            view, classes = end_at(chunk, tile, view, classes, end)
            view = View(view.base, view.first, view.end, ~view.is_last)
    return view, classes


@triton.jit
def keep_only(classes: Classes, kept: tl.tensor) -> Classes:
    letters, alone, starts, rests = classes
    return Classes(letters & kept, alone & kept, starts & kept, rests & kept)


@triton.jit
def add_tokens(classes: Classes, firsts: tl.tensor, whole: tl.tensor) -> Classes:
    letters, alone, starts, rests = keep_only(classes, ~whole)
    return Classes(letters, alone, starts | firsts, rests | whole & ~firsts)
