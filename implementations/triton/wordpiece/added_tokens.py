"""Takes added tokens out of a tile. The whitespace that they strip is in no word anyway.

The text is read raw, a byte at a time, or normalised: the trie's root says which. A match goes on
only through `tile.joined`.
"""

from typing import NamedTuple

import triton
import triton.language as tl

from ..common.added_tokens import IS_WORD, NEEDS_HOST, SINGLE_WORD, Match, choose_matches
from ..common.masks import (
    TILE_BYTES,
    before,
    between,
    first_in_lane,
    following,
    has_slot,
    last_of,
    load_own,
    no_slots,
    store_own,
)
from ..common.search import Search, advance, search_from
from ..common.segments import report_rare_rows
from ..common.trie import (
    NO_ID,
    NORMALIZED_CODES_ROOT,
    RARE_ID,
    RAW_ADDED_ROOT,
    step_trie,
)
from ..common.utf8 import View, code_at, ending_at, is_continuation
from ..common.warp import LANES, any_lane, lane, sync_lanes
from .normalize import Classes, keep_only
from .tables import CODE_MASK, PADDED
from .tile import FIRST_PRINTABLE, GAP, Character, Context, Tile, character_at, put_token


class Matcher(NamedTuple):
    context: Context
    view: View
    root: tl.constexpr


class Found(NamedTuple):
    view: View
    classes: Classes
    tokens: tl.tensor
    """A mask of the first slot of each added token."""
    covered: tl.tensor
    taken: tl.tensor


@triton.jit
def raw_text(matcher: Matcher) -> tl.tensor:
    return matcher.context.chunk.data + matcher.view.base


@triton.jit
def read(matcher: Matcher, position: tl.tensor, active: tl.tensor) -> Character:
    if matcher.root == RAW_ADDED_ROOT:
        code = tl.load(raw_text(matcher) + position, mask=active, other=0).to(tl.int32)
        width = tl.full((LANES,), 1, tl.int32)
    else:
        code, width = character_at(matcher.context.tile, position, active)
        # Tabs and line ends are still in the tile as they came.
        entry = matcher.context.tables.characters + code
        code = tl.load(entry, mask=code < FIRST_PRINTABLE, other=code).to(tl.int32) & CODE_MASK
    return Character(code, width)


@triton.jit
def is_in_next_tile(view: View, position: tl.tensor) -> tl.tensor:
    return (position >= view.end) & ~view.is_last


@triton.jit
def step_search(matcher: Matcher, search: Search) -> Search:
    code, width = read(matcher, search.position, ~search.is_over)
    walk, step = step_trie(matcher.context.tables, search.walk, code, code == GAP, ~search.is_over)
    goes_on = has_slot(matcher.context.tile.joined, search.position + width, ~search.is_over)
    return advance(search, walk, step, width, goes_on)


@triton.jit
def touches_word(
    matcher: Matcher, edge: tl.tensor, step: tl.constexpr, active: tl.tensor
) -> tuple[tl.tensor, tl.tensor]:
    """Looks past `edge` to the left or the right. Also returns where it stopped."""
    tile, characters = matcher.context.tile, matcher.context.tables.characters
    seeking = has_slot(tile.joined, edge, active)
    found = tl.zeros((LANES,), tl.int1)
    while any_lane(seeking):
        if matcher.root == RAW_ADDED_ROOT:
            found |= seeking & ~is_continuation(read(matcher, edge + min(step, 0), seeking).code)
        else:
            found |= has_slot(tile.characters, edge + min(step, 0), seeking)
        seeking &= ~found
        edge += tl.where(seeking, step, 0)
        seeking = has_slot(tile.joined, edge, seeking)
    position = edge + min(step, 0)
    if matcher.root == RAW_ADDED_ROOT:
        code, flags = code_at(raw_text(matcher), position, found), IS_WORD
    else:
        code, flags = character_at(tile, position, found).code, IS_WORD | PADDED
    return tl.load(characters + code, mask=found, other=0) & flags == IS_WORD, edge


@triton.jit
def judge(matcher: Matcher, start: tl.tensor, token: Search, active: tl.tensor) -> Match:
    """If the tile ends before it is known which token starts there, it reaches past the view."""
    is_undecided = active & token.could_go_on & is_in_next_tile(matcher.view, token.position)
    counts, end = active & (token.entry != NO_ID), tl.where(active, token.end, 0)
    if matcher.context.switches.single_word_tokens:
        is_single = counts & ~is_undecided & (token.entry & SINGLE_WORD != 0)
        follows_word, _left = touches_word(matcher, start, -1, is_single)
        precedes_word, right = touches_word(matcher, end, 1, is_single)
        is_undecided |= is_single & is_in_next_tile(matcher.view, right)
        counts &= ~follows_word & ~precedes_word
    return Match(tl.where(is_undecided, TILE_BYTES, end), counts & ~is_undecided)


@triton.jit
def join(tile: Tile, joined: tl.tensor) -> None:
    sync_lanes()
    store_own(tile.joined, joined)
    sync_lanes()


@triton.jit
def put_entry(
    context: Context, first: tl.tensor, last: tl.tensor, entry: tl.tensor, active: tl.tensor
) -> None:
    is_rare = active & (entry & NEEDS_HOST != 0)
    put_token(context, first, last, tl.where(is_rare, RARE_ID, entry & NO_ID), True, active)
    report_rare_rows(context.chunk, is_rare)


@triton.jit
def take(context: Context, found: Found, root: tl.constexpr, candidates: tl.tensor) -> Found:
    if any_lane(candidates != 0):
        view, tile = found.view, context.tile
        free = between(view.first, view.end) & ~found.taken
        join(tile, free & following(free) & ~load_own(tile.row_starts))
        chosen = choose_matches(
            Matcher(context, view, root), root, candidates & free, step_search, judge
        )

        # An id overwrites text, so from here on a lane reads no slot outside its own tokens.
        join(tile, chosen.taken & ~chosen.starts)
        left = chosen.starts & chosen.taken
        while any_lane(left != 0):
            start = first_in_lane(left)
            token = search_from(root, start, left != 0)
            while any_lane(~token.is_over):
                token = step_search(Matcher(context, view, root), token)
            put_entry(context, start, token.last, token.entry, left != 0)
            left &= left - 1
        sync_lanes()
        found = Found(
            view,
            keep_only(found.classes, ~chosen.taken),
            found.tokens | chosen.starts & chosen.taken,
            found.covered | chosen.covered,
            found.taken | chosen.taken,
        )
        if is_in_next_tile(view, last_of(chosen.covered)):
            found = end_at(context, found, last_of(chosen.starts))
    return found


@triton.jit
def end_at(context: Context, found: Found, end: tl.tensor) -> Found:
    """If nothing would be left, a match or a word fills the tile, and its row is rare."""
    view, classes, tokens, covered, taken = found
    classes, tokens = keep_only(classes, before(end)), tokens & before(end)
    if end > view.first:
        view = ending_at(view, end)
    else:
        put_entry(context, end, end, tl.full((), NEEDS_HOST, tl.int32), lane() == 0)
        sync_lanes()
        tokens, covered, taken = between(end, end + 1), ~no_slots(), ~no_slots()
    return Found(view, classes, tokens, covered, taken)


@triton.jit
def end_before_separator(context: Context, found: Found) -> Found:
    """The next tile then begins with a character in no match, and so sees every neighbour."""
    first, end = found.view.first, found.view.end
    separators = load_own(context.tile.characters) & ~found.classes.letters & ~found.covered
    ends = separators & before(end) | load_own(context.tile.row_starts) & before(end + 1)
    view, classes, tokens, covered, taken = end_at(context, found, tl.maximum(last_of(ends), first))
    view = View(view.base, view.first, view.end, tl.full((), True, tl.int1))
    return Found(view, classes, tokens, covered, taken)


@triton.jit
def take_added_tokens(context: Context, view: View, classes: Classes) -> Found:
    """Shortens the view to leave what is undecided to the next tile."""
    found = Found(view, classes, no_slots(), no_slots(), no_slots())
    found = take(context, found, RAW_ADDED_ROOT, classes.added)
    if context.switches.normalized_added_tokens:
        found = take(context, found, NORMALIZED_CODES_ROOT, load_own(context.tile.characters))
    if context.switches.single_word_tokens:  # noqa: SIM102, since only this is known when compiled
        if not found.view.is_last:
            found = end_before_separator(context, found)
    return found
