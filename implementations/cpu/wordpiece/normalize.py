"""BERT's normaliser, from UTF-8 to UTF-8."""

from ...host.language import Bytes, compiled, inlined
from ...host.utf8 import INVALID, decode, decode_before, encode
from ...models.wordpiece.characters import (
    CODE_MASK,
    DELETED,
    DROPPED,
    EXPANDS,
    KIND_MASK,
    LONGEST_EXPANSION,
    MOST_GROWTH,
    REORDERS,
)
from ..common.marks import PART_CODE, WEIGHT_SHIFT, make_part, order_marks
from ..common.output import NEEDS_SCRATCH
from .tables import Lookup, Scratch

_SPACE = ord(" ")
_NO_CODE = 0
"""That of a mark that is dropped, but only once it has had its turn."""


@inlined
def normalize(
    lookup: Lookup, scratch: Scratch, data: Bytes, begin: int, end: int, traced: bool
) -> int:
    """Fills `scratch.normalized`, and `sources` if `traced`. Returns their size, or an error."""
    if MOST_GROWTH * (end - begin) > len(scratch.normalized):
        return NEEDS_SCRATCH - (end - begin)
    position, size = begin, 0
    while position < end:
        code, length = decode(data, position, end)
        if code == INVALID:
            return INVALID
        entry, before = lookup.characters[code], size
        if not entry & (EXPANDS | REORDERS | lookup.padded):
            if entry & KIND_MASK != DROPPED:
                size = _append(scratch, size, entry & CODE_MASK)
        elif entry & REORDERS:
            position, size = _append_marks(
                lookup, scratch, data, begin, position, end, size, traced
            )
            continue
        elif entry & EXPANDS:
            for index in range(LONGEST_EXPANSION):
                part = _part_of(lookup, entry, index)
                if part != _NO_CODE:
                    size = _append(scratch, size, part)
        else:
            size = _append(scratch, size, _SPACE)
            size = _append(scratch, size, entry & CODE_MASK)
            size = _append(scratch, size, _SPACE)
        if traced:
            _trace(scratch, before, size, position)
        position += length
    return size


@inlined
def _append(scratch: Scratch, size: int, code: int) -> int:
    scratch.normalized[size] = code
    return size + 1 if code < 0x80 else encode(code, scratch.normalized, size)


@inlined
def _trace(scratch: Scratch, begin: int, end: int, source: int) -> None:
    for byte in range(begin, end):
        scratch.sources[byte] = source


@inlined
def _part_of(lookup: Lookup, entry: int, index: int) -> int:
    """One of the characters that a code point becomes, or `_NO_CODE`."""
    if entry & EXPANDS:
        return lookup.expansions[(entry & CODE_MASK) * LONGEST_EXPANSION + index]
    return _NO_CODE if index or entry & KIND_MASK == DROPPED else entry & CODE_MASK


@compiled
def _append_marks(
    lookup: Lookup,
    scratch: Scratch,
    data: Bytes,
    begin: int,
    position: int,
    end: int,
    size: int,
    traced: bool,
) -> tuple[int, int]:
    """The run of marks round `position`, in order. Returns where it ends, and the new size.

    As in the oracle, sources do not move with the marks, and dropped marks use theirs up.
    """
    next_source = last_source = _start_of_run(lookup, data, begin, position, end)
    count, position = _list_parts(lookup, scratch, data, next_source, end)
    order_marks(scratch.parts, count, scratch.ordered_parts)
    for index in range(count):
        part = scratch.ordered_parts[index]
        if part >> WEIGHT_SHIFT:
            last_source, next_source = _next_character(lookup, data, next_source, end)
        if part & PART_CODE != _NO_CODE:
            before, size = size, _append(scratch, size, part & PART_CODE)
            if traced:
                _trace(scratch, before, size, last_source)
    return position, size


@inlined
def _start_of_run(lookup: Lookup, data: Bytes, begin: int, position: int, end: int) -> int:
    """Only dropped characters lie between there and `position`."""
    is_mark = lookup.orders[decode(data, position, end)[0]] != 0
    while is_mark and position > begin:
        code, length = decode_before(data, begin, position)
        is_mark = lookup.orders[code] != 0
        position -= length * is_mark
    return position


@inlined
def _list_parts(
    lookup: Lookup, scratch: Scratch, data: Bytes, position: int, end: int
) -> tuple[int, int]:
    """Of the character at `position` and of the marks after it. Returns their count and end."""
    count = 0
    while position < end:
        code, length = decode(data, position, end)
        if code == INVALID or (count > 0 and lookup.orders[code] == 0):
            break
        position += length
        if lookup.orders[code] == DELETED:
            continue
        for index in range(LONGEST_EXPANSION):
            part = _part_of(lookup, lookup.characters[code], index)
            if index == 0 or part != _NO_CODE:
                order = lookup.orders[part if index else code]
                scratch.parts[count] = make_part(part, order, index == 0)
                count += 1
    return count, position


@inlined
def _next_character(lookup: Lookup, data: Bytes, position: int, end: int) -> tuple[int, int]:
    """The start and the end of the first that is not deleted."""
    while True:
        code, length = decode(data, position, end)
        if lookup.orders[code] != DELETED:
            return position, position + length
        position += length
