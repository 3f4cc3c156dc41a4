"""The kernel of naive_kernel.py in the backend's dialect, to measure what that buys."""

from collections.abc import Callable
from typing import NamedTuple

from numba import cuda

from warppiece.implementations.device.chunk import Ids, Positions, TextBytes
from warppiece.implementations.models.ids import NO_ID, RARE_ID
from warppiece.implementations.models.trie import Root
from warppiece.implementations.models.wordpiece.characters import (
    ALONE,
    CODE_MASK,
    DROPPED,
    EXPANDS,
    KIND_MASK,
    LETTER,
    LONGEST_EXPANSION,
    RARE_CODE,
)
from warppiece.implementations.models.wordpiece.fields import DeviceTables
from warppiece.implementations.numba.common.trie import Walk
from warppiece.implementations.numba.common.utf8 import LONGEST_UTF8, Decoded, decode_utf8
from warppiece.implementations.numba.language import device, i64, u32
from warppiece.implementations.numba.wordpiece.lookups import Cursor, piece_cursor, trie_step
from warppiece.implementations.structs import I64, U32, record

_INVALID = -1
_RAW_ROOT = Root.RAW_ADDED.value


@record
class Rows(NamedTuple):
    """As in ../cupy/naive.cu."""

    rows: I64
    data: TextBytes
    offsets: Positions
    staged: Ids
    ends: Positions


@record
class Row(NamedTuple):
    text: TextBytes
    size: I64
    slots: Ids


@record
class Match(NamedTuple):
    id: U32
    end: I64


@device
def _longest_match(tables: DeviceTables, row: Row, cursor: Cursor, begin: I64, end: I64) -> Match:
    is_raw = cursor.walk.node == _RAW_ROOT
    longest = Match(NO_ID, begin)
    position = begin
    while position < end:
        step = trie_step(tables, cursor, u32(row.text[position]) if is_raw else row.slots[position])
        cursor = step.cursor
        position += step.taken
        if step.id != NO_ID:
            longest = Match(step.id, position)
        if step.is_last:
            break
    return longest


@device
def _split_word(tables: DeviceTables, row: Row, begin: I64, end: I64) -> I64:
    """Turns the characters from `begin` to `end` into tokens, and returns where those end."""
    token = position = begin
    while position < end:
        piece = _longest_match(tables, row, piece_cursor(tables, position > begin), position, end)
        if piece.id == NO_ID or end - begin > tables.max_word_chars:
            row.slots[begin] = RARE_ID if row.slots[position] == RARE_CODE else tables.unknown_id
            return begin + 1
        row.slots[token] = piece.id
        token += 1
        position = piece.end
    return token


@device
def _read_character(row: Row, position: I64) -> Decoded:
    four = u32(0)
    for index in range(LONGEST_UTF8):
        if position + index < row.size:
            four |= u32(row.text[position + index]) << 8 * index
    return decode_utf8(four)


@device
def _append_expansion(tables: DeviceTables, row: Row, filled: I64, code: U32) -> I64:
    for index in range(LONGEST_EXPANSION):
        part = tables.expansions[code * LONGEST_EXPANSION + index]
        if part != 0:
            row.slots[filled] = part
            filled += 1
    return filled


@device
def _encode_row(tables: DeviceTables, row: Row) -> I64:
    word = filled = position = i64(0)
    while position < row.size:
        added = _longest_match(tables, row, Cursor(Walk(_RAW_ROOT, 0), 0), position, row.size)
        if added.id != NO_ID:
            filled = _split_word(tables, row, word, filled)
            row.slots[filled] = added.id & NO_ID
            word = filled = filled + 1
            position = added.end
            continue
        character = _read_character(row, position)
        if character.length == 0:
            return _INVALID
        position += character.length
        entry = tables.characters[character.code]
        kind = entry & KIND_MASK
        if entry & EXPANDS:
            filled = _append_expansion(tables, row, filled, entry & CODE_MASK)
        elif kind == LETTER:
            row.slots[filled] = entry & CODE_MASK
            filled += 1
        elif kind != DROPPED:
            word = filled = _split_word(tables, row, word, filled)
            if kind == ALONE:
                row.slots[word] = entry & CODE_MASK
                word = filled = _split_word(tables, row, word, word + 1)
    return _split_word(tables, row, word, filled)


def make_kernel(block_threads: int) -> Callable[[Rows, DeviceTables], None]:
    def encode_rows(rows: Rows, tables: DeviceTables) -> None:
        index = i64(cuda.blockIdx.x) * block_threads + cuda.threadIdx.x
        if index < rows.rows:
            start = rows.offsets[index]
            row = Row(rows.data + start, rows.offsets[index + 1] - start, rows.staged + start)
            rows.ends[index + 1] = _encode_row(tables, row)

    return encode_rows
