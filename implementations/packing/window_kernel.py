"""Lists which tokens each output row holds, by Hugging Face's rules for truncation and overflow.

It runs compiled or as plain Python.
"""

from typing import NamedTuple

from ..host.language import Int64s, inlined

# What truncation may cut.
NEITHER, LONGER, FIRST, SECOND = range(4)

# The columns of the table, each as long as the table has room for.
BEGINS, COUNTS, SECOND_BEGINS, SECOND_COUNTS, SAMPLES = range(5)
COLUMNS = 5

# In place of a number of rows.
OTHER_TEXT_TOO_LONG, STRIDE_TOO_LONG = -1, -2

_MOST_ROWS = 1 << 61


class Rules(NamedTuple):
    samples: int
    pairs: int
    room: int
    """For both texts together."""
    keep_end: int
    cuts: int
    stride: int
    overflow: int


class Side(NamedTuple):
    """The first or the second text of a sample."""

    begin: int
    tokens: int
    kept: int


def list_windows(rules: Rules, offsets: Int64s, table: Int64s) -> tuple[int, int, int, int]:
    """The number of rows, which it lists if they fit, and the tokens in three of them: the longest
    of the samples' first rows, the shortest of all, and the longest of all.

    After an error come its sample and the number of tokens that it is about.
    """
    capacity = len(table) // COLUMNS
    rows = longest_first = longest = 0
    shortest = _MOST_ROWS
    for sample in range(rules.samples):
        first, second = _truncate(rules, offsets, sample)
        if first.kept < 0:
            whole = second.tokens if rules.cuts == FIRST else first.tokens
            return OTHER_TEXT_TOO_LONG, sample, whole, 0
        if _is_within_stride(rules, first):
            return STRIDE_TOO_LONG, sample, first.kept, 0
        if _is_within_stride(rules, second):
            return STRIDE_TOO_LONG, sample, second.kept, 0
        longest_first = max(longest_first, first.kept + second.kept)

        firsts, seconds = _count_windows(rules, first), _count_windows(rules, second)
        count = _MOST_ROWS if seconds > 1 and firsts > _MOST_ROWS // seconds else firsts * seconds
        for number in range(count if rows + count <= capacity else 0):
            row = rows + number
            one, other = _combination(number, firsts, seconds)
            begin, tokens = _window(rules, first, one)
            second_begin, second_tokens = _window(rules, second, other)
            table[BEGINS * capacity + row] = begin
            table[COUNTS * capacity + row] = tokens
            table[SECOND_BEGINS * capacity + row] = second_begin
            table[SECOND_COUNTS * capacity + row] = second_tokens
            table[SAMPLES * capacity + row] = sample
            shortest = min(shortest, tokens + second_tokens)
            longest = max(longest, tokens + second_tokens)
        rows = min(rows + count, _MOST_ROWS)
    return rows, longest_first, shortest, longest


@inlined
def _truncate(rules: Rules, offsets: Int64s, sample: int) -> tuple[Side, Side]:
    """`offsets` has all the first texts and then the second ones. A lone text has an empty one."""
    begin, second_begin, second = offsets[sample], 0, 0
    first = offsets[sample + 1] - begin
    if rules.pairs:
        second_begin = offsets[rules.samples + sample]
        second = offsets[rules.samples + sample + 1] - second_begin
    kept, second_kept = _kept(rules, first, second)
    return Side(begin, first, kept), Side(second_begin, second, second_kept)


@inlined
def _kept(rules: Rules, first: int, second: int) -> tuple[int, int]:
    """Negative if the text that may not be cut leaves no room for the other."""
    room = rules.room
    if rules.cuts == NEITHER or first + second <= room:
        return first, second
    if rules.cuts == LONGER or room == 0:
        # The first text may have half, or what the second leaves. The longer gets an odd token.
        half = (room + (first > second)) // 2
        kept = min(first, max(half, room - second))
        return kept, room - kept
    if rules.cuts == FIRST and second < room:
        return room - second, second
    if rules.cuts == SECOND and first < room:
        return first, room - first
    return -1, -1


@inlined
def _is_within_stride(rules: Rules, side: Side) -> bool:
    return 0 < side.kept < side.tokens and side.kept <= rules.stride


@inlined
def _count_windows(rules: Rules, side: Side) -> int:
    """A text that keeps nothing has two: the empty one, and all of it."""
    if not rules.overflow or side.kept == side.tokens:
        return 1
    if side.kept == 0:
        return 2
    step = side.kept - rules.stride
    return 1 + (side.tokens - side.kept + step - 1) // step


@inlined
def _combination(number: int, firsts: int, seconds: int) -> tuple[int, int]:
    """Hugging Face's order: (0, 0), then (i, j) for each i > 0 and every j, then (0, j)."""
    later = (firsts - 1) * seconds
    if number == 0 or number > later:
        return 0, max(number - later, 0)
    return 1 + (number - 1) // seconds, (number - 1) % seconds


@inlined
def _window(rules: Rules, side: Side, number: int) -> tuple[int, int]:
    """Its first token, and how many it has."""
    if side.kept == 0 and number > 0:
        return side.begin, side.tokens
    skipped = number * (side.kept - rules.stride)
    count = min(side.kept, side.tokens - skipped)
    return side.begin + (side.tokens - skipped - count if rules.keep_end else skipped), count
