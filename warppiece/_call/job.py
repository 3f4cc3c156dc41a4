"""One call, from its text to packed arrays."""

from typing import NamedTuple

from warppiece._call.batch import Batch, in_second_text
from warppiece._call.options import DO_NOT_PAD, LONGEST, Options
from warppiece._call.origins import find_origins
from warppiece._call.truncation import all_windows, first_windows, truncate
from warppiece.implementations.arrays import array_module, is_on_device
from warppiece.implementations.interface import Backend
from warppiece.implementations.packing.layout import (
    OFFSETS,
    Allocate,
    Layout,
    Packed,
    Windows,
    row_lengths,
)
from warppiece.implementations.packing.room import require_room
from warppiece.implementations.packing.windows import bounds_of
from warppiece.implementations.ragged import Ragged
from warppiece.implementations.text import InvalidUtf8Error, Text, as_invalid_utf8


class Job(NamedTuple):
    """Nothing in it changes, so it can be run again for the offsets."""

    batch: Batch
    options: Options

    @property
    def text(self) -> Text:
        return self.batch.text

    @property
    def layout(self) -> Layout:
        return self.options.layout

    def run(self, backend: Backend, rectangular: bool, allocate: Allocate | None = None) -> Packed:
        """Unless `rectangular`, rows may differ in width."""
        batch, options = self
        if (
            options.is_plain
            and batch.word_bounds is None
            and (options.padding != DO_NOT_PAD or batch.samples == 1)
        ):
            return backend._encode_padded(batch.text, options.layout, allocate)

        with_origins = OFFSETS in options.layout.outputs
        try:
            ragged = backend.encode(batch.text, spans=with_origins)
        except ValueError as refusal:
            error = as_invalid_utf8(refusal, batch.text)
            if (row := error.row - batch.samples) < 0:
                raise
            raise in_second_text(InvalidUtf8Error(row, error.byte, error.reason)) from None
        origins = None
        if with_origins:
            origins = find_origins(backend.tables, batch, ragged, options.trim_offsets)
        layout, windows = self._lay_out(ragged, rectangular)
        return backend._pack(ragged, layout, windows, origins, allocate)

    def _lay_out(self, ragged: Ragged, rectangular: bool) -> tuple[Layout, Windows]:
        batch, options = self
        xp, layout, offsets = array_module(ragged.offsets), options.layout, ragged.offsets
        if batch.word_bounds is not None:
            offsets = offsets[xp.asarray(batch.word_bounds)]
        sides = truncate(offsets, batch.pairs, options)
        windows = first_windows(sides, options)
        if batch.samples == 0:
            return layout, windows._replace(samples=windows.counts)

        least = layout.width or 0
        if options.padding == LONGEST:
            least = int(row_lengths(windows, layout).max())
            least += -least % layout.multiple
        if options.overflow:
            windows = all_windows(sides, options)
        elif options.padding == LONGEST or (least and _row_limit(layout, batch.pairs) <= least):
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


def _row_limit(layout: Layout, pairs: bool) -> int:
    """The most tokens in a truncated row."""
    return layout.keep + (2 if layout.frame else 0) + pairs * len(layout.between)
