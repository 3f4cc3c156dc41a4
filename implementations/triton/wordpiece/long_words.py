"""A word that outlasts a tile.

It is nearly always too long and so unknown, but dropped characters can stretch an ordinary word
without limit. Its characters are collected where its tokens will go, and split there.
"""

import triton
import triton.language as tl

from ...device.chunk import Chunk
from ...models.wordpiece.fields import DeviceTables, Switches
from ..common.masks import has_slot
from ..common.segments import Segment, narrow_ids, write_span
from ..common.trie import NO_ID
from ..common.utf8 import View
from ..common.warp import LANES, ballot, count_bits, count_earlier, lane, sync_lanes
from .lookups import Cursor, cursor_for_piece, step_piece
from .tile import Context, character_at


@triton.jit
def collect_long_word(
    context: Context,
    view: View,
    end: tl.tensor,
    staged: tl.tensor,
    collected: tl.tensor,
) -> tl.tensor:
    """Adds the characters before slot `end` to the `collected` ones, and returns their new number.

    Past the limit it keeps just one more, the latest, for the word's span.
    """
    chunk, tile = context.chunk, context.tile
    spare = tl.maximum(context.tables.max_word_chars, 1)  # the span needs the first character too
    sync_lanes()
    done = view.first
    while done < end:
        position = done + lane()
        present = has_slot(tile.characters, position, position < end)
        lanes = ballot(present)
        index = collected + count_earlier(lanes)
        collected += count_bits(lanes)
        kept = present & ((index < spare) | (index == collected - 1))
        token = staged + tl.minimum(index, spare)
        tl.store(chunk.staged_ids + token, character_at(tile, position, kept).code, mask=kept)
        if context.switches.spans:
            write_span(chunk, token, view.base + position, view.base + position, kept)
        sync_lanes()
        collected = tl.minimum(collected, spare + 1)
        done += LANES
    return collected


@triton.jit
def longest_piece(
    tables: DeviceTables,
    switches: Switches,
    cursor: Cursor,
    codes: tl.tensor,
    position: tl.tensor,
    end: tl.tensor,
) -> tuple[tl.tensor, tl.tensor]:
    """The id and the end of the longest piece from `position`. If there is none, the word's end."""
    longest = NO_ID
    covered = end
    while position < end:
        cursor, step = step_piece(
            tables, switches, cursor, tl.load(codes + position), position < end
        )
        position += step.taken.to(tl.int32)
        longest = tl.where(step.id != NO_ID, step.id, longest)
        covered = tl.where(step.id != NO_ID, position, covered)
        position = tl.where(step.is_last, end, position)
    return longest, covered


@triton.jit
def split_long_word(
    chunk: Chunk,
    tables: DeviceTables,
    switches: Switches,
    segment: Segment,
    staged: tl.tensor,
    length: tl.tensor,
) -> tl.tensor:
    """Returns the number of its tokens."""
    characters = tl.cast(chunk.staged_ids, tl.pointer_type(tl.int32)) + staged
    tokens = tl.full((), 0, tl.int32)
    begin = tokens
    while begin < length:
        cursor = cursor_for_piece(tables, begin > 0)
        start = tl.where(length > tables.max_word_chars, length, begin)
        token, end = longest_piece(tables, switches, cursor, characters, start, length)
        if token == NO_ID:
            token = tl.cast(tables.unknown_id, tl.int32)
            tokens = 0
            begin = 0
        if switches.spans:
            spans = chunk.staged_spans + 2 * staged
            first_byte = tl.load(spans + 2 * begin.to(tl.int64))
            end_byte = tl.load(spans + 2 * end.to(tl.int64) - 1)
            sync_lanes()
            tl.store(spans + 2 * tokens.to(tl.int64), first_byte)
            tl.store(spans + 2 * tokens.to(tl.int64) + 1, end_byte)
            tl.store(chunk.staged_word_starts + staged + tokens, tokens == 0)
        sync_lanes()
        if chunk.narrow != 0:
            tl.store(narrow_ids(chunk, segment) + staged + tokens, token)
        else:
            tl.store(chunk.staged_ids + staged + tokens, token)
        tokens += 1
        begin = end
    return tokens
