"""Finds cuts in a tile. models/cuts.py explains their rules."""

from ...models.bpe.fields import CUTS_SHIFT
from ...models.cuts import MOST_RULES
from ...structs import I32
from ..common.masks import has_slot
from ..common.utf8 import View, character_start
from ..common.warp import WARP, ballot, lane, trailing_zeros
from ..language import device
from .tile import Context, kind_at

BACKWARD, FORWARD = -1, 1


@device
def _is_cut(context: Context, view: View, position: I32) -> bool:
    """The view's two ends count as cuts."""
    if position <= view.first or position >= view.end:
        return True
    left = kind_at(context, character_start(context.tile.text, position - 1)) >> CUTS_SHIFT
    right = kind_at(context, position) >> CUTS_SHIFT
    return left >> MOST_RULES & right != 0 or has_slot(context.tile.row_starts, position)


@device
def next_cut(context: Context, view: View, position: I32, direction: I32) -> I32:
    """The nearest from `position` on, sought by the whole warp."""
    while True:
        finders = ballot(_is_cut(context, view, position + lane() * direction))
        if finders:
            return position + trailing_zeros(finders) * direction
        position += WARP * direction
