"""From the ids of whole rows to the rows that are written: pairs, truncation, windows, padding."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from warppiece._formats.description import Description
from warppiece._huggingface.calling.options import Keywords, parse_options
from warppiece._rows.windows import DO_NOT_PAD, MAX_LENGTH, lay_out, window_numbers
from warppiece.implementations.arrays.runs import bounds_of
from warppiece.implementations.engine import Engine
from warppiece.implementations.packing.host import pack_on_host
from warppiece.implementations.packing.layout import IDS, MASK, TYPES, Layout, Windows, row_lengths
from warppiece.implementations.ragged import NO_FRAME, Ragged

from .batch import END, PER_ROW, PER_TOKEN, START, WINDOW, WINDOW_TEXT, Batch
from .reading.model import Reading, Rows
from .shape import Shape
from .whole_words import whole_word_windows
from .window_text import WindowText


class Shaper:
    def __init__(self, description: Description, shape: Shape, reading: Reading) -> None:
        self.pairs = pairs = reading.pair_column is not None
        shape = shape.checked(pairs, bool(reading.keep))
        max_length = shape.max_length
        if max_length is None and (shape.padding or shape.windows):
            max_length = description.model_max_length
            if max_length is None:
                raise ValueError("--pad and --windows need --max-length: the model gives none")
        keywords = Keywords(**dict.fromkeys(Keywords._fields))._replace(
            add_special_tokens=shape.add_special_tokens,
            padding=MAX_LENGTH if shape.padding else DO_NOT_PAD,
            truncation=max_length is not None,
            max_length=max_length,
            stride=shape.stride,
            return_token_type_ids=pairs,
            return_attention_mask=shape.padding,
        )
        self._options = parse_options(description, pairs, keywords)
        layout = self._options.fit.layout._replace(dtype=np.int32)
        self._layout = layout = _ended(layout, description) if shape.eos else layout
        self._fit = self._options.fit._replace(layout=layout, overflow=shape.windows)
        if (room := max(layout.keep, 0) >> (pairs and shape.windows)) <= shape.stride:
            raise ValueError(
                f"--max-length {max_length} leaves room for {room} tokens of {'each ' * pairs}text"
                + f", which must be more than the stride of {shape.stride}" * bool(shape.stride)
            )
        self.shape = shape._replace(max_length=max_length)
        self._keeps_rows = max_length is None and not pairs
        self.frame = layout.frame if self._keeps_rows else NO_FRAME
        """The special tokens for the backend to add. Otherwise packing adds them."""
        self.needs_spans = shape.window_text or shape.whole_words
        self.columns = (
            *(IDS, *[TYPES] * pairs, *[MASK] * shape.padding),
            *(*[WINDOW] * shape.windows, *[START, END, WINDOW_TEXT] * shape.window_text),
        )

    def settings(self) -> dict[str, Any]:
        """Everything that decides the output besides the vocabulary, for the record."""
        layout = self._layout
        settings: dict[str, Any] = self.shape.recorded()
        settings["special_ids"] = [*layout.frame.before, *layout.frame.after]
        if len(layout.frame.before) != len(layout.frame.after):  # one token may open or close a row
            settings["special_ids_before"] = len(layout.frame.before)
        if self.pairs:
            settings["special_ids_between"] = list(layout.between)
            settings["second_type"] = [layout.second_type_id, layout.opening]
        if self.shape.max_length is not None:
            settings["truncation_side"] = "left" if layout.keep_end else "right"
        if self.shape.padding:
            settings |= {"padding_side": "left" if layout.pad_left else "right"}
            settings |= {"pad_id": layout.pad_id}
        if self.shape.window_text:
            template = self._options.template
            settings["trim_offsets"] = [template.trim_offsets, template.keeps_first_space]
        return settings

    def batches(self, backend: Engine, rows: Rows, ragged: Ragged, cells: int) -> Iterator[Batch]:
        """One or more. Padding and windows multiply the ids, so each holds about `cells`."""
        if self._keeps_rows or not len(ragged):
            types = PER_TOKEN | PER_ROW
            none = {name: np.empty(0, types.get(name, object)) for name in self.columns[1:]}
            yield Batch(Ragged(ragged.ids, ragged.offsets), none, rows.kept)
            return
        windows = self._windows(rows, ragged)
        bounds = bounds_of(np.maximum(row_lengths(windows, self._layout), self._layout.width or 0))
        numbers = None if windows.samples is None else window_numbers(windows.samples)
        text = self.shape.window_text and WindowText(backend, rows.text, ragged, self._options)
        starts = np.searchsorted(bounds, np.arange(0, bounds[-1], cells))
        for first, end in pairwise(np.unique([0, *starts, len(bounds) - 1]).tolist()):
            some = Windows._make(each if each is None else each[first:end] for each in windows)
            some = some._replace(bounds=bounds[first : end + 1] - bounds[first])
            arrays = pack_on_host(ragged, self._layout, some).arrays()
            ids = Ragged(arrays.pop(IDS), some.bounds)
            columns = {name: array.astype(PER_TOKEN[name]) for name, array in arrays.items()}
            if numbers is not None:
                columns[WINDOW] = numbers[first:end].astype(PER_ROW[WINDOW])
            samples = np.arange(first, end) if some.samples is None else some.samples
            kept = None if rows.kept is None else rows.kept.take(samples)
            yield Batch(
                ids, columns | (text.columns(some, self.shape.whole_words) if text else {}), kept
            )

    def _windows(self, rows: Rows, ragged: Ragged) -> Windows:
        if self.shape.whole_words:
            return whole_word_windows(rows.text, ragged, self._fit)
        return lay_out(ragged.offsets, self._fit, pairs=self.pairs)[1]


def _ended(layout: Layout, description: Description) -> Layout:
    """With the end-of-text token after each row, unless the model's own frame puts it there."""
    if (eos := description.id_in_role("eos_token")) is None:
        raise ValueError(
            f"--eos needs an end-of-text token, and {description.name_or_path} has no eos_token"
        )
    if layout.frame.after[-1:] == (eos,):
        return layout
    frame = layout.frame._replace(after=(*layout.frame.after, eos))
    return layout._replace(frame=frame, keep=layout.keep - 1)
