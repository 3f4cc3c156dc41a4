"""The kernel: it encodes one chunk of a text, on one thread, without the GIL.

What makes it fast:

- Text repeats its words. Each thread keeps a memo from the raw bytes of a word to its ids, one
  cache line an entry, so that most words are never decoded, normalised or sought (`memo.py`).
- A mispredicted branch costs as much as a recalled word. So words are found from bit masks of 64
  bytes, and a word of any length is hashed, compared and copied out by the same instructions.
- A cache miss costs more still. So words are listed a batch at a time, and their entries are all
  prefetched before the first is read (`fragments.py`).
- Only a word that is new, or too long for the memo, is read a character at a time (`words.py`).
- Chunks are equal shares of the bytes, whatever the rows, and each finds its own ends.

Work is measured in units: one for each byte and `ROW_UNITS` for each row. A unit gives at most one
token.
"""

from warppiece.implementations.cpu.kernel.arguments import (
    INVALID,
    Lookup,
    Output,
    Scratch,
    write_id,
)
from warppiece.implementations.cpu.kernel.fragments import encode_fragments
from warppiece.implementations.cpu.kernel.machine import Bytes, Int64s, compiled, inlined
from warppiece.implementations.cpu.kernel.utf8 import decode
from warppiece.implementations.tables.characters import CUT_AFTER, CUT_BEFORE
from warppiece.implementations.tables.trie import RARE_ID

ROW_UNITS = 2
NO_FRAME = -1


def encode_chunk(
    lookup: Lookup,
    scratch: Scratch,
    output: Output,
    data: Bytes,
    offsets: Int64s,
    token_offsets: Int64s,
    first_unit: int,
    end_unit: int,
    first_id: int,
    last_id: int,
) -> tuple[int, int, int, bool]:
    """Encode from the first cut at or after `first_unit` to the first at or after `end_unit`.

    Returns the count of tokens, the range of the rows that end in the chunk, and whether any id is
    `RARE_ID`. The end of each such row, counted from the chunk's first token, goes into
    `token_offsets`. If the count is an error, the range ends at the row that is at fault.
    """
    first_row, begin = _locate(offsets, first_unit)
    end_row, end = _locate(offsets, end_unit)
    # Only the chunk that starts a stretch with no cuts reads it all, or time would be quadratic.
    limit = end if first_row == end_row else len(data)
    first_row, begin = _next_cut(lookup, data, offsets, first_row, begin, limit)
    if begin == INVALID:
        return 0, first_row, first_row, False
    end_row, end = _next_cut(lookup, data, offsets, end_row, end, len(data))

    count = 0
    for row in range(first_row, end_row + (end != offsets[end_row])):
        row_end = end if row == end_row else offsets[row + 1]
        if not 0 <= begin <= row_end <= len(data):
            return INVALID, first_row, row, False
        if first_id != NO_FRAME and begin == offsets[row]:
            write_id(output, count, first_id)
            count += 1
        count = encode_fragments(lookup, scratch, data, begin, row_end, output, count)
        if count < 0:
            return count, first_row, row, False
        if row < end_row:
            if last_id != NO_FRAME:
                write_id(output, count, last_id)
                count += 1
            token_offsets[row + 1] = count
        begin = row_end
    return count, first_row, end_row, _holds_rare_id(output, count)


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
def _next_cut(
    lookup: Lookup, data: Bytes, offsets: Int64s, row: int, position: int, limit: int
) -> tuple[int, int]:
    """The row and position of the next cut or row start; `INVALID` if `limit` comes first."""
    if position == offsets[row] or position < 0 or row == len(offsets) - 1:
        return row, position
    row_end = min(offsets[row + 1], len(data))
    while position < row_end:
        if position >= limit:
            return row, INVALID
        code, size = decode(data, position, row_end)
        entry = 0 if code == INVALID else lookup.characters[code]
        if entry & CUT_BEFORE:
            return row, position
        position += size
        if entry & CUT_AFTER and position < row_end:
            return row, position
    return row + 1, offsets[row + 1]


@inlined
def _holds_rare_id(output: Output, count: int) -> bool:
    found = False
    for index in range(min(count, len(output.ids))):
        found |= output.ids[index] == RARE_ID
    return found
