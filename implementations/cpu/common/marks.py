"""Putting combining marks in Unicode's order."""

from ...host.language import Int64s, inlined
from ...models.ids import NO_ID

# A part of a decomposition holds its code, its combining class and its weight (see the oracle).
PART_CODE = NO_ID
WEIGHT_SHIFT = 32
_ORDER_SHIFT, _ORDER_MASK = 24, 0xFF


@inlined
def make_part(code: int, order: int, is_first: bool) -> int:
    return code | order << _ORDER_SHIFT | is_first << WEIGHT_SHIFT


@inlined
def order_of(part: int) -> int:
    return part >> _ORDER_SHIFT & _ORDER_MASK


@inlined
def order_marks(parts: Int64s, count: int, ordered: Int64s) -> None:
    """A pass over a run of marks for each class in it, so that a long run takes linear time."""
    done = 0
    while done < count:
        begin, end, order = done, done + 1, 0
        while end < count and order_of(parts[end]):
            end += 1
        while done < end:
            next_order = _ORDER_MASK
            for index in range(begin, end):
                if order_of(parts[index]) == order:
                    ordered[done] = parts[index]
                    done += 1
                elif order_of(parts[index]) > order:
                    next_order = min(next_order, order_of(parts[index]))
            order = next_order
