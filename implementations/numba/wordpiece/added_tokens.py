"""Takes added tokens out of a tile: the leftmost, then the longest, never overlapping."""

from typing import NamedTuple

from ...models.ids import NO_ID, RARE_ID
from ...models.trie import Root
from ...structs import I32, U32, record
from ..common.masks import Mask, before, between, first_of, has_slot, lane_start
from ..common.warp import any_lane, lane, sync_warp, trailing_zeros
from ..language import device, u32
from .lookups import Cursor, Piece, trie_step
from .normalize import Classes, keep_only
from .tile import Character, Context, View, character_at, put_token, report_rare_row

_RAW_ROOT = Root.RAW_ADDED.value
_NORMALIZED_ROOT = Root.NORMALIZED_ADDED.value
_UNDECIDED = NO_ID + 1
"""Stands for an id where the tile ends before it is known which token starts there, if any."""


@record
class Contents(NamedTuple):
    """What is known of a tile's text."""

    view: View
    classes: Classes
    tokens: Mask
    """The first slot of each added token that was found."""


@device
def _match(context: Context, view: View, root: U32, start: I32) -> Piece:
    """The longest token that starts at `start` and goes on only through `tile.joined`."""
    longest = Piece(NO_ID, 0, 0)
    cursor = Cursor(root, 0, 0)
    position = start
    while position < view.end:
        if position != start and not has_slot(context.tile.joined, position):
            return longest
        if root == _RAW_ROOT:
            character = Character(context.chunk.data[view.base + position], 1)
        else:
            character = character_at(context.tile, position)
        step = trie_step(context.tables, cursor, character.code)
        cursor = step.cursor
        if step.id != NO_ID:
            longest = Piece(step.id, position, position + character.width)
        if step.is_last:
            return longest
        if step.taken:
            position += character.width
    return longest if view.is_last else Piece(_UNDECIDED, 0, 0)


@device
def _matching(context: Context, view: View, root: U32, candidates: Mask) -> Mask:
    matches = u32(0)
    while candidates != 0:
        bit = trailing_zeros(candidates)
        if _match(context, view, root, lane_start() + bit).id != NO_ID:
            matches |= u32(1) << bit
        candidates &= candidates - 1
    return matches


@device
def _take(
    context: Context, contents: Contents, root: U32, candidates: Mask, passable: Mask
) -> Contents:
    """Finds the tokens that start at one of `candidates` and lie within `passable` and a row.

    Shortens the view to leave an undecided one to the next tile.
    """
    if not any_lane(candidates != 0):
        return contents
    view = contents.view
    classes = contents.classes
    tokens = contents.tokens
    sync_warp()
    context.tile.joined[lane()] = passable & ~context.tile.row_starts[lane()]
    sync_warp()

    # An earlier match hides those that it overlaps, so the warp takes them one by one.
    matches = _matching(context, view, root, candidates)
    start = first_of(matches)
    while start < view.end:
        match = _match(context, view, root, start)
        if match.id == _UNDECIDED and start > view.first:
            view = View(view.base, view.first, start, view.is_last)
            classes = keep_only(classes, before(start))
            break
        # Only hundreds of dropped characters inside a token can leave a whole tile undecided.
        if match.id == _UNDECIDED:
            match = Piece(RARE_ID, start, view.end)
        sync_warp()
        if lane() == 0:
            put_token(context, start, match.last, match.id, True)
        if match.id == RARE_ID:
            report_rare_row(context.tile)
        tokens |= between(start, start + 1)
        classes = keep_only(classes, ~between(start, match.after))
        matches &= ~before(match.after)
        start = first_of(matches)
    sync_warp()
    return Contents(view, classes, tokens)


@device
def take_added_tokens(context: Context, contents: Contents) -> Contents:
    contents = _take(context, contents, _RAW_ROOT, contents.classes.added, ~u32(0))
    if not context.variant.normalized_added_tokens:
        return contents
    unspaced = contents.classes.letters | contents.classes.alone
    return _take(
        context, contents, _NORMALIZED_ROOT, unspaced & context.tile.characters[lane()], unspaced
    )
