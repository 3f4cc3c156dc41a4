"""What packing is asked for, and what it gives."""

import operator
from collections.abc import Callable
from functools import lru_cache
from math import prod
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, to_host
from ..ragged import NO_FRAME, Frame

IDS = "input_ids"
MASK = "attention_mask"
TYPES = "token_type_ids"
SPECIAL = "special_tokens_mask"
"""1 on the template's tokens and on padding."""
SEQUENCES = "sequence_ids"
"""0 on the first text, 1 on the second, and -1 elsewhere."""
WORDS = "word_ids"
"""`Origins.words`, and -1 outside the texts."""
OFFSETS = "offset_mapping"
"""Two numbers a cell: `Origins.offsets`, and 0 outside the texts."""
LENGTHS = "length"
"""One number a row: its width, padding included."""
SAMPLES = "overflow_to_sample_mapping"
"""One number a row: `Windows.samples`."""
METADATA = "metadata"
"""cuDF's three numbers for a row that is not split: its index, and the first and last columns of
its text. An empty text counts as one token if there is room."""

OUTPUTS = (IDS, MASK, TYPES, SPECIAL, SEQUENCES, WORDS, OFFSETS, LENGTHS, SAMPLES, METADATA)

NO_LIMIT = 1 << 62
NOT_WANTED = -1

Allocate = Callable[[int, type], tuple[Any, int]]
"""Makes a buffer of so many elements of a type on the current GPU, and gives its address too."""

ALIGNMENT = 64  # elements. Some libraries take only aligned arrays through DLPack.
_FEW_ROWS = 4096  # to copy this many offsets from a device takes less than two launches
_QUICKER_AS_A_LIST = 32  # offsets


class Layout(NamedTuple):
    """A row is `before A between B after` with padding on one side."""

    outputs: tuple[str, ...]
    width: int | None
    """The columns, which every row must fit. None is as many as the longest row needs."""
    keep: int = NO_LIMIT
    """Without `Windows`: the most tokens of its text that a row keeps."""
    keep_end: bool = False
    """Without `Windows`: whether those are the last ones."""
    frame: Frame = NO_FRAME
    between: tuple[int, ...] = ()
    """Used only if the `Windows` have second texts."""
    second_type_id: int = 0
    """That of the second text, of what follows it, and of the last `opening` ids of `between`."""
    opening: int = 0
    pad_id: int = 0
    pad_left: bool = False
    multiple: int = 1
    """A `width` of None is rounded up to a multiple of this."""
    dtype: type[np.integer[Any]] = np.int64
    """int64, int32 or uint32."""
    allocate: Allocate | None = None
    """For rows that are packed on a GPU, if not in CuPy's memory."""


class Windows(NamedTuple):
    """The tokens of each output row, as int64 arrays. A begin is an index into `Ragged.ids`."""

    begins: Array
    counts: Array
    second_begins: Array | None = None
    second_counts: Array | None = None
    bounds: Array | None = None
    """For rows of unequal width: the cell at which each starts, and the number of cells.
    `Layout.width` is then unused, and the outputs are flat."""
    samples: Array | None = None
    """The input row that each came from."""


class Origins(NamedTuple):
    """Where each token of a `Ragged` came from, as int64 arrays."""

    offsets: Array
    """(tokens, 2)."""
    words: Array
    """It may be empty, unless `WORDS` is wanted."""


class Section(NamedTuple):
    """An output's place in the buffer, in elements."""

    name: str
    start: int
    stop: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


class Geometry(NamedTuple):
    """The numbers that a packing kernel needs, as device/cells.cuh takes them."""

    rows: int
    width: int
    """0 if the rows have `Windows.bounds`."""
    cells: int
    keep: int
    keep_end: int
    # How many of the template's tokens stand in each place.
    before: int
    between: int
    after: int
    opening: int
    second_type_id: int
    pad_id: int
    pad_left: int
    is_wide: int
    # Where each of `OUTPUTS` starts in the buffer, or `NOT_WANTED`.
    ids: int
    mask: int
    types: int
    special: int
    sequences: int
    words: int
    offsets: int
    lengths: int
    samples: int
    metadata: int


class Plan(NamedTuple):
    """One packing, once its sizes are known."""

    geometry: Geometry
    template: tuple[int, ...]
    """The special tokens before, between and after the texts."""
    sections: tuple[Section, ...]
    elements: int


class Packed(NamedTuple):
    """Every output, in one flat buffer."""

    buffer: Array
    plan: Plan
    bounds: Array | None = None
    """`Windows.bounds`."""
    views: dict[str, Array] | None = None
    """`arrays()`, if they were made while the device was busy."""

    def arrays(self) -> dict[str, Array]:
        """A view for each output."""
        buffer, sections = self.buffer, self.plan.sections
        if self.views is not None:
            return self.views
        if view := getattr(buffer, "as_strided", None):  # torch's quickest way
            return {s.name: view(s.shape, s.strides, s.start) for s in sections}
        return {s.name: buffer[s.start : s.stop].reshape(s.shape) for s in sections}

    def with_views(self) -> "Packed":
        return Packed(self.buffer, self.plan, self.bounds, self.arrays())

    def moved_to(self, buffer: Array) -> "Packed":
        return self if buffer is self.buffer else Packed(buffer, self.plan, self.bounds)


def plan_packing(
    offsets: Array, layout: Layout, windows: Windows | None, rows: int | None = None
) -> Plan:
    """Waits for the device only if the width is not given. Give `rows` if offsets are to spare."""
    if rows is None:
        rows = len(offsets) - 1 if windows is None else len(windows.begins)
    if windows is not None and windows.bounds is not None:
        return _plan(layout, rows, 0, (int(windows.bounds[-1]),))
    width = layout.width
    if width is None:
        width = padded_width(offsets[: rows + 1], layout, windows) if rows else 0
    return _plan(layout, rows, width, (rows, width))


def plan_stack(layout: Layout, rows: int, width: int) -> Plan:
    """With no gap between the outputs."""
    return _plan(layout, rows, width, (rows, width), 1)


def padded_width(offsets: Array, layout: Layout, windows: Windows | None = None) -> int:
    """For a layout that gives none. There must be a row."""
    longest = _longest_row(offsets, layout, windows)
    return longest + -longest % layout.multiple


def row_lengths(windows: Windows, layout: Layout) -> Array:
    """The tokens of each output row, the template's included."""
    if windows.second_counts is None:
        return windows.counts + layout.frame.size
    return windows.counts + windows.second_counts + (layout.frame.size + len(layout.between))


def _longest_row(offsets: Array, layout: Layout, windows: Windows | None) -> int:
    if windows is not None:
        return int(row_lengths(windows, layout).max())
    if len(offsets) <= _FEW_ROWS:
        offsets = to_host(offsets)
    if len(offsets) <= _QUICKER_AS_A_LIST:
        bounds = offsets.tolist()
        most = max(map(operator.sub, bounds[1:], bounds))
    else:
        most = (offsets[1:] - offsets[:-1]).max()
    return min(int(most), layout.keep) + layout.frame.size


def _make_plan(
    layout: Layout, rows: int, width: int, grid: tuple[int, ...], alignment: int = ALIGNMENT
) -> Plan:
    shapes = {OFFSETS: (*grid, 2), LENGTHS: (rows,), SAMPLES: (rows,), METADATA: (rows, 3)}
    sections, stop = [], 0
    for name in layout.outputs:
        shape = shapes.get(name, grid)
        start = stop + -stop % alignment
        stop = start + prod(shape)
        strides = tuple(prod(shape[axis + 1 :]) for axis in range(len(shape)))
        sections.append(Section(name, start, stop, shape, strides))
    starts = {section.name: section.start for section in sections}
    template = layout.frame.before, layout.between, layout.frame.after
    geometry = Geometry._make(
        (
            *(rows, width, prod(grid), layout.keep, int(layout.keep_end), *map(len, template)),
            *(layout.opening, layout.second_type_id, layout.pad_id, int(layout.pad_left)),
            int(layout.dtype is np.int64),
            *(starts.get(name, NOT_WANTED) for name in OUTPUTS),
        )
    )
    return Plan(geometry, sum(template, ()), tuple(sections), stop)


_plan: Callable[..., Plan] = lru_cache(maxsize=1024)(_make_plan)
