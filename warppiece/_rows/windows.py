"""Laying out: which tokens each output row holds, and how wide it is. On NumPy or CuPy arrays."""

from typing import NamedTuple

import numpy as np

from warppiece.implementations.arrays import Array, array_module, is_on_device
from warppiece.implementations.packing.layout import Layout, Windows, row_lengths
from warppiece.implementations.packing.room import require_room
from warppiece.implementations.packing.runs import bounds_of, count_windows, list_windows

LONGEST, MAX_LENGTH, DO_NOT_PAD = "longest", "max_length", "do_not_pad"
LONGEST_FIRST, ONLY_FIRST, ONLY_SECOND = "longest_first", "only_first", "only_second"
DO_NOT_TRUNCATE = "do_not_truncate"


class Fit(NamedTuple):
    """How texts are made to fit rows, under Hugging Face's names."""

    layout: Layout
    """Its width is set only for `MAX_LENGTH`, and `keep` counts both texts of a pair."""
    padding: str
    truncation: str
    stride: int = 0
    """The tokens by which windows overlap."""
    overflow: bool = False
    """Whether what truncation takes off goes into further windows."""


class Side(NamedTuple):
    """The first or the second text of every sample."""

    begins: Array
    counts: Array
    kept: Array


def lay_out(
    offsets: Array, fit: Fit, *, pairs: bool = False, rectangular: bool = False
) -> tuple[Layout, Windows]:
    """`offsets` divides the tokens into all the first texts, and then all the second ones.

    Unless `rectangular`, rows may differ in width, and then the windows have bounds.
    """
    xp, layout = array_module(offsets), fit.layout
    sides = _truncate(offsets, pairs, fit)
    windows = _first_windows(sides, fit)
    if len(windows.counts) == 0:
        return layout, windows._replace(samples=windows.counts)

    least = layout.width or 0
    if fit.padding == LONGEST:
        least = int(row_lengths(windows, layout).max())
        least += -least % layout.multiple
    if fit.overflow:
        windows = _all_windows(sides, fit)
    most = layout.keep + layout.frame.size + pairs * len(layout.between)
    # A text that keeps nothing overflows whole, and one of a pair may keep nothing.
    is_bounded = not fit.overflow or (layout.keep > 0 and not pairs)
    if (fit.padding == LONGEST and not fit.overflow) or (is_bounded and 0 < least >= most):
        return layout._replace(width=least), windows

    rows = len(windows.counts)
    require_room(8 * rows * least, "the padded rows", on_device=is_on_device(offsets))
    widths = xp.maximum(row_lengths(windows, layout), least)
    if not rectangular:
        return layout, windows._replace(bounds=bounds_of(widths))
    shortest, longest = xp.stack((widths.min(), widths.max())).tolist()
    if shortest != longest:
        raise ValueError(
            f"rows of {shortest} to {longest} tokens do not make a tensor: pass padding=True, "
            "or padding='max_length' with truncation=True"
        )
    return layout._replace(width=longest), windows


def window_numbers(samples: Array) -> Array:
    """Each window's place among those of its sample, from 0."""
    xp = array_module(samples)
    return xp.arange(len(samples)) - xp.searchsorted(samples, samples)


def _truncate(offsets: Array, pairs: bool, fit: Fit) -> list[Side]:
    begins, counts = offsets[:-1], offsets[1:] - offsets[:-1]
    half = len(counts) // 2
    parts = [slice(0, half), slice(half, None)] if pairs else [slice(None)]
    kept = _kept([counts[part] for part in parts], fit)
    sides = [Side(begins[part], counts[part], k) for part, k in zip(parts, kept, strict=True)]
    if fit.stride and fit.truncation != DO_NOT_TRUNCATE:
        for side in sides:
            is_truncated = (side.kept > 0) & (side.kept < side.counts)
            if (row := _first(is_truncated & (side.kept <= fit.stride))) is not None:
                raise ValueError(
                    f"row {row} has a text cut to {int(side.kept[row])} tokens, which must be "
                    f"more than stride={fit.stride}: lower stride or raise max_length"
                )
    return sides


def _first_windows(sides: list[Side], fit: Fit) -> Windows:
    """One row for each sample."""
    table = []
    for begins, counts, kept in sides:
        table += [begins + (counts - kept) if fit.layout.keep_end else begins, kept]
    return Windows(*table)


def _all_windows(sides: list[Side], fit: Fit) -> Windows:
    """A row for every window of a text, or every combination of a pair's windows."""
    xp = array_module(sides[0].counts)
    steps = [xp.maximum(side.kept - fit.stride, 1) for side in sides]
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
        table += _window(chosen, step[samples], number, fit.layout.keep_end)
    return Windows(*table)._replace(samples=samples)


def _kept(counts: list[Array], fit: Fit) -> list[Array]:
    xp, room = array_module(counts[0]), fit.layout.keep
    if fit.truncation == DO_NOT_TRUNCATE:
        return counts
    if room == 0 or (len(counts) == 1 and fit.truncation in (LONGEST_FIRST, ONLY_FIRST)):
        return [xp.minimum(count, room) for count in counts]
    if len(counts) == 1:
        if (row := _first(counts[0] > room)) is not None:
            raise ValueError(f"row {row} is too long, and has no second text for 'only_second'")
        return counts
    first, second = counts
    if fit.truncation == LONGEST_FIRST:
        # The first text may have half, or what the second leaves. The longer gets an odd token.
        half = room // 2 + (first > second).astype(np.int64) * (room % 2)
        kept = xp.minimum(first, xp.maximum(half, room - second))
        return [kept, xp.minimum(second, room - kept)]
    truncated, whole = (first, second) if fit.truncation == ONLY_FIRST else (second, first)
    if (row := _first((whole >= room) & (truncated + whole > room))) is not None:
        raise ValueError(
            f"row {row} cannot be cut to fit with truncation={fit.truncation!r}: its other "
            f"text has {int(whole[row])} tokens, and max_length leaves {room} for both, so the "
            "text to be cut is too short"  # transformers' zero-shot pipeline looks for these words
        )
    kept = xp.minimum(truncated, room - whole)
    return [kept, whole] if fit.truncation == ONLY_FIRST else [whole, kept]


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
