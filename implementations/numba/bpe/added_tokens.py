"""Takes added tokens out of the text before the tile's last cut.

None reaches across a cut, and no `single_word` token touches one. The text is in NFC by now, or
else its row is redone, so normalised tokens are sought in it too.
"""

from typing import NamedTuple

from ...models.added import IS_WORD, LSTRIP, RSTRIP, SINGLE_WORD
from ...models.bpe.characters import WHITESPACE
from ...models.bpe.fields import ASCII_WORD, TAKEN
from ...models.ids import NO_ID
from ...structs import I32, U32, record
from ..common.added_tokens import Match, Matches, choose_matches
from ..common.masks import (
    LANE_BYTES,
    Mask,
    SharedBytes,
    SharedMask,
    following,
    has_slot,
    lane_start,
    preceding,
)
from ..common.search import Search, advance
from ..common.trie import walk_on
from ..common.utf8 import FIRST_NON_ASCII, character_start, code_at
from ..common.warp import any_lane, lane, sync_warp, trailing_zeros
from ..language import device, i32, u32
from .tile import Context, kind_at, put_token, set_joined


@record
class Text(NamedTuple):
    root: U32
    bytes: SharedBytes
    joined: SharedMask
    """A match goes on only through these."""


@record
class Taken(NamedTuple):
    tokens: Mask
    """The first slot of each added token that was found."""
    free: Mask
    """The text that none has taken."""


@device
def _is_word(context: Context, slot: I32) -> bool:
    """Of the character that holds the slot."""
    text = context.tile.text
    if text[slot] < FIRST_NON_ASCII:
        return context.small.kinds[text[slot]] & ASCII_WORD != 0
    return context.tables.characters[code_at(text, character_start(text, slot))] & IS_WORD != 0


@device
def _step(context: Context, text: Text, search: Search) -> Search:
    step = walk_on(context.tables, search.walk, text.bytes[search.position], False)
    return advance(search, step, 1, has_slot(text.joined, search.position + 1))


@device
def _judge(context: Context, text: Text, start: I32, search: Search) -> Match:
    """It leaves the token's entry in its first slot."""
    token, joined = search.longest, text.joined
    if token.entry == NO_ID:
        return Match(0, False)
    put_token(context, start, token.last, token.entry, True)
    if token.entry & SINGLE_WORD == 0:
        return Match(token.end, True)
    follows_word = has_slot(joined, start) and _is_word(context, start - 1)
    precedes_word = has_slot(joined, token.end) and _is_word(context, token.end)
    return Match(token.end, not (follows_word or precedes_word))


@device
def _whitespace(context: Context) -> Mask:
    spaces = u32(0)
    bit = i32(0)
    while bit < LANE_BYTES:
        if kind_at(context, lane_start() + bit) & WHITESPACE:
            spaces |= u32(1) << bit
        bit += 1
    return spaces


@device
def _strip(
    context: Context, leftward: Mask, rightward: Mask, chosen: Matches, joined: Mask
) -> Mask:
    """Spreads from the first slots of tokens over the whitespace that they take."""
    if not any_lane(leftward | rightward != 0):
        return 0
    spaces, starts = _whitespace(context), chosen.starts & chosen.taken
    loose = spaces & ~chosen.taken
    onward = joined & (loose | chosen.taken & ~starts)
    grows = True
    while grows:
        left = preceding(leftward & joined) & loose & ~leftward
        right = following(rightward) & onward & ~rightward
        leftward |= left
        rightward |= right
        grows = any_lane(left | right != 0)
    # Two tokens want such a space.
    context.tile.rare[lane()] |= following(rightward) & joined & starts & spaces
    return leftward | rightward


@device
def _mark_taken(context: Context, slots: Mask) -> None:
    while slots != 0:
        context.tile.kinds[lane_start() + trailing_zeros(slots)] = TAKEN
        slots &= slots - 1
    sync_warp()


@device
def take_added_tokens(context: Context, root: U32, candidates: Mask, found: Taken) -> Taken:
    free = found.free
    if not any_lane(candidates & free != 0):
        return found
    tile = context.tile
    joined = free & following(free) & ~tile.row_starts[lane()]
    sync_warp()
    set_joined(context, joined)
    sync_warp()
    chosen = choose_matches(
        context, Text(root, tile.text, tile.joined), candidates & free, _step, _judge
    )

    starts = left = chosen.starts & chosen.taken
    lstrips = rstrips = u32(0)
    while left != 0:
        bit = trailing_zeros(left)
        entry = tile.slots[lane_start() + bit]
        lstrips |= u32(entry & LSTRIP != 0) << bit
        rstrips |= u32(entry & RSTRIP != 0) << bit
        tile.slots[lane_start() + bit] = entry & NO_ID
        left &= left - 1
    if context.variant.prefix_space:
        tile.rare[lane()] |= starts  # the text after each may need one
    taken = chosen.taken | _strip(context, lstrips, rstrips, chosen, joined)
    _mark_taken(context, taken)
    return Taken(found.tokens | starts, free & ~taken)
