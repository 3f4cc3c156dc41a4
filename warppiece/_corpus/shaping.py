"""From the ids of whole rows to the rows that are written: truncation, windows and padding."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from warppiece._formats.description import Description
from warppiece._huggingface.calling.options import Keywords, parse_options
from warppiece._rows.windows import DO_NOT_PAD, MAX_LENGTH, lay_out, window_numbers
from warppiece.implementations.packing.host import pack_on_host
from warppiece.implementations.packing.layout import IDS, MASK, Windows
from warppiece.implementations.ragged import NO_FRAME, Ragged

WINDOW = "window"
"""The column that numbers the windows of each input row, from 0."""


class Shape(NamedTuple):
    add_special_tokens: bool = True
    max_length: int | None = None
    padding: bool = False
    windows: bool = False
    stride: int = 0


class Batch(NamedTuple):
    """Output rows, on the host."""

    ids: Ragged
    mask: Any = None
    """int8, laid out as the ids are."""
    window: Any = None
    """int32, a number for each row."""
    kept: Any = None
    """An Arrow table."""


class Shaper:
    def __init__(self, description: Description, shape: Shape) -> None:
        max_length = shape.max_length
        if max_length is None and (shape.padding or shape.windows):
            max_length = description.model_max_length
            if max_length is None:
                raise ValueError("--pad and --windows need --max-length: the model gives none")
        if shape.stride and not shape.windows:
            raise ValueError("--stride has no effect without --windows")
        keywords = Keywords(**dict.fromkeys(Keywords._fields))._replace(
            add_special_tokens=shape.add_special_tokens,
            padding=MAX_LENGTH if shape.padding else DO_NOT_PAD,
            truncation=max_length is not None,
            max_length=max_length,
            stride=shape.stride,
            return_token_type_ids=False,
            return_attention_mask=shape.padding,
        )
        fit = parse_options(description, False, keywords).fit
        self._layout = fit.layout._replace(dtype=np.int32)
        self._fit = fit._replace(layout=self._layout, overflow=shape.windows)
        if self._layout.keep <= shape.stride:
            raise ValueError(
                f"--max-length {max_length} leaves room for {self._layout.keep} tokens of text, "
                f"which must be more than the stride of {shape.stride}"
            )
        self.shape = shape._replace(max_length=max_length)
        self.frame = self._layout.frame if max_length is None else NO_FRAME
        """The special tokens for the backend to add. Otherwise packing adds them."""
        self.columns = (IDS, *[MASK] * shape.padding, *[WINDOW] * shape.windows)

    def settings(self) -> dict[str, Any]:
        """Everything that decides the output besides the vocabulary, for the record."""
        layout, settings = self._layout, self.shape._asdict()
        settings["special_ids"] = [*layout.frame.before, *layout.frame.after]
        if len(layout.frame.before) != len(layout.frame.after):  # one token may open or close a row
            settings["special_ids_before"] = len(layout.frame.before)
        if self.shape.max_length is not None:
            settings["truncation_side"] = "left" if layout.keep_end else "right"
        if self.shape.padding:
            settings |= {"padding_side": "left" if layout.pad_left else "right"}
            settings |= {"pad_id": layout.pad_id}
        return settings

    def batches(self, ragged: Ragged, kept: Any, cells: int) -> Iterator[Batch]:
        """One or more. Padding and windows multiply the ids, so each holds about `cells`."""
        if self.shape.max_length is None or not len(ragged):
            yield Batch(ragged, *self._empty_columns(), kept)
            return
        layout, windows = lay_out(ragged.offsets, self._fit)
        bounds = windows.bounds
        if bounds is None:
            bounds = np.arange(len(windows.counts) + 1) * (layout.width or 0)
        numbers = None if windows.samples is None else window_numbers(windows.samples)
        starts = np.searchsorted(bounds, np.arange(0, bounds[-1], cells))
        for first, end in pairwise(np.unique([0, *starts, len(bounds) - 1]).tolist()):
            offsets = bounds[first : end + 1] - bounds[first]
            some = Windows(windows.begins[first:end], windows.counts[first:end], bounds=offsets)
            arrays = pack_on_host(ragged, layout, some).arrays()
            mask = arrays[MASK].astype(np.int8) if self.shape.padding else None
            rows, window = np.arange(first, end), None
            if windows.samples is not None and numbers is not None:
                rows, window = windows.samples[first:end], numbers[first:end].astype(np.int32)
            others = None if kept is None else kept.take(rows)
            yield Batch(Ragged(arrays[IDS], offsets), mask, window, others)

    def _empty_columns(self) -> tuple[Any, Any]:
        mask = np.empty(0, np.int8) if self.shape.padding else None
        return mask, np.empty(0, np.int32) if self.shape.windows else None
