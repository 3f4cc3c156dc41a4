"""Packing with NumPy."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warppiece.implementations.packing import layout as names
from warppiece.implementations.packing.layout import (
    Layout,
    Origins,
    Packed,
    Plan,
    Windows,
    plan_packing,
    row_lengths,
)
from warppiece.implementations.packing.room import require_room
from warppiece.implementations.ragged import Ragged

Indices = NDArray[np.int64]

_BLOCK_CELLS = 1 << 16  # rows are packed in blocks, whose indices stay in the processor's cache
_FEW_ROWS = 20  # slicing each of these is quicker than setting up arrays for them all
_MODEL_INPUTS = {names.IDS, names.MASK, names.TYPES}
_FILLS = {names.SPECIAL: 1, names.SEQUENCES: -1, names.WORDS: -1}


def pack_on_host(
    ragged: Ragged, layout: Layout, windows: Windows | None, origins: Origins | None
) -> Packed:
    plan = plan_packing(ragged.offsets, layout, windows)
    size = plan.elements * np.dtype(layout.dtype).itemsize
    require_room(size, f"{plan.rows:,} rows with {plan.cells:,} tokens in all")
    packed = Packed(np.zeros(plan.elements, layout.dtype), plan, windows and windows.bounds)
    outputs = {s.name: packed.buffer[s.start : s.stop] for s in plan.sections}
    for name, output in outputs.items():
        if fill := layout.pad_id if name == names.IDS else _FILLS.get(name):
            output.fill(fill)

    if windows is None and outputs.keys() <= _MODEL_INPUTS:
        if plan.rows <= _FEW_ROWS:
            _write_few_rows(outputs, ragged, layout, plan.width)
            return packed
        if _is_dense(len(ragged.ids), plan.cells):
            grids = packed.arrays()
            for block in _blocks(plan):
                _write_grid(grids, ragged, layout, block)
            return packed
    if windows is None:
        windows = _truncated_rows(ragged.offsets, layout)
    bounds = windows.bounds
    if bounds is None:
        bounds = np.arange(plan.rows + 1) * plan.width
    lengths = row_lengths(windows, layout)
    starts = bounds[1:] - lengths if layout.pad_left else bounds[:-1]
    writer = _Writer(outputs, ragged.ids, layout, origins)
    for block in _blocks(plan):
        writer.write_rows(starts[block], windows, block)

    if names.LENGTHS in outputs:
        outputs[names.LENGTHS][:] = bounds[1:] - bounds[:-1]
    if names.SAMPLES in outputs:
        outputs[names.SAMPLES][:] = windows.samples
    if names.METADATA in outputs:
        framed = layout.frame is not None
        first = starts - bounds[:-1] + framed
        last = np.minimum(first + np.maximum(windows.counts, 1), np.diff(bounds) - framed) - 1
        outputs[names.METADATA][:] = np.stack((np.arange(plan.rows), first, last), axis=1).ravel()
    return packed


def _write_few_rows(outputs: dict[str, Any], ragged: Ragged, layout: Layout, width: int) -> None:
    ids, mask, framed = outputs.get(names.IDS), outputs.get(names.MASK), layout.frame is not None
    for row, (begin, end) in enumerate(pairwise(ragged.offsets.tolist())):
        count = min(end - begin, layout.keep)
        begin = end - count if layout.keep_end else begin
        length = count + 2 * framed
        start = (row + 1) * width - length if layout.pad_left else row * width
        if mask is not None:
            mask[start : start + length] = 1
        if ids is not None:
            ids[start + framed : start + framed + count] = ragged.ids[begin : begin + count]
            if layout.frame:
                ids[start], ids[start + length - 1] = layout.frame


def _is_dense(tokens: int, cells: int) -> bool:
    """`_write_grid` also pays for the padding and for the tokens that are cut off."""
    return cells // 4 <= tokens <= 4 * cells


def _write_grid(grids: dict[str, Any], ragged: Ragged, layout: Layout, block: slice) -> None:
    """Copies whole stretches of ids, which is quicker than building an index for each token.

    Each row takes `span` ids from round its own, and its mask keeps the right ones. The margins
    give the first and last rows something to take.
    """
    offsets, framed = ragged.offsets[block.start : block.stop + 1], layout.frame is not None
    begins, counts, *_ = _truncated_rows(offsets, layout)
    lengths = counts + 2 if framed else counts
    if (span := int(lengths.max())) == 0:
        return
    steps = np.zeros(3 * span, np.bool_)  # each row's mask is a stretch of this
    steps[span : 2 * span] = True
    columns, starts = (slice(-span, None), span - lengths) if layout.pad_left else (slice(span), 0)
    is_used = _stretches(steps, span)[lengths if layout.pad_left else 2 * span - lengths]
    if names.MASK in grids:
        grids[names.MASK][block, columns] = is_used
    if names.IDS in grids:
        ids, margin = grids[names.IDS][block, columns], np.empty(span, ragged.ids.dtype)
        source = np.concatenate((margin, ragged.ids[offsets[0] : offsets[-1]], margin))
        firsts = begins + (span - framed - offsets[0] - starts)
        np.copyto(ids, _stretches(source, span)[firsts], "unsafe", where=is_used)
        if layout.frame:
            rows = np.arange(len(ids))
            ids[rows, starts], ids[rows, starts + lengths - 1] = layout.frame


def _stretches(array: NDArray[Any], length: int) -> NDArray[Any]:
    """NumPy's `sliding_window_view`, without the checks that take longer than a small batch."""
    return np.ndarray((len(array) - length + 1, length), array.dtype, array, 0, array.strides * 2)


def _truncated_rows(offsets: Indices, layout: Layout) -> Windows:
    counts = np.minimum(offsets[1:] - offsets[:-1], layout.keep)
    return Windows(offsets[1:] - counts if layout.keep_end else offsets[:-1], counts)


def _blocks(plan: Plan) -> list[slice]:
    rows = max(_BLOCK_CELLS * plan.rows // max(plan.cells, 1), 1)
    return [slice(first, first + rows) for first in range(0, plan.rows, rows)]


class _Writer:
    """Writes the parts of many rows at once, from left to right, over the padding."""

    def __init__(
        self, outputs: dict[str, Any], ids: Any, layout: Layout, origins: Origins | None
    ) -> None:
        self._outputs, self._ids, self._layout, self._origins = outputs, ids, layout, origins

    def write_rows(self, cells: Indices, windows: Windows, block: slice) -> None:
        frame, type_id = self._layout.frame, 0
        if frame:
            cells = self._template_token(cells, frame.first_id, type_id)
        cells = self._text(cells, windows.begins[block], windows.counts[block], 0, type_id)
        if windows.second_begins is not None and windows.second_counts is not None:
            for token in self._layout.between:
                cells = self._template_token(cells, token, type_id)
            type_id = self._layout.second_type_id
            begins, counts = windows.second_begins[block], windows.second_counts[block]
            cells = self._text(cells, begins, counts, 1, type_id)
        if frame:
            self._template_token(cells, frame.last_id, type_id)

    def _template_token(self, cells: Indices, token: int, type_id: int) -> Indices:
        self._put(names.IDS, cells, token)
        self._mark(cells, type_id)
        return cells + 1

    def _text(
        self, starts: Indices, begins: Indices, counts: Indices, sequence: int, type_id: int
    ) -> Indices:
        tokens = (begins + counts - counts.cumsum()).repeat(counts)
        tokens += np.arange(len(tokens))
        cells = (starts - begins).repeat(counts) + tokens
        self._put(names.IDS, cells, self._ids[tokens])
        self._mark(cells, type_id)
        self._put(names.SPECIAL, cells, 0)
        self._put(names.SEQUENCES, cells, sequence)
        if self._origins is not None:
            self._put(names.WORDS, cells, self._origins.words[tokens])
            if names.OFFSETS in self._outputs:
                self._outputs[names.OFFSETS].reshape(-1, 2)[cells] = self._origins.offsets[tokens]
        return starts + counts

    def _mark(self, cells: Indices, type_id: int) -> None:
        self._put(names.MASK, cells, 1)
        if type_id:
            self._put(names.TYPES, cells, type_id)

    def _put(self, name: str, cells: Indices, values: Any) -> None:
        if name in self._outputs:
            self._outputs[name][cells] = values
