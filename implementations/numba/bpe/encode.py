"""UTF-8 in, BPE ids out, in one pass. Work is divided by bytes, as in ../wordpiece/encode.py.

- Any pattern's words are found by two passes of table lookups, in which all lanes keep in step and
  none branches (split.py). A tile ends at a cut, so it needs nothing of the next.
- Most words are one token and cost one 16-byte load. The others are merged afterwards, a lane a
  word, in shared memory (merges.py).
- Text that is in NFC is only looked at. A tile stops before a flaw, and the few words round that
  are normalised into a tile of their own (normalize.py). A missing prefix space is a flaw too.
- A long word is merged by the whole warp (long_words.py), and may go on from one tile to the next
  (stretches.py).
- What does not fit this is left as rare: docs/design.md has the list.
"""

from collections.abc import Callable
from typing import NamedTuple

from numba import cuda, uint8

from ...device.chunk import Chunk
from ...models.bpe.fields import DeviceTables
from ...models.ids import NO_ID, RARE_ID
from ...models.trie import Root
from ...structs import I32, I64, U32, record
from ..common.masks import (
    TILE_BYTES,
    VECTOR_BYTES,
    Mask,
    before,
    between,
    contains,
    first_of,
    lane_start,
    only,
)
from ..common.segments import (
    BAD_OFFSETS,
    Output,
    Segment,
    encode_segments,
    finish_segment,
    mark_row_starts,
    stage_tokens,
)
from ..common.utf8 import (
    LaneText,
    View,
    flag_bytes,
    leave_out_last_character,
    load_text,
    reload_bytes,
    report_invalid_byte,
    store_bytes,
    view_from,
)
from ..common.warp import (
    WARP,
    any_lane,
    count_ones,
    from_lane,
    lane,
    running_sum,
    sync_warp,
    trailing_zeros,
    warp_in_block,
)
from ..language import atomic_or, device, i32, shared_cells, u32
from .added_tokens import Taken, take_added_tokens
from .cuts import BACKWARD, FORWARD, next_cut
from .normalize import LONGEST_FLAWED, classify_characters, normalize, unspaced_row_starts
from .split import find_words
from .stretches import LONGEST_STRETCH, Stretch, find_stretch_words, finish_stretch, has_part
from .tables import Variant
from .tile import (
    SMALL_TABLES_SIZE,
    Context,
    Range,
    clear_resume,
    fill_small_tables,
    put_token,
    resume_of,
    small_tables_at,
    tile_at,
    tile_size,
)
from .words import encode_words

_RAW_ROOT = Root.RAW_ADDED.value
_NORMALIZED_ROOT = Root.NORMALIZED_ADDED.value


@record
class Loaded(NamedTuple):
    view: View
    text: LaneText


@record
class Filled(NamedTuple):
    view: View
    raw_starts: Mask
    """Where an added token may start."""
    normalized_starts: Mask
    is_valid: bool


@record
class Stop(NamedTuple):
    end: I32
    """The slot where the next tile starts."""
    flawed: Range
    """The stretch from there on, if it is to be normalised."""


@record
class Encoded(NamedTuple):
    tokens: Mask
    stop: Stop


def make_kernel(variant: Variant) -> Callable[[Chunk, DeviceTables], None]:
    spans, nfc, prefix, ranks_are_ids, unreachable, warps, refill_lanes, steps_per_check = variant
    tile_bytes = tile_size(spans)
    shared_bytes = SMALL_TABLES_SIZE + warps * tile_bytes

    def encode(chunk: Chunk, tables: DeviceTables) -> None:
        constants = Variant(
            spans, nfc, prefix, ranks_are_ids, unreachable, warps, refill_lanes, steps_per_check
        )
        memory = shared_cells(cuda.shared.array(shared_bytes, uint8, alignment=VECTOR_BYTES))
        tile = tile_at(memory + (SMALL_TABLES_SIZE + warp_in_block() * tile_bytes))
        if chunk.status[BAD_OFFSETS] == 0:
            _run_warp(Context(constants, chunk, tables, small_tables_at(memory), tile))

    return encode


@device
def _run_warp(context: Context) -> None:
    fill_small_tables(context)
    if lane() == 0:
        context.tile.has_rare_rows[0] = 0
    cuda.syncthreads()
    encode_segments(context, _encode_segment)


@device
def _encode_segment(context: Context, segment: Segment) -> I64:
    position = segment.begin.byte
    output = Output(segment.staged, segment.begin.row)
    flawed, has_rare_rows = Range(0, 0), False
    clear_resume(context)
    while position < segment.end.byte:
        flawed_bytes = flawed.end - flawed.begin
        is_mended = flawed_bytes != 0
        if is_mended:
            loaded = _mend(context, position, flawed)
        else:
            loaded = _load(context, segment, position, output.next_row)
        filled = _fill_tile(context, loaded, is_mended)
        if not filled.is_valid:
            return 0

        encoded = _encode_tile(context, segment, filled)
        view, end = filled.view, encoded.stop.end
        tokens = encoded.tokens | _rare_tokens(context, end)
        if is_mended:
            position += flawed_bytes
            # NFC may have made more tokens than there are staged cells, one for each byte so far.
            room = position - segment.begin.byte - (output.next_token - segment.staged)
            tokens = _fitted(context, tokens, room)
            end = i32(1)  # only its own row starts in it
        else:
            position = view.base + end
        staged = stage_tokens(context, segment, view, tokens, end, output, _id_at, _span_end_at)
        output, flawed = staged.output, encoded.stop.flawed
        has_rare_rows |= staged.has_rare_id  # as a byte that has no token gives too
    if has_rare_rows:
        atomic_or(context.tile.has_rare_rows, 0, 1)
    sync_warp()
    return finish_segment(context.chunk, segment, output)


@device
def _load(context: Context, segment: Segment, position: I64, next_row: I64) -> Loaded:
    view = view_from(context.chunk, segment.end.byte, position, position)
    text = load_text(context.chunk, view)
    mark_row_starts(context, segment, view, next_row)
    return Loaded(view, text)


@device
def _mend(context: Context, position: I64, flawed: Range) -> Loaded:
    """The stretch at which the last tile stopped, normalised."""
    needs_space = contains(unspaced_row_starts(context), flawed.begin)
    sync_warp()
    size = normalize(context, flawed, needs_space) if lane() == 0 else i32(0)
    sync_warp()
    context.tile.row_starts[lane()] = 0
    view = View(position, 0, from_lane(size, 0), True)
    return Loaded(view, reload_bytes(context.tile.text))


@device
def _fill_tile(context: Context, loaded: Loaded, is_mended: bool) -> Filled:
    tile = context.tile
    store_bytes(tile.text, loaded.text)
    store_bytes(tile.kinds, loaded.text)
    tile.rare[lane()] = tile.flaws[lane()] = 0

    flags = flag_bytes(context.small.byte_flags, loaded.text)
    view = leave_out_last_character(loaded.view, ~flags.y)
    inside = between(view.first, view.end)
    invalid = classify_characters(context, view, flags.x & inside, flags.y & inside)
    if invalid != TILE_BYTES:
        report_invalid_byte(context.chunk, view.base + invalid)
    sync_warp()
    if is_mended:
        tile.flaws[lane()] = 0
    return Filled(
        view, 0 if is_mended else flags.z & inside, flags.w & inside, invalid == TILE_BYTES
    )


@device
def _encode_tile(context: Context, segment: Segment, filled: Filled) -> Encoded:
    """Encodes the text up to the tile's last cut."""
    view = filled.view
    end = view.end if view.is_last else next_cut(context, view, view.end - 1, BACKWARD)
    is_uncut = end == view.first or resume_of(context).is_open
    flawed, stretch = Range(0, 0), Stretch(0, 0, False, False)
    if is_uncut:
        cut = next_cut(context, view, view.first + 1, FORWARD)
        if not _is_plain_up_to(context, segment, filled, cut):
            return _give_up(context, view, cut)
        is_closed = cut < view.end or view.is_last
        stretch = find_stretch_words(context, Range(view.first, cut), is_closed)
        if stretch.end == view.first:
            return _give_up(context, view, cut)
        end, tokens, starts = stretch.end, u32(0), stretch.starts
    else:
        if context.variant.nfc or context.variant.prefix_space:
            stop = _stop_at_flaw(context, view, filled.raw_starts, end)
            end, flawed = stop.end, stop.flawed
        added = _take_added_tokens(context, filled, end)
        tokens, starts = added.tokens, find_words(context, view, end) & added.free

    part_start = only(view.first) if is_uncut and has_part(context, stretch) else u32(0)
    tokens |= encode_words(context, starts, part_start)
    if is_uncut:
        resumed = finish_stretch(context, stretch, Range(view.first, end))
        if resumed == view.first:
            return _give_up(context, view, end)
        end = resumed
    return Encoded(tokens & before(end), Stop(end, flawed))


@device
def _take_added_tokens(context: Context, filled: Filled, end: I32) -> Taken:
    added = Taken(0, between(filled.view.first, end))
    root, starts, later = u32(_RAW_ROOT), filled.raw_starts, filled.normalized_starts
    while any_lane(starts | later != 0):  # a loop, so that the search is inlined once
        added = take_added_tokens(context, root, starts, added)
        root, starts, later = u32(_NORMALIZED_ROOT), later, u32(0)
    return added


@device
def _is_plain_up_to(context: Context, segment: Segment, filled: Filled, end: I32) -> bool:
    """An added token or a flaw could change what earlier tiles have made of the stretch."""
    flaws = context.tile.flaws[lane()] | unspaced_row_starts(context)
    is_plain = first_of(filled.raw_starts | filled.normalized_starts | flaws) >= end
    return is_plain and segment.end.byte - segment.begin.byte <= LONGEST_STRETCH


@device
def _give_up(context: Context, view: View, end: I32) -> Encoded:
    context.tile.rare[lane()] = only(view.first)
    clear_resume(context)
    return Encoded(0, Stop(end, Range(0, 0)))


@device
def _stop_at_flaw(context: Context, view: View, raw_starts: Mask, end: I32) -> Stop:
    """At the cut before the first flaw, if the stretch from there can have a tile of its own."""
    flaw = first_of(context.tile.flaws[lane()] | unspaced_row_starts(context))
    if flaw >= end:
        return Stop(end, Range(0, 0))
    stretch = Range(
        next_cut(context, view, flaw, BACKWARD), next_cut(context, view, flaw + 1, FORWARD)
    )
    may_hold_token = first_of(raw_starts & ~before(stretch.begin)) < stretch.end
    if context.variant.spans or may_hold_token or stretch.end - stretch.begin > LONGEST_FLAWED:
        context.tile.rare[lane()] = only(flaw)
        return Stop(stretch.end, Range(0, 0))
    return Stop(stretch.begin, stretch)


@device
def _put_rare(context: Context, position: I32) -> None:
    put_token(context, position, position, RARE_ID, True)


@device
def _rare_tokens(context: Context, end: I32) -> Mask:
    rare = left = context.tile.rare[lane()] & before(end)
    while left != 0:
        _put_rare(context, lane_start() + trailing_zeros(left))
        left &= left - 1
    return rare


@device
def _fitted(context: Context, tokens: Mask, room: I64) -> Mask:
    """`tokens`, or else one that marks their row as rare."""
    if from_lane(running_sum(count_ones(tokens)), WARP - 1) <= room:
        return tokens
    if lane() == 0:
        _put_rare(context, 0)
    return before(1)


@device
def _id_at(context: Context, first: I32) -> U32:
    return context.tile.slots[first] & NO_ID


@device
def _span_end_at(context: Context, first: I32) -> I32:
    return context.tile.span_ends[first]
