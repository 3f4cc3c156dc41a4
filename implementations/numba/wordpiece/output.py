"""Writes a tile's tokens to global memory."""

from ...structs import I32, U32
from ..common.masks import Mask
from ..common.segments import STARTS_WORD, Output, Segment, stage_tokens
from ..common.utf8 import View
from ..language import device
from .tile import Context, holds_id, id_at


@device
def _token_at(context: Context, first: I32) -> U32:
    tile = context.tile
    return id_at(tile, first) if holds_id(tile, first) else context.ascii_ids[tile.high[first]]


@device
def _span_end_at(context: Context, first: I32) -> I32:
    return context.tile.span_ends[first] if holds_id(context.tile, first) else first | STARTS_WORD


@device
def write_tokens(
    context: Context, segment: Segment, view: View, tokens: Mask, end: I32, output: Output
) -> Output:
    """Writes `tokens`, and the offsets of the rows that start before slot `end`."""
    return stage_tokens(context, segment, view, tokens, end, output, _token_at, _span_end_at).output
