"""UTF-8 in, BPE ids out, in one pass. A program is one warp, as in ../wordpiece/encode.py.

- Any pattern's words are found by two passes of table lookups, in which all lanes keep in step
  (split.py). A tile ends at a cut, so it needs nothing of the next.
- Most words are one token and cost one 16-byte load. The others are merged afterwards, a lane a
  word, in the tile's slots (merges.py).
- Text that is in NFC is only looked at. A tile stops before a flaw, and the few words round that
  are normalised into a tile of their own (normalize.py). A missing prefix space is a flaw too.
- A long word is merged by the whole warp (long_words.py), and may go on from one tile to the next
  (stretches.py).
- What does not fit this is left as rare: docs/design.md has the list.

Triton's branches are taken by all lanes or none. So where each lane has a loop of its own, all go
round until the last has finished, and a mask keeps the others from changing anything.
"""

from typing import NamedTuple

import triton
import triton.language as tl

from ...device.chunk import Chunk
from ...models.bpe.fields import DeviceTables, Switches
from ..common.masks import (
    TILE_BYTES,
    before,
    between,
    contains,
    first_in_lane,
    first_of,
    load_own,
    no_slots,
    only,
    store_own,
)
from ..common.memory import load
from ..common.segments import (
    Output,
    Segment,
    encode_segments,
    finish_segment,
    mark_row_starts,
    report_invalid_byte,
    report_rare_rows,
    stage_tokens,
)
from ..common.trie import NO_ID, NORMALIZED_ADDED_ROOT, RARE_ID, RAW_ADDED_ROOT
from ..common.utf8 import (
    View,
    flag_bytes,
    leave_out_last_character,
    load_text,
    reload_bytes,
    store_bytes,
    view_from,
)
from ..common.warp import any_lane, count_bits, sync_lanes
from .added_tokens import take_all
from .cuts import BACKWARD, FORWARD, next_cut
from .normalize import LONGEST_FLAWED, classify_characters, normalize, unspaced_row_starts
from .split import find_words
from .stretches import LONGEST_STRETCH, empty_stretch, find_sure_words, finish_stretch, has_part
from .tile import (
    Encoder,
    Range,
    Tile,
    add_own,
    allocate_tile,
    has_open_stretch,
    put_token,
    set_resume,
)
from .words import encode_words


class Candidates(NamedTuple):
    """Masks of where an added token may start."""

    raw: tl.tensor
    normalized: tl.tensor


@triton.jit
def encode(chunk: Chunk, scratch: tl.tensor, tables: DeviceTables, switches: Switches) -> None:
    tile = allocate_tile(scratch, switches)
    encode_segments(Encoder(chunk, tables, switches, tile), chunk, encode_segment)


@triton.jit
def encode_segment(encoder: Encoder, segment: Segment) -> tl.tensor:
    """Returns the number of tokens. After invalid UTF-8 it means nothing."""
    chunk, tile = encoder.chunk, encoder.tile
    position, output = segment.first_byte, Output(segment.staged, segment.first_row)
    flawed = no_range()  # the stretch at which the last tile stopped, if it is to be normalised
    set_resume(tile, False)
    while position < segment.end_byte:
        flawed_bytes = flawed.end - flawed.begin
        view, text = next_text(encoder, segment, position, output, flawed)
        view, candidates, invalid = fill_tile(encoder, view, text, flawed_bytes != 0)
        if invalid != TILE_BYTES:
            report_invalid_byte(chunk, view.base + invalid)
            position = segment.end_byte
        else:
            end, flawed = encode_tile(encoder, segment, view, candidates)
            rare = load_own(tile.rare) & before(end)
            tokens = ~load_own(tile.inner) | rare
            if flawed_bytes == 0:
                position = view.base + end
            else:
                position += flawed_bytes
                end = 1  # only its own row starts in it
                # NFC may have made more tokens than there are staged cells, one for each byte.
                room = position - segment.first_byte - (output.next_token - segment.staged)
                if tl.sum(count_bits(tokens), axis=0) > room:
                    tokens, rare = before(end), before(end)
            put_rare(encoder, rare)
            output = stage_tokens(
                encoder,
                chunk,
                segment,
                view,
                tile.list,
                tile.span_ends,
                tokens,
                end,
                output,
                encoder.switches.spans,
                id_at,
            )
    return finish_segment(chunk, segment, output)


@triton.jit
def no_range() -> Range:
    return Range(tl.full((), 0, tl.int32), tl.full((), 0, tl.int32))


@triton.jit
def id_at(encoder: Encoder, first: tl.tensor) -> tl.tensor:
    token = load(encoder.tile.slots + first) & NO_ID
    report_rare_rows(encoder.chunk, token == RARE_ID)  # as a byte that has no token gives too
    return token


@triton.jit
def next_text(
    encoder: Encoder, segment: Segment, position: tl.tensor, output: Output, flawed: Range
) -> tuple[View, tuple[tl.tensor, ...]]:
    """The flawed stretch in NFC if there is one, and otherwise the data from `position` on."""
    chunk, tile = encoder.chunk, encoder.tile
    has_flaws: tl.constexpr = encoder.switches.nfc or encoder.switches.prefix_space
    if not has_flaws or encoder.switches.spans or flawed.begin == flawed.end:
        view = view_from(chunk, segment.end_byte, position, position)
        text = load_text(chunk, view)
        mark_row_starts(tile.row_starts, chunk, segment, view, output.next_row)
    else:
        needs_space = contains(unspaced_row_starts(encoder), flawed.begin)
        size = normalize(encoder.tables, tile, flawed, needs_space)
        view = View(position, tl.full((), 0, tl.int32), size, tl.full((), True, tl.int1))
        store_own(tile.row_starts, no_slots())
        text = reload_bytes(tile.text)
    return view, text


@triton.jit
def fill_tile(
    encoder: Encoder, view: View, text: tl.tuple, is_mended: tl.tensor
) -> tuple[View, Candidates, tl.tensor]:
    """Also returns the first invalid slot, or TILE_BYTES."""
    tile = encoder.tile
    store_bytes(tile.text, text)
    store_bytes(tile.kinds, text)
    store_own(tile.inner, ~no_slots())
    store_own(tile.rare, no_slots())
    store_own(tile.flaws, no_slots())

    leads, continuations, raw, normalized = flag_bytes(text, encoder.tables.byte_flags)
    view = leave_out_last_character(view, ~continuations)
    inside = between(view.first, view.end)
    invalid = classify_characters(encoder, view, leads & inside, continuations & inside)
    sync_lanes()
    if is_mended:
        raw = no_slots()
        store_own(tile.flaws, no_slots())
    return view, Candidates(raw & inside, normalized & inside), invalid


@triton.jit
def encode_tile(
    encoder: Encoder, segment: Segment, view: View, candidates: Candidates
) -> tuple[tl.tensor, Range]:
    """Encodes the text up to the tile's last cut.

    Returns the slot where the next tile starts, and the stretch from there that has a flaw.
    """
    tables, tile = encoder.tables, encoder.tile
    end, flawed = view.end, no_range()
    if not view.is_last:
        end = next_cut(encoder, view, view.end - 1, BACKWARD)
    stretch, starts, part_start = empty_stretch(view.first), no_slots(), no_slots()
    if (end == view.first) | has_open_stretch(tile):
        end = next_cut(encoder, view, view.first + 1, FORWARD)
        if is_plain_up_to(encoder, segment, candidates, end):
            is_closed = (end < view.end) | view.is_last
            stretch, starts = find_sure_words(encoder, Range(view.first, end), is_closed)
            part_start = tl.where(has_part(tile, stretch), starts & only(view.first), 0)
        if stretch.end == view.first:
            give_up(tile, view)
    else:
        if encoder.switches.nfc or encoder.switches.prefix_space:
            end, flawed = stop_at_flaw(encoder, view, end, candidates.raw)
        free = take_added_tokens(encoder, candidates, between(view.first, end))
        starts = find_words(tables, tile, view, end) & free
    encode_words(encoder, starts, part_start)
    if stretch.end != view.first:
        end = finish_stretch(encoder, stretch)
        add_own(tile.inner, ~before(end))
        if end == view.first:
            give_up(tile, view)
            end = stretch.end
    return end, flawed


@triton.jit
def take_added_tokens(encoder: Encoder, candidates: Candidates, free: tl.tensor) -> tl.tensor:
    """Returns the text that they leave."""
    if any_lane(candidates.raw | candidates.normalized != 0):
        for turn in tl.range(2, loop_unroll_factor=1):  # one copy, for the instruction cache's sake
            root = tl.where(turn == 0, RAW_ADDED_ROOT, NORMALIZED_ADDED_ROOT)
            starts = tl.where(turn == 0, candidates.raw, candidates.normalized)
            free = take_all(encoder, root, starts, free)
    return free


@triton.jit
def is_plain_up_to(
    encoder: Encoder, segment: Segment, candidates: Candidates, end: tl.tensor
) -> tl.tensor:
    """An added token or a flaw could change what earlier tiles have made of the stretch."""
    flaws = load_own(encoder.tile.flaws) | unspaced_row_starts(encoder)
    is_plain = first_of(candidates.raw | candidates.normalized | flaws) >= end
    return is_plain & (segment.end_byte - segment.first_byte <= LONGEST_STRETCH)


@triton.jit
def give_up(tile: Tile, view: View) -> None:
    store_own(tile.rare, only(view.first))
    set_resume(tile, False)


@triton.jit
def stop_at_flaw(
    encoder: Encoder, view: View, end: tl.tensor, raw_starts: tl.tensor
) -> tuple[tl.tensor, Range]:
    """Stops at the cut before the first flaw, if the stretch from there can have its own tile."""
    flaw = first_of(load_own(encoder.tile.flaws) | unspaced_row_starts(encoder))
    flawed = no_range()
    if flaw < end:
        begin = next_cut(encoder, view, flaw, BACKWARD)
        end = next_cut(encoder, view, flaw + 1, FORWARD)
        may_hold_token = any_lane(raw_starts & between(begin, end) != 0)
        if encoder.switches.spans or may_hold_token | (end - begin > LONGEST_FLAWED):
            store_own(encoder.tile.rare, only(flaw))
        else:
            end, flawed = begin, Range(begin, end)
    return end, flawed


@triton.jit
def put_rare(encoder: Encoder, rare: tl.tensor) -> None:
    while any_lane(rare != 0):
        first = first_in_lane(rare)
        put_token(encoder, Range(first, first + 1), RARE_ID, True, rare != 0)
        rare &= rare - 1
