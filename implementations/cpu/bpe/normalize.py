"""Recognising text that is in NFC, and normalising text that is not."""

from ...host.language import Bytes, Int64s, compiled, inlined, load_eight_bytes
from ...host.utf8 import INVALID, character_end, decode, decode_before, encode
from ...models.bpe.characters import CHANGES, FIRST_ORDER_SHIFT, JOINS, LAST_ORDER_SHIFT, ORDER_MASK
from ...models.bpe.normalizer import MOST_GROWTH, MOST_PARTS
from ...models.cuts import MOST_RULES
from ...models.ids import NO_ID
from ..common.output import NEEDS_SCRATCH
from .pairs import find_pair
from .tables import Lookup, Scratch

_TOP_BITS = 0x8080808080808080 - 2**64

# A part of a decomposition holds its code, its combining class and its weight (see the oracle).
_CODE_MASK = NO_ID
_ORDER_SHIFT, _WEIGHT_SHIFT = 24, 32
_NO_STARTER = -1


@inlined
def find_flaw(lookup: Lookup, data: Bytes, position: int, end: int) -> int:
    """The first character that is invalid or that NFC may change, or else `end`."""
    starter = last_order = 0
    while position < end:
        if position + 8 <= end and not load_eight_bytes(data, position) & _TOP_BITS:
            starter, last_order, position = data[position + 7], 0, position + 8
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
        return NEEDS_SCRATCH
    count = _decompose(lookup, data, begin, end, scratch.parts)
    if count == INVALID:
        return INVALID
    _order_marks(scratch.parts, count, scratch.ordered_parts)

    size, last_used = 0, begin
    for index in range(_compose(lookup, scratch.ordered_parts, count)):
        part = scratch.ordered_parts[index]
        code, weight = part & _CODE_MASK, part >> _WEIGHT_SHIFT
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
            parts[count] = part | order << _ORDER_SHIFT | (index == 0) << _WEIGHT_SHIFT
            count += 1
        position += size
    return count


@inlined
def _order_of(part: int) -> int:
    return part >> _ORDER_SHIFT & ORDER_MASK


@inlined
def _order_marks(parts: Int64s, count: int, ordered: Int64s) -> None:
    """A pass over a run of marks for each class in it, so that a long run takes linear time."""
    done = 0
    while done < count:
        begin, end, order = done, done + 1, 0
        while end < count and _order_of(parts[end]):
            end += 1
        while done < end:
            next_order = ORDER_MASK
            for index in range(begin, end):
                if _order_of(parts[index]) == order:
                    ordered[done] = parts[index]
                    done += 1
                elif _order_of(parts[index]) > order:
                    next_order = min(next_order, _order_of(parts[index]))
            order = next_order


@inlined
def _compose(lookup: Lookup, parts: Int64s, count: int) -> int:
    """In place. Returns how many are left."""
    kept, starter = 0, _NO_STARTER
    for index in range(count):
        part = parts[index]
        if starter != _NO_STARTER and lookup.characters[part & _CODE_MASK] & JOINS:
            both = find_pair(lookup.normalizer, parts[starter] & _CODE_MASK, part & _CODE_MASK)
            is_in_reach = starter == kept - 1 or _order_of(parts[kept - 1]) < _order_of(part)
            if both != NO_ID and is_in_reach:
                weight = (parts[starter] >> _WEIGHT_SHIFT) + (part >> _WEIGHT_SHIFT)
                parts[starter] = both | weight << _WEIGHT_SHIFT
                continue
        if _order_of(part) == 0:
            starter = kept
        parts[kept] = part
        kept += 1
    return kept
