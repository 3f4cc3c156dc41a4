"""Takes added tokens out of a tile. The whitespace that they strip is in no word anyway."""

from typing import NamedTuple

from ...models.added import IS_WORD, NEEDS_HOST, SINGLE_WORD
from ...models.ids import NO_ID, RARE_ID
from ...models.trie import Root
from ...models.wordpiece.characters import CODE_MASK, PADDED
from ...structs import I32, U32, record
from ..common.added_tokens import Match, choose_matches
from ..common.masks import (
    TILE_BYTES,
    Mask,
    before,
    between,
    contains,
    following,
    has_slot,
    lane_start,
    last_of,
)
from ..common.search import Search, advance, search_from
from ..common.trie import walk_on
from ..common.utf8 import View, code_at, is_continuation
from ..common.warp import any_lane, lane, sync_warp, trailing_zeros
from ..language import device, u32
from .normalize import Classes, keep_only
from .tile import (
    FIRST_PRINTABLE,
    GAP,
    Character,
    Context,
    character_at,
    put_token,
    report_rare_row,
)

_RAW_ROOT = Root.RAW_ADDED.value
_NORMALIZED_ROOT = Root.NORMALIZED_CODES.value


@record
class Contents(NamedTuple):
    """What is known of a tile's text."""

    view: View
    classes: Classes
    tokens: Mask
    """The first slot of each added token that was found."""
    covered: Mask
    taken: Mask


@record
class Text(NamedTuple):
    """The raw text, a byte at a time, or the normalised text. Matches go through `tile.joined`."""

    view: View
    root: U32


@device
def _character_at(context: Context, text: Text, position: I32) -> Character:
    if text.root == _RAW_ROOT:
        return Character(context.chunk.data[text.view.base + position], 1)
    found = character_at(context.tile, position)
    if found.code < FIRST_PRINTABLE:  # tabs and line ends are still in the tile as they came
        return Character(context.tables.characters[found.code] & CODE_MASK, found.width)
    return found


@device
def _starts_character(context: Context, text: Text, position: I32) -> bool:
    if text.root == _RAW_ROOT:
        return not is_continuation(context.chunk.data[text.view.base + position])
    return has_slot(context.tile.characters, position)


@device
def _is_word(context: Context, text: Text, position: I32) -> bool:
    characters = context.tables.characters
    if text.root == _RAW_ROOT:
        return characters[code_at(context.chunk.data, text.view.base + position)] & IS_WORD != 0
    return characters[character_at(context.tile, position).code] & (IS_WORD | PADDED) == IS_WORD


@device
def _is_in_next_tile(view: View, position: I32) -> bool:
    return position >= view.end and not view.is_last


@device
def _step(context: Context, text: Text, search: Search) -> Search:
    character = _character_at(context, text, search.position)
    step = walk_on(context.tables, search.walk, character.code, character.code == GAP)
    goes_on = has_slot(context.tile.joined, search.position + character.width)
    return advance(search, step, character.width, goes_on)


@device
def _judge(context: Context, text: Text, start: I32, search: Search) -> Match:
    """If the tile ends before it is known which token starts there, the match reaches past it."""
    token = search.longest
    if search.could_go_on and _is_in_next_tile(text.view, search.position):
        return Match(TILE_BYTES, False)
    if token.entry == NO_ID:
        return Match(0, False)
    if not context.variant.single_word_tokens or token.entry & SINGLE_WORD == 0:
        return Match(token.end, True)

    joined = context.tile.joined
    left = start
    right = token.end
    while has_slot(joined, left) and not _starts_character(context, text, left - 1):
        left -= 1
    while has_slot(joined, right) and not _starts_character(context, text, right):
        right += 1
    if _is_in_next_tile(text.view, right):
        return Match(TILE_BYTES, False)
    follows_word = has_slot(joined, left) and _is_word(context, text, left - 1)
    precedes_word = has_slot(joined, right) and _is_word(context, text, right)
    return Match(token.end, not (follows_word or precedes_word))


@device
def _join(context: Context, joined: Mask) -> None:
    sync_warp()
    context.tile.joined[lane()] = joined
    sync_warp()


@device
def _put_token(context: Context, first: I32, last: I32, entry: U32) -> None:
    put_token(context, first, last, u32(RARE_ID) if entry & NEEDS_HOST else entry & NO_ID, True)


@device
def _end_at(context: Context, contents: Contents, end: I32, is_last: bool) -> Contents:
    """If nothing would be left, a match or a word fills the tile, and its row is rare."""
    view = contents.view
    classes = keep_only(contents.classes, before(end))
    if end > view.first:
        view = View(view.base, view.first, end, is_last)
        tokens = contents.tokens & before(end)
        return Contents(view, classes, tokens, contents.covered, contents.taken)
    if lane() == 0:
        _put_token(context, end, end, NEEDS_HOST)
        report_rare_row(context.tile)
    sync_warp()
    return Contents(view, classes, between(end, end + 1), ~u32(0), ~u32(0))


@device
def _take(context: Context, contents: Contents, root: U32, candidates: Mask) -> Contents:
    if not any_lane(candidates != 0):
        return contents
    view = contents.view
    text = Text(view, root)
    free = between(view.first, view.end) & ~contents.taken
    _join(context, free & following(free) & ~context.tile.row_starts[lane()])
    chosen = choose_matches(context, text, candidates & free, _step, _judge)

    # An id overwrites text, so from here on a lane reads no slot outside its own tokens.
    _join(context, chosen.taken & ~chosen.starts)
    tokens = left = chosen.starts & chosen.taken
    entries = u32(0)
    while left != 0:
        start = lane_start() + trailing_zeros(left)
        search = search_from(root, start)
        while not search.is_over:
            search = _step(context, text, search)
        _put_token(context, start, search.longest.last, search.longest.entry)
        entries |= search.longest.entry
        left &= left - 1
    # With this atomic in the loop, the compiler could not prove that the warp comes together again.
    if entries & NEEDS_HOST:
        report_rare_row(context.tile)
    sync_warp()
    contents = Contents(
        view,
        keep_only(contents.classes, ~chosen.taken),
        contents.tokens | tokens,
        contents.covered | chosen.covered,
        contents.taken | chosen.taken,
    )
    if not view.is_last and contains(chosen.covered, view.end):
        return _end_at(context, contents, last_of(chosen.starts), False)
    return contents


@device
def _end_before_separator(context: Context, contents: Contents) -> Contents:
    """The next tile then begins with a character that is in no match, and sees every neighbour."""
    view = contents.view
    separators = context.tile.characters[lane()] & ~contents.classes.letters & ~contents.covered
    ends = separators & before(view.end) | context.tile.row_starts[lane()] & before(view.end + 1)
    return _end_at(context, contents, last_of(ends | between(view.first, view.first + 1)), True)


@device
def take_added_tokens(context: Context, contents: Contents) -> Contents:
    """It shortens the view to leave what is undecided to the next tile."""
    contents = _take(context, contents, _RAW_ROOT, contents.classes.added)
    if context.variant.normalized_added_tokens:
        contents = _take(context, contents, _NORMALIZED_ROOT, context.tile.characters[lane()])
    if context.variant.single_word_tokens and not contents.view.is_last:
        contents = _end_before_separator(context, contents)
    return contents
