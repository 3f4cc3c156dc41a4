"""cuDF's windows and their metadata."""

from warppiece._rows.windows import LONGEST_FIRST, MAX_LENGTH, Fit, lay_out, window_numbers
from warppiece.implementations.arrays import Array, array_module
from warppiece.implementations.engine import Engine
from warppiece.implementations.packing.layout import METADATA, Layout, Packed
from warppiece.implementations.text import Text


def encode_and_pack(backend: Engine, text: Text, layout: Layout, step: int | None) -> Packed:
    """`step` is from the start of one window to the next. None truncates."""
    if step is None:
        return backend.encode_padded(text, layout)
    ragged = backend.encode(text)
    xp, offsets, length = array_module(ragged.offsets), ragged.offsets, layout.keep
    if len(ragged.ids) <= length or int((tokens := offsets[1:] - offsets[:-1]).max()) <= length:
        return backend.pack(ragged, layout)
    if step == 0:
        raise _endless_windows(tokens)

    fit = Fit(layout, MAX_LENGTH, LONGEST_FIRST, stride=length - step, overflow=True)
    layout, windows = lay_out(offsets, fit, rectangular=True)
    packed = backend.pack(ragged, layout, windows)

    # Packing took each window for a row of its own. `asarray` views a buffer of torch's too.
    metadata = packed.moved_to(xp.asarray(packed.buffer)).arrays()[METADATA]
    rows: Array = windows.samples
    metadata[:, 0] = rows
    if margin := fit.stride // 2:  # the half of an overlap that is left to the neighbour
        goes_on = offsets[rows + 1] - windows.begins > length
        metadata[:, 1] = (window_numbers(rows) > 0) * margin
        metadata[:, 2] = metadata[:, 2] - goes_on * margin
    return packed


def _endless_windows(tokens: Array) -> ValueError:
    row = int(tokens.argmax())
    return ValueError(
        f"row {row} has {int(tokens[row]):,} tokens and needs a second window, but stride, the "
        "step from one window to the next, is 0; for no overlap pass stride=max_length"
    )
