"""Laying out: which tokens each output row holds, and how wide it is."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from warppiece.implementations.arrays import Array, array_module, is_on_device, to_host
from warppiece.implementations.arrays.runs import bounds_of
from warppiece.implementations.device.windows import Listed, list_on_device
from warppiece.implementations.host.loading import CompiledWhenWorthIt
from warppiece.implementations.packing import window_kernel as kernel
from warppiece.implementations.packing.layout import Layout, Windows, row_lengths
from warppiece.implementations.packing.room import require_room

LONGEST, MAX_LENGTH, DO_NOT_PAD = "longest", "max_length", "do_not_pad"
LONGEST_FIRST, ONLY_FIRST, ONLY_SECOND = "longest_first", "only_first", "only_second"
DO_NOT_TRUNCATE = "do_not_truncate"

_CUTS = {
    DO_NOT_TRUNCATE: kernel.NEITHER,
    LONGEST_FIRST: kernel.LONGER,
    ONLY_FIRST: kernel.FIRST,
    ONLY_SECOND: kernel.SECOND,
}
_SPARE_ROWS = 1024
"""With more windows than this, they are counted first and then listed."""
_BYTES_PER_WINDOW = 8 * (kernel.COLUMNS + 3)  # with its width and its bounds

_compiled = CompiledWhenWorthIt(
    lambda: kernel.list_windows, "the layout of rows", Path(kernel.__file__).parent, nogil=True
)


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


def lay_out(
    offsets: Array, fit: Fit, *, pairs: bool = False, rectangular: bool = False
) -> tuple[Layout, Windows]:
    """`offsets` divides the tokens into all the first texts, and then all the second ones.

    The windows are listed where the offsets are. Unless `rectangular`, rows may differ in width,
    and then the windows are on the host, and have bounds.
    """
    layout = fit.layout
    windows, lengths = _list_windows(offsets if rectangular else to_host(offsets), fit, pairs)
    if len(windows.counts) == 0:
        return layout, windows
    special = layout.frame.size + pairs * len(layout.between)
    longest_first, shortest, longest = (length + special for length in lengths)

    least = layout.width or 0
    if fit.padding == LONGEST:
        least = longest_first + -longest_first % layout.multiple
    shortest, longest = max(shortest, least), max(longest, least)
    if shortest == longest and (rectangular or least):
        return layout._replace(width=longest), windows
    if rectangular:
        raise ValueError(
            f"rows of {shortest} to {longest} tokens do not make a tensor: pass padding=True, "
            "or padding='max_length' with truncation=True"
        )
    require_room(8 * len(windows.counts) * least, "the padded rows")
    widths = np.maximum(row_lengths(windows, layout), least)
    return layout, windows._replace(bounds=bounds_of(widths))


def window_numbers(samples: Array) -> Array:
    """Each window's place among those of its sample, from 0."""
    xp = array_module(samples)
    return xp.arange(len(samples)) - xp.searchsorted(samples, samples)


def _list_windows(offsets: Array, fit: Fit, pairs: bool) -> tuple[Windows, list[int]]:
    samples, layout = (len(offsets) - 1) >> pairs, fit.layout
    cutting = layout.keep, int(layout.keep_end), _CUTS[fit.truncation]
    rules = kernel.Rules(samples, int(pairs), *cutting, fit.stride, int(fit.overflow))
    offsets = array_module(offsets).ascontiguousarray(offsets, np.int64)
    listed = list_on_device(rules, offsets) if samples and is_on_device(offsets) else None
    table, lengths = listed or _list_on_host(rules, to_host(offsets), fit)
    begins, counts, second_begins, second_counts, owners = table
    if not pairs:
        second_begins = second_counts = None
    owners = owners if fit.overflow else None
    return Windows(begins, counts, second_begins, second_counts, None, owners), lengths


def _list_on_host(rules: kernel.Rules, offsets: NDArray[np.int64], fit: Fit) -> Listed:
    rows = rules.samples + _SPARE_ROWS * fit.overflow
    while True:
        table = np.empty((kernel.COLUMNS, rows), np.int64)
        list_windows = _compiled.for_job(rows) or kernel.list_windows
        rows, *lengths = map(int, list_windows(rules, offsets, table.ravel()))
        if rows < 0:
            raise _refusal(rows, lengths[0], lengths[1], fit, bool(rules.pairs))
        if rows <= table.shape[1]:
            return table[:, :rows], lengths
        require_room(rows * _BYTES_PER_WINDOW, f"{rows:,} windows")


def _refusal(error: int, row: int, tokens: int, fit: Fit, pairs: bool) -> ValueError:
    if error == kernel.STRIDE_TOO_LONG:
        return ValueError(
            f"row {row} has a text cut to {tokens} tokens, which must be more than "
            f"stride={fit.stride}: lower stride or raise max_length"
        )
    if not pairs:
        return ValueError(f"row {row} is too long, and has no second text for 'only_second'")
    return ValueError(
        f"row {row} cannot be cut to fit with truncation={fit.truncation!r}: its other text has "
        f"{tokens} tokens, and max_length leaves {fit.layout.keep} for both, so the "
        "text to be cut is too short"  # transformers' zero-shot pipeline looks for these words
    )
