"""Which tokens each output row holds. The arrays are NumPy's or CuPy's."""

from typing import NamedTuple

import numpy as np

from warppiece._call.options import DO_NOT_TRUNCATE, LONGEST_FIRST, ONLY_FIRST, Options
from warppiece.implementations.arrays import Array, array_module
from warppiece.implementations.packing.layout import Windows
from warppiece.implementations.packing.windows import count_windows, list_windows


class Side(NamedTuple):
    """The first or the second text of every sample."""

    begins: Array
    counts: Array
    kept: Array


def truncate(offsets: Array, pairs: bool, options: Options) -> list[Side]:
    """`offsets` divides the tokens into all the first texts, and then all the second ones."""
    begins, counts = offsets[:-1], offsets[1:] - offsets[:-1]
    half = len(counts) // 2
    parts = [slice(0, half), slice(half, None)] if pairs else [slice(None)]
    kept = _kept([counts[part] for part in parts], options)
    sides = [Side(begins[part], counts[part], k) for part, k in zip(parts, kept, strict=True)]
    if options.stride and options.truncation != DO_NOT_TRUNCATE:
        for side in sides:
            is_cut = (side.kept > 0) & (side.kept < side.counts)
            if (row := _first(is_cut & (side.kept <= options.stride))) is not None:
                raise ValueError(
                    f"row {row} has a text cut to {int(side.kept[row])} tokens, which must be "
                    f"more than stride={options.stride}: lower stride or raise max_length"
                )
    return sides


def first_windows(sides: list[Side], options: Options) -> Windows:
    """One row for each sample."""
    table = []
    for begins, counts, kept in sides:
        table += [begins + (counts - kept) if options.layout.keep_end else begins, kept]
    return Windows(*table)


def all_windows(sides: list[Side], options: Options) -> Windows:
    """A row for every window of a text, or every combination of a pair's windows."""
    xp = array_module(sides[0].counts)
    steps = [xp.maximum(side.kept - options.stride, 1) for side in sides]
    counts = [_window_count(side, step) for side, step in zip(sides, steps, strict=True)]
    if len(sides) == 1:
        samples, number = list_windows(counts[0])
        numbers = [number]
    else:
        samples, number = list_windows(counts[0].astype(np.float64) * counts[1])
        numbers = _combination(number, counts[0][samples], counts[1][samples])
    table = []
    for side, step, number in zip(sides, steps, numbers, strict=True):
        chosen = Side(*(array[samples] for array in side))
        table += _window(chosen, step[samples], number, options.layout.keep_end)
    return Windows(*table)._replace(samples=samples)


def _kept(counts: list[Array], options: Options) -> list[Array]:
    xp, room = array_module(counts[0]), options.layout.keep
    if options.truncation == DO_NOT_TRUNCATE:
        return counts
    if room == 0 or (len(counts) == 1 and options.truncation in (LONGEST_FIRST, ONLY_FIRST)):
        return [xp.minimum(count, room) for count in counts]
    if len(counts) == 1:
        if (row := _first(counts[0] > room)) is not None:
            raise ValueError(f"row {row} is too long, and has no second text for 'only_second'")
        return counts
    first, second = counts
    if options.truncation == LONGEST_FIRST:
        # The first text may have half, or what the second leaves. The longer gets an odd token.
        half = room // 2 + (first > second).astype(np.int64) * (room % 2)
        kept = xp.minimum(first, xp.maximum(half, room - second))
        return [kept, xp.minimum(second, room - kept)]
    cut, whole = (first, second) if options.truncation == ONLY_FIRST else (second, first)
    if (row := _first((whole >= room) & (cut + whole > room))) is not None:
        raise ValueError(
            f"row {row} cannot be cut to fit with truncation={options.truncation!r}: its other "
            f"text has {int(whole[row])} tokens, and max_length leaves {room} for both"
        )
    kept = xp.minimum(cut, room - whole)
    return [kept, whole] if options.truncation == ONLY_FIRST else [whole, kept]


def _window_count(side: Side, step: Array) -> Array:
    """A text that keeps nothing has two: the empty one, and all of it."""
    xp = array_module(step)
    usual = count_windows(side.counts, side.kept, step)
    return xp.where(side.kept == 0, xp.minimum(usual, 2), usual)


def _combination(number: Array, firsts: Array, seconds: Array) -> list[Array]:
    """Hugging Face's order: (0, 0), then (i, j) for each i > 0 and every j, then (0, j)."""
    xp = array_module(number)
    # That is row-major order, once (0, 1) to (0, seconds - 1) are moved back from the end.
    later = (firsts - 1) * seconds
    place = xp.where(number > later, number - later, (number + seconds - 1) * (number > 0))
    return [place // seconds, place % seconds]


def _window(side: Side, step: Array, number: Array, from_end: bool) -> list[Array]:
    xp = array_module(number)
    is_whole = (side.kept == 0) & (number > 0)
    skipped = number * step * ~is_whole
    counts = xp.where(is_whole, side.counts, xp.minimum(side.kept, side.counts - skipped))
    return [side.begins + (side.counts - skipped - counts if from_end else skipped), counts]


def _first(wrong: Array) -> int | None:
    return int(wrong.argmax()) if wrong.any() else None
