"""Takes added tokens out of the text before the tile's last cut. None reaches across a cut, and no
`single_word` token touches one.

The text is in NFC by now, or else its row is redone, so normalised tokens are sought in it too.
"""

import triton
import triton.language as tl

from ..common.added_tokens import (
    IS_WORD,
    LSTRIP,
    RSTRIP,
    SINGLE_WORD,
    Match,
    Matches,
    choose_matches,
)
from ..common.masks import (
    LANE_BYTES,
    first_in_lane,
    following,
    has_slot,
    lane_start,
    load_own,
    no_slots,
    preceding,
)
from ..common.memory import load, store
from ..common.search import Search
from ..common.trie import NO_ID
from ..common.warp import any_lane, bit_at, sync_lanes
from .lookups import character_before, code_in_tile, step_search
from .tables import TAKEN, WHITESPACE
from .tile import Encoder, Range, add_own, add_tokens, put_token, set_joined


@triton.jit
def take_all(
    encoder: Encoder, root: tl.tensor, candidates: tl.tensor, free: tl.tensor
) -> tl.tensor:
    """`free` is the text that no token has taken. Returns what is left of it."""
    tile = encoder.tile
    if any_lane(candidates & free != 0):
        joined = free & following(free) & ~load_own(tile.row_starts)
        set_joined(tile, joined)
        sync_lanes()
        chosen = choose_matches(encoder, root, candidates & free, step_search, judge)

        starts = chosen.starts & chosen.taken
        left, lstrips, rstrips = starts, no_slots(), no_slots()
        while any_lane(left != 0):
            slot, first = tile.slots + first_in_lane(left), left & ~(left - 1)
            entry = load(slot, left != 0)
            lstrips |= tl.where(entry & LSTRIP != 0, first, 0)
            rstrips |= tl.where(entry & RSTRIP != 0, first, 0)
            store(slot, entry & NO_ID, left != 0)
            left ^= first
        add_tokens(tile, starts)
        if encoder.switches.prefix_space:
            add_own(tile.rare, starts)  # the text after each may need one

        taken = chosen.taken
        if any_lane(lstrips | rstrips != 0):
            taken |= strip(encoder, lstrips, rstrips, chosen, joined)
        free &= ~taken
        while any_lane(taken != 0):
            store(tile.kinds + first_in_lane(taken), TAKEN, taken != 0)
            taken &= taken - 1
        sync_lanes()
    return free


@triton.jit
def judge(encoder: Encoder, start: tl.tensor, token: Search, active: tl.tensor) -> Match:
    """It leaves the token's entry in its first slot."""
    tile, found = encoder.tile, active & (token.entry != NO_ID)
    put_token(encoder, Range(start, token.end), token.entry, True, found)
    counts, is_single = found, found & (token.entry & SINGLE_WORD != 0)
    if any_lane(is_single):
        follows = has_slot(tile.joined, start, is_single)
        counts &= ~is_word(encoder, character_before(tile, start, follows), follows)
        counts &= ~is_word(encoder, token.end, has_slot(tile.joined, token.end, is_single))
    return Match(tl.where(found, token.end, 0), counts)


@triton.jit
def is_word(encoder: Encoder, position: tl.tensor, active: tl.tensor) -> tl.tensor:
    code = code_in_tile(encoder.tile, position, active)
    return tl.load(encoder.tables.characters + code, mask=active, other=0) & IS_WORD != 0


@triton.jit
def strip(
    encoder: Encoder, leftward: tl.tensor, rightward: tl.tensor, chosen: Matches, joined: tl.tensor
) -> tl.tensor:
    """Spreads from the first slots of tokens over the whitespace that they take."""
    spaces, starts = whitespace(encoder), chosen.starts & chosen.taken
    loose = spaces & ~chosen.taken
    onward = joined & (loose | chosen.taken & ~starts)
    grows = True
    while grows:
        left = preceding(leftward & joined) & loose & ~leftward
        right = following(rightward) & onward & ~rightward
        leftward |= left
        rightward |= right
        grows = any_lane(left | right != 0)
    wanted_twice = following(rightward) & joined & starts & spaces
    add_own(encoder.tile.rare, wanted_twice)
    return leftward | rightward


@triton.jit
def whitespace(encoder: Encoder) -> tl.tensor:
    spaces = no_slots()
    place = 0
    while place < LANE_BYTES:
        entry = tl.load(encoder.tables.kinds + load(encoder.tile.kinds + lane_start() + place))
        spaces |= tl.where(entry & WHITESPACE != 0, bit_at(place), 0)
        place += 1
    return spaces
