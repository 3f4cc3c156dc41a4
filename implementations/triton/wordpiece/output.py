"""Writes a segment's tokens and row offsets to global memory."""

import triton
import triton.language as tl

from ..common.masks import first_in_lane
from ..common.memory import load, store
from ..common.segments import STARTS_WORD, Output, Segment, stage_tokens
from ..common.utf8 import View
from ..common.warp import any_lane
from .tile import FIRST_PRINTABLE, Context, Tile


@triton.jit
def id_at(context: Context, first: tl.tensor) -> tl.tensor:
    """ASCII punctuation stays in its slot until now."""
    tag = load(context.tile.high + first)
    held = tag << 16 | load(context.tile.low + first)
    return tl.load(context.tables.alone_ids + tag, mask=tag >= FIRST_PRINTABLE, other=held)


@triton.jit
def put_punctuation_spans(tile: Tile, punctuation: tl.tensor) -> None:
    while any_lane(punctuation != 0):
        first = first_in_lane(punctuation)
        store(tile.span_ends + first, first | STARTS_WORD, punctuation != 0)
        punctuation &= punctuation - 1


@triton.jit
def write_tokens(
    context: Context,
    segment: Segment,
    view: View,
    tokens: tl.tensor,
    punctuation: tl.tensor,
    end: tl.tensor,
    output: Output,
) -> Output:
    """With the offsets of the rows that start before slot `end`. `punctuation` is that of ASCII."""
    chunk, tile = context.chunk, context.tile
    if context.switches.spans:
        put_punctuation_spans(tile, punctuation)
    return stage_tokens(
        context,
        chunk,
        segment,
        view,
        tile.entries,
        tile.span_ends,
        tokens | punctuation,
        end,
        output,
        context.switches.spans,
        id_at,
    )
