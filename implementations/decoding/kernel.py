"""Copies each id's bytes, a row after another, and makes replacements in each finished row."""

from typing import NamedTuple

from ..host.language import (
    Bytes,
    Int64s,
    UInt32s,
    copy_cells,
    inlined,
    load_eight_bytes,
    lowest_bit,
)

SLACK = 16
"""Bytes that may be read or written after a string's end, so that most copies have one size."""

ORDINARY, SPECIAL, ABSENT = range(3)

# Seven bytes are searched at a time, since a sum that carried into the eighth would overflow.
_LANES = 7
_ONES = int.from_bytes(b"\x01" * _LANES)
_LOW_BITS, _HIGH_BITS = 0x7F * _ONES, 0x80 * _ONES


class Strings(NamedTuple):
    """String `s` is `data[bounds[s]:bounds[s + 1]]`."""

    data: Bytes
    bounds: Int64s


class Table(NamedTuple):
    kinds: Bytes
    """Each id's."""
    first: Strings
    """Each id's bytes where it opens a row."""
    later: Strings


def write_text(
    table: Table, skipped: int, rules: Strings, ids: UInt32s, offsets: Int64s, out: Strings
) -> int:
    """Returns a size of `out.data` that is enough. If that is more than it has, `out` is not valid.

    Kinds from `skipped` up are left out. In `rules`, each string to find precedes its replacement.
    """
    end = out.bounds[0] = 0
    for row in range(len(offsets) - 1):
        begin, place, stop = end, offsets[row], offsets[row + 1]
        while place < stop:
            id_ = ids[place]
            place += 1
            if _is_kept(table, skipped, id_):
                end = _append(table.first, id_, out.data, end)
                break
        for later in range(place, stop):
            id_ = ids[later]
            if _is_kept(table, skipped, id_):
                end = _append(table.later, id_, out.data, end)
        if end + SLACK <= len(out.data):
            for rule in range(0, len(rules.bounds) - 1, 2):
                end = _replace(rules, rule, out.data, begin, end)
        out.bounds[row + 1] = end
    return end + SLACK


@inlined
def _is_kept(table: Table, skipped: int, id_: int) -> bool:
    return id_ < len(table.kinds) and table.kinds[id_] < skipped


@inlined
def _append(strings: Strings, index: int, text: Bytes, end: int) -> int:
    start = strings.bounds[index]
    size = strings.bounds[index + 1] - start
    if end + size + SLACK <= len(text):
        if size <= SLACK:
            copy_cells(text, end, strings.data, start, SLACK)
        else:
            copy_cells(text, end, strings.data, start, size)
    return end + size


@inlined
def _replace(rules: Strings, rule: int, text: Bytes, begin: int, end: int) -> int:
    """As `bytes.replace`, but in place. Returns the new end."""
    old, new, after = rules.bounds[rule], rules.bounds[rule + 1], rules.bounds[rule + 2]
    read = written = begin
    while True:
        found = _find(rules.data, old, new - old, text, read, end)
        if written < read:
            for index in range(found - read):
                text[written + index] = text[read + index]
        written += found - read
        if found == end:
            return written
        copy_cells(text, written, rules.data, new, after - new)
        read, written = found + new - old, written + after - new


@inlined
def _find(data: Bytes, start: int, size: int, text: Bytes, begin: int, end: int) -> int:
    """Where `size` bytes of `data`, two or more, are first found in the text. Otherwise `end`."""
    firsts, seconds = data[start] * _ONES, data[start + 1] * _ONES
    for block in range(begin, end, _LANES):
        unlike = load_eight_bytes(text, block) ^ firsts
        unlike |= load_eight_bytes(text, block + 1) ^ seconds
        alike = ~((unlike & _LOW_BITS) + _LOW_BITS | unlike) & _HIGH_BITS
        while alike:
            place, same = block + (lowest_bit(alike) >> 3), 0
            while same < min(size, end - place) and text[place + same] == data[start + same]:
                same += 1
            if same == size:
                return place
            alike &= alike - 1
    return end
