"""The steps of a call between reading its text and converting its result."""

from warppiece._rows.windows import DO_NOT_PAD, lay_out
from warppiece.implementations.engine import Engine
from warppiece.implementations.packing.layout import OFFSETS, Packed
from warppiece.implementations.text import InvalidUtf8Error

from .batch import Batch, in_second_text
from .options import Options
from .origins import find_origins, with_own_tokens


def encode_and_pack(backend: Engine, batch: Batch, options: Options, rectangular: bool) -> Packed:
    """Unless `rectangular`, rows may differ in width."""
    fit = options.fit
    has_one_width = fit.padding != DO_NOT_PAD or batch.samples == 1
    if options.is_plain and has_one_width and batch.word_bounds is None:
        return backend.encode_padded(batch.text, fit.layout)  # the same steps, fused

    with_origins = OFFSETS in fit.layout.outputs
    try:
        ragged = backend.encode_for_layout(batch.text, with_origins)
    except InvalidUtf8Error as error:
        if (row := error.row - batch.samples) < 0:
            raise
        raise in_second_text(InvalidUtf8Error(row, error.byte, error.reason)) from None

    offsets = ragged.offsets
    if batch.word_bounds is not None:
        offsets = offsets[batch.word_bounds]
    layout, windows = lay_out(offsets, fit, pairs=batch.pairs, rectangular=rectangular)

    origins = None
    if with_origins:
        origins, when_first = find_origins(backend, batch, ragged, options)
        if when_first is not None:
            ragged, windows, origins = with_own_tokens(ragged, windows, origins, when_first)
    return backend.pack(ragged, layout, windows, origins)
