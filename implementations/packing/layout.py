"""What packing is asked for, and what it gives."""

from collections.abc import Callable
from functools import lru_cache
from math import prod
from typing import Any, NamedTuple

import numpy as np

from warppiece.implementations.arrays import Array, to_host
from warppiece.implementations.ragged import Frame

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

_ALIGNMENT = 64  # elements. Some libraries take only aligned arrays through DLPack.
_FEW_ROWS = 4096  # to copy this many offsets from a device takes less than two launches


class Layout(NamedTuple):
    """A row is `first A between B last` with padding on one side."""

    outputs: tuple[str, ...]
    width: int | None
    """The columns, which every row must fit. None is as many as the longest row needs."""
    keep: int = NO_LIMIT
    """Without `Windows`: the most tokens of its text that a row keeps."""
    keep_end: bool = False
    """Without `Windows`: whether those are the last ones."""
    frame: Frame | None = None
    between: tuple[int, ...] = ()
    """At most two ids, used only if the `Windows` have second texts."""
    second_type_id: int = 0
    pad_id: int = 0
    pad_left: bool = False
    multiple: int = 1
    """A `width` of None is rounded up to a multiple of this."""
    dtype: type[np.integer[Any]] = np.int64
    """int64, int32 or uint32."""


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


class Section(NamedTuple):
    """An output's place in the buffer, in elements."""

    name: str
    start: int
    stop: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


class Plan(NamedTuple):
    """The sizes of one packing."""

    rows: int
    width: int
    """0 if the rows have `Windows.bounds`."""
    cells: int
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


Allocate = Callable[[int], tuple[Any, int]]
"""Makes a buffer of so many elements on the current device, and gives it with its address."""


def plan_packing(
    offsets: Array, layout: Layout, windows: Windows | None, rows: int | None = None
) -> Plan:
    """Waits for the device only if the width is not given. Give `rows` if offsets are to spare."""
    if rows is None:
        rows = len(offsets) - 1 if windows is None else len(windows.begins)
    if windows is not None and windows.bounds is not None:
        return _plan(layout.outputs, rows, 0, (int(windows.bounds[-1]),))
    width = layout.width
    if width is None:
        width = _longest_row(offsets[: rows + 1], layout, windows) if rows else 0
        width += -width % layout.multiple
    return _plan(layout.outputs, rows, width, (rows, width))


def row_lengths(windows: Windows, layout: Layout) -> Array:
    """The tokens of each output row, the template's included."""
    framing = 2 if layout.frame else 0
    if windows.second_counts is None:
        return windows.counts + framing
    return windows.counts + windows.second_counts + (framing + len(layout.between))


def _longest_row(offsets: Array, layout: Layout, windows: Windows | None) -> int:
    if windows is not None:
        return int(row_lengths(windows, layout).max())
    if len(offsets) <= _FEW_ROWS:
        offsets = to_host(offsets)
    return min(int((offsets[1:] - offsets[:-1]).max()), layout.keep) + (2 if layout.frame else 0)


@lru_cache(maxsize=1024)
def _plan(outputs: tuple[str, ...], rows: int, width: int, grid: tuple[int, ...]) -> Plan:
    shapes = {OFFSETS: (*grid, 2), LENGTHS: (rows,), SAMPLES: (rows,), METADATA: (rows, 3)}
    sections, stop = [], 0
    for name in outputs:
        shape = shapes.get(name, grid)
        start = stop + -stop % _ALIGNMENT
        stop = start + prod(shape)
        strides = tuple(prod(shape[axis + 1 :]) for axis in range(len(shape)))
        sections.append(Section(name, start, stop, shape, strides))
    return Plan(rows, width, prod(grid), tuple(sections), stop)
