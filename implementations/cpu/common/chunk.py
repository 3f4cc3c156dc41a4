"""One chunk of a text: finding its ends, and going through its rows with a model's kernel.

Chunks are equal shares of the work, whatever the rows. Work is measured in units: one for each byte
and `ROW_UNITS` for each row.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from ...host.language import Bytes, Int32s, Int64s, UInt16s, compiled, inlined
from ...host.utf8 import INVALID, decode, is_valid
from ...models.cuts import MOST_RULES
from .output import Output, write_id

ROW_UNITS = 2

# A row that will be truncated is encoded in parts, of about the size that its missing tokens take.
_BYTES_PER_TOKEN = 4
_LEAST_PART_BYTES = 32


class Chunk(NamedTuple):
    """Any of a text's. Number n starts at the first cut at or after n times `units`."""

    data: Bytes
    offsets: Int64s
    cuts: UInt16s
    units: int
    frame: Int32s
    frame_before: int
    """How many of `frame` go before a row. The rest go after it."""
    token_offsets: Int64s
    """For the end of each row that ends in the chunk, as an index of the output."""
    keep: int
    """Once the chunk has this many tokens of a row, it may leave out the rest."""


@inlined
def encode_chunk(
    encode_stretch: Callable[..., int],
    lookup: Any,
    scratch: Any,
    chunk: Chunk,
    index: int,
    output: Output,
    count: int,
) -> tuple[int, int, int]:
    """`encode_stretch` is the model's: it appends the tokens between two cuts of one row.

    Returns the new count of tokens, and the range of the rows that end in the chunk. If that is an
    error, the range ends at the row that is at fault.
    """
    data, offsets = chunk.data, chunk.offsets
    first_row, begin = _locate(offsets, index * chunk.units)
    end_row, end = _locate(offsets, (index + 1) * chunk.units)
    # Only the chunk that starts a stretch with no cuts reads it all, or time would be quadratic.
    limit = end if first_row == end_row else len(data)
    first_row, begin = _next_cut(chunk, first_row, begin, limit)
    if begin == INVALID:
        return count, first_row, first_row
    end_row, end = _next_cut(chunk, end_row, end, len(data))

    for row in range(first_row, end_row + (end != offsets[end_row])):
        row_end = end if row == end_row else offsets[row + 1]
        if not 0 <= begin <= row_end <= len(data):
            return INVALID, first_row, row
        if begin == offsets[row]:
            count = _write_frame(chunk.frame, 0, chunk.frame_before, output, count)
        count = _encode_row(encode_stretch, lookup, scratch, chunk, begin, row_end, output, count)
        if count < 0:
            return count, first_row, row
        if row < end_row:
            count = _write_frame(chunk.frame, chunk.frame_before, len(chunk.frame), output, count)
            chunk.token_offsets[row + 1] = count
        begin = row_end
    return count, first_row, end_row


@inlined
def _encode_row(
    encode_stretch: Callable[..., int],
    lookup: Any,
    scratch: Any,
    chunk: Chunk,
    begin: int,
    end: int,
    output: Output,
    count: int,
) -> int:
    """What is left out is still checked, so that truncation hides no error."""
    enough = count + chunk.keep
    while begin < end and count < enough:
        part_end = end
        if enough - count < (end - begin - _LEAST_PART_BYTES) // _BYTES_PER_TOKEN:
            guess = begin + _LEAST_PART_BYTES + _BYTES_PER_TOKEN * (enough - count)
            part_end = cut_after(chunk.cuts, chunk.data, guess, end, end)
        count = encode_stretch(lookup, scratch, chunk.data, begin, part_end, output, count)
        if count < 0:
            return count
        begin = part_end
    return count if is_valid(chunk.data, begin, end) else INVALID


@inlined
def _write_frame(frame: Int32s, begin: int, end: int, output: Output, count: int) -> int:
    for index in range(begin, end):
        write_id(output, count, frame[index])
        count += 1
    return count


@compiled
def _locate(offsets: Int64s, unit: int) -> tuple[int, int]:
    """The row and the position in the data where a unit lies. Past the last row there is none."""
    target = offsets[0] + unit
    row, high = 0, len(offsets) - 1
    while row < high:
        middle = (row + high + 1) >> 1
        if offsets[middle] + ROW_UNITS * middle <= target:
            row = middle
        else:
            high = middle - 1
    if row == len(offsets) - 1:
        return row, offsets[row]
    if target - ROW_UNITS * row > offsets[row + 1]:
        return row + 1, offsets[row + 1]
    return row, target - ROW_UNITS * row


@compiled
def _next_cut(chunk: Chunk, row: int, position: int, limit: int) -> tuple[int, int]:
    """The row and position of the next cut or row start; `INVALID` if `limit` comes first."""
    data, offsets = chunk.data, chunk.offsets
    if position == offsets[row] or position < 0 or row == len(offsets) - 1:
        return row, position
    row_end = min(offsets[row + 1], len(data))
    position = cut_after(chunk.cuts, data, position, row_end, limit)
    return (row, position) if position < row_end else (row + 1, offsets[row + 1])


@compiled
def cut_after(cuts: UInt16s, data: Bytes, position: int, end: int, limit: int) -> int:
    """The first whose left character starts at `position` or later, or `end`, or as `_next_cut`."""
    left = 0
    while position < end:
        code, size = decode(data, position, end)
        rules = 0 if code == INVALID else cuts[code]
        if left >> MOST_RULES & rules:
            break
        if position >= limit:
            return INVALID
        position, left = position + size, rules
    return position
