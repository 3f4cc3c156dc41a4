"""One call, from its text to cuDF's windows and their metadata."""

from typing import NamedTuple

from warppiece.implementations.arrays import Array, array_module
from warppiece.implementations.interface import Backend
from warppiece.implementations.packing.layout import METADATA, Allocate, Layout, Packed, Windows
from warppiece.implementations.packing.windows import count_windows, list_windows
from warppiece.implementations.text import Text


class WindowJob(NamedTuple):
    text: Text
    layout: Layout
    step: int | None
    """From the start of one window to the next. None truncates."""

    def run(
        self, backend: Backend, rectangular: bool = True, allocate: Allocate | None = None
    ) -> Packed:
        """The result is always rectangular."""
        text, layout, step = self
        if step is None:
            return backend._encode_padded(text, layout, allocate)
        ragged = backend.encode(text)
        xp, offsets, length = array_module(ragged.offsets), ragged.offsets, layout.keep
        ends = offsets[1:]
        if len(ragged.ids) <= length or int((tokens := ends - offsets[:-1]).max()) <= length:
            return backend._pack(ragged, layout, allocate=allocate)
        if step == 0:
            raise _endless_windows(tokens)

        rows, numbers = list_windows(count_windows(tokens, length, step))
        begins = offsets[rows] + numbers * step
        remaining = ends[rows] - begins
        windows = Windows(begins, xp.minimum(remaining, length))
        packed = backend._pack(ragged, layout, windows, allocate=allocate)

        # Packing took each window for a row of its own. `asarray` views a buffer of torch's too.
        metadata = packed.moved_to(xp.asarray(packed.buffer)).arrays()[METADATA]
        metadata[:, 0] = rows
        if margin := (length - step) // 2:  # the half of an overlap that is left to the neighbour
            metadata[:, 1] = (numbers > 0) * margin
            metadata[:, 2] = metadata[:, 2] - (remaining > length) * margin
        return packed


def _endless_windows(tokens: Array) -> ValueError:
    row = int(tokens.argmax())
    return ValueError(
        f"row {row} has {int(tokens[row]):,} tokens and needs a second window, but stride, the "
        "step from one window to the next, is 0; for no overlap pass stride=max_length"
    )
