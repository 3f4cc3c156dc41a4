"""Finds cuts in a tile. models/cuts.py explains their rules."""

import triton
import triton.language as tl

from ..common.masks import has_slot
from ..common.memory import load
from ..common.utf8 import View
from ..common.warp import LANES, ballot, lane, lowest_bit
from .lookups import character_before
from .tables import CUTS_SHIFT, MOST_RULES
from .tile import Encoder

BACKWARD, FORWARD = tl.constexpr(-1), tl.constexpr(1)


@triton.jit
def cuts_at(encoder: Encoder, position: tl.tensor, active: tl.tensor) -> tl.tensor:
    return tl.load(encoder.tables.kinds + load(encoder.tile.kinds + position, active)) >> CUTS_SHIFT


@triton.jit
def is_cut(encoder: Encoder, view: View, position: tl.tensor) -> tl.tensor:
    """The view's two ends count as cuts."""
    inside = (position > view.first) & (position < view.end)
    left = cuts_at(encoder, character_before(encoder.tile, position, inside), inside)
    by_rule = left >> MOST_RULES & cuts_at(encoder, position, inside) != 0
    return ~inside | by_rule | has_slot(encoder.tile.row_starts, position, inside)


@triton.jit
def next_cut(
    encoder: Encoder, view: View, position: tl.tensor, direction: tl.constexpr
) -> tl.tensor:
    """The nearest from `position` on, sought by all lanes together."""
    passed = LANES
    while passed == LANES:
        passed = lowest_bit(ballot(is_cut(encoder, view, position + lane() * direction)))
        position += passed * direction
    return position
