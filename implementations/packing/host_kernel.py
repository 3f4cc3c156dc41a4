"""Writes padded rows from left to right, a run of cells at a time, over a buffer of zeros.

It runs compiled or as plain Python. An array that is not given is empty.
"""

from typing import NamedTuple

from ..host.language import Int32s, Int64s, inlined
from .layout import NOT_WANTED, Geometry

_NO_TEXT = -1


class Buffer(NamedTuple):
    """One of the two, by the width of its elements."""

    wide: Int64s
    narrow: Int32s


class Tokens(NamedTuple):
    ids: Int32s
    row_offsets: Int64s
    offsets: Int64s
    words: Int64s


class Windows(NamedTuple):
    begins: Int64s
    counts: Int64s
    second_begins: Int64s
    second_counts: Int64s
    bounds: Int64s
    samples: Int64s


def pack_rows(at: Geometry, out: Buffer, template: Int32s, tokens: Tokens, windows: Windows) -> int:
    """Returns how many rows it packed: it stops at one that lies outside the tokens."""
    is_pair = len(windows.second_begins) > 0
    for row in range(at.rows):
        begin, count = _first_text(at, tokens, windows, row)
        second_begin = second_count = between = opening = last_type = 0
        if is_pair:
            second_begin, second_count = windows.second_begins[row], windows.second_counts[row]
            between, opening, last_type = at.between, at.opening, at.second_type_id
        start, width = row * at.width, at.width
        if len(windows.bounds) > 0:
            start, width = windows.bounds[row], windows.bounds[row + 1] - windows.bounds[row]
        padding = width - (at.before + count + between + second_count + at.after)
        end = max(begin + count, second_begin + second_count)
        if min(begin, count, second_begin, second_count, padding) < 0 or end > len(tokens.ids):
            return row

        indent = padding if at.pad_left else 0
        cell = _pad(at, out, start, indent)
        cell = _write_template(at, out, cell, template, 0, at.before, 0)
        cell = _write_text(at, out, cell, tokens, begin, count, 0, 0)
        closing = between - opening
        cell = _write_template(at, out, cell, template, at.before, closing, 0)
        cell = _write_template(at, out, cell, template, at.before + closing, opening, last_type)
        cell = _write_text(at, out, cell, tokens, second_begin, second_count, 1, last_type)
        cell = _write_template(at, out, cell, template, at.before + at.between, at.after, last_type)
        _pad(at, out, cell, padding - indent)

        _fill(out, at.lengths, row, 1, width)
        if at.samples != NOT_WANTED:
            _fill(out, at.samples, row, 1, windows.samples[row])
        first = indent + at.before
        _fill(out, at.metadata, 3 * row, 1, row)
        _fill(out, at.metadata, 3 * row + 1, 1, first)
        _fill(out, at.metadata, 3 * row + 2, 1, min(first + max(count, 1), width - at.after) - 1)
    return at.rows


@inlined
def _first_text(at: Geometry, tokens: Tokens, windows: Windows, row: int) -> tuple[int, int]:
    if len(windows.begins) > 0:
        return windows.begins[row], windows.counts[row]
    begin, end = tokens.row_offsets[row], tokens.row_offsets[row + 1]
    count = min(end - begin, at.keep)
    return end - count if at.keep_end else begin, count


@inlined
def _pad(at: Geometry, out: Buffer, cell: int, count: int) -> int:
    _fill(out, at.ids, cell, count, at.pad_id)
    _mark_outside_text(at, out, cell, count)
    return cell + count


@inlined
def _write_template(
    at: Geometry, out: Buffer, cell: int, template: Int32s, begin: int, count: int, type_id: int
) -> int:
    _copy(out, at.ids, cell, count, template, begin)
    _fill(out, at.mask, cell, count, 1)
    _fill(out, at.types, cell, count, type_id)
    _mark_outside_text(at, out, cell, count)
    return cell + count


@inlined
def _write_text(
    at: Geometry,
    out: Buffer,
    cell: int,
    tokens: Tokens,
    begin: int,
    count: int,
    sequence: int,
    type_id: int,
) -> int:
    _copy(out, at.ids, cell, count, tokens.ids, begin)
    _fill(out, at.mask, cell, count, 1)
    _fill(out, at.types, cell, count, type_id)
    _fill(out, at.sequences, cell, count, sequence)
    _copy(out, at.words, cell, count, tokens.words, begin)
    _copy(out, at.offsets, 2 * cell, 2 * count, tokens.offsets, 2 * begin)
    return cell + count


@inlined
def _mark_outside_text(at: Geometry, out: Buffer, cell: int, count: int) -> None:
    _fill(out, at.special, cell, count, 1)
    _fill(out, at.sequences, cell, count, _NO_TEXT)
    _fill(out, at.words, cell, count, _NO_TEXT)


@inlined
def _fill(out: Buffer, output: int, cell: int, count: int, value: int) -> None:
    if output != NOT_WANTED and value != 0:
        for index in range(output + cell, output + cell + count):
            _store(out, index, value)


@inlined
def _copy(out: Buffer, output: int, cell: int, count: int, source: Int64s, begin: int) -> None:
    if output != NOT_WANTED:
        for index in range(count):
            _store(out, output + cell + index, source[begin + index])


@inlined
def _store(out: Buffer, index: int, value: int) -> None:
    if len(out.wide) > 0:
        out.wide[index] = value
    else:
        out.narrow[index] = value
