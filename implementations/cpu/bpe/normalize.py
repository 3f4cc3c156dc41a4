"""Recognising text that is in NFC, and normalising text that is not."""

from ...host.language import (
    ASCII_BLOCK,
    Bytes,
    Int64s,
    compiled,
    inlined,
    lowest_bit,
    non_ascii_bytes,
)
from ...host.utf8 import INVALID, character_end, decode, decode_before, encode
from ...models.bpe.characters import CHANGES, FIRST_ORDER_SHIFT, JOINS, LAST_ORDER_SHIFT, ORDER_MASK
from ...models.bpe.normalizer import MOST_GROWTH, MOST_PARTS
from ...models.cuts import MOST_RULES
from ...models.ids import NO_ID
from ..common.marks import PART_CODE, WEIGHT_SHIFT, make_part, order_marks, order_of
from ..common.output import NEEDS_SCRATCH
from .pairs import find_pair
from .tables import Lookup, Scratch

_NO_STARTER = -1


@inlined
def find_flaw(lookup: Lookup, data: Bytes, position: int, end: int) -> int:
    """The first character that is invalid or that NFC may change, or else `end`."""
    starter = last_order = 0
    while position < end:
        if data[position] < 0x80 and position + ASCII_BLOCK <= len(data):
            others = non_ascii_bytes(data, position)
            position += lowest_bit(others) if others else ASCII_BLOCK
            starter, last_order = data[position - 1], 0
            continue
        code, size = decode(data, position, end)
        entry = CHANGES if code == INVALID else lookup.characters[code]
        order = entry >> FIRST_ORDER_SHIFT & ORDER_MASK
        if entry & CHANGES or 0 < order < last_order:
            return position
        if entry & JOINS and find_pair(lookup.normalizer, starter, code) != NO_ID:
            return position
        starter, last_order = starter if order else code, entry >> LAST_ORDER_SHIFT & ORDER_MASK
        position += size
    return end


@compiled
def cut_before(lookup: Lookup, data: Bytes, begin: int, position: int) -> int:
    """The last one before the character at `position`, or `begin`."""
    right = 0
    while position > begin:
        code, size = decode_before(data, begin, position)
        rules = 0 if code == INVALID else lookup.cuts[code]
        if rules >> MOST_RULES & right:
            break
        position, right = position - size, rules
    return position


@compiled
def normalize(lookup: Lookup, scratch: Scratch, data: Bytes, begin: int, end: int) -> int:
    """Fills `scratch.normalized` and `scratch.sources`. Returns their size, or an error."""
    if MOST_GROWTH * (end - begin) > len(scratch.normalized):
        return NEEDS_SCRATCH - (end - begin)
    count = _decompose(lookup, data, begin, end, scratch.parts)
    if count == INVALID:
        return INVALID
    order_marks(scratch.parts, count, scratch.ordered_parts)

    size, last_used = 0, begin
    for index in range(_compose(lookup, scratch.ordered_parts, count)):
        part = scratch.ordered_parts[index]
        code, weight = part & PART_CODE, part >> WEIGHT_SHIFT
        scratch.normalized[size] = code
        after = size + 1 if code < 0x80 else encode(code, scratch.normalized, size)
        for byte in range(size, after):
            scratch.sources[byte] = begin if weight else last_used
        for _ in range(weight):
            last_used, begin = begin, character_end(data, begin)
        size = after
    return size


@inlined
def _decompose(lookup: Lookup, data: Bytes, position: int, end: int, parts: Int64s) -> int:
    count = 0
    while position < end:
        code, size = decode(data, position, end)
        if code == INVALID:
            return INVALID
        for index in range(MOST_PARTS):
            part = find_pair(lookup.normalizer, code, index)
            if part == NO_ID and index > 0:
                break
            part = code if part == NO_ID else part
            order = lookup.characters[part] >> FIRST_ORDER_SHIFT & ORDER_MASK
            parts[count] = make_part(part, order, index == 0)
            count += 1
        position += size
    return count


@inlined
def _compose(lookup: Lookup, parts: Int64s, count: int) -> int:
    """In place. Returns how many are left."""
    kept, starter = 0, _NO_STARTER
    for index in range(count):
        part = parts[index]
        if starter != _NO_STARTER and lookup.characters[part & PART_CODE] & JOINS:
            both = find_pair(lookup.normalizer, parts[starter] & PART_CODE, part & PART_CODE)
            is_in_reach = starter == kept - 1 or order_of(parts[kept - 1]) < order_of(part)
            if both != NO_ID and is_in_reach:
                weight = (parts[starter] >> WEIGHT_SHIFT) + (part >> WEIGHT_SHIFT)
                parts[starter] = both | weight << WEIGHT_SHIFT
                continue
        if order_of(part) == 0:
            starter = kept
        parts[kept] = part
        kept += 1
    return kept
