"""The stretch of its row's text that each window covers."""

from functools import lru_cache
from typing import Any

import numpy as np

from warppiece._huggingface.calling.batch import Batch as Texts
from warppiece._huggingface.calling.options import Options
from warppiece._huggingface.calling.origins import find_origins
from warppiece.implementations.engine import Engine
from warppiece.implementations.packing.layout import Windows
from warppiece.implementations.ragged import Ragged
from warppiece.implementations.text import Text, decode_row

from .batch import END, START, WINDOW_TEXT
from .whole_words import is_mark


class WindowText:
    """It runs from the first token's start to the last one's end, as `offset_mapping` has them."""

    def __init__(self, backend: Engine, text: Text, ragged: Ragged, options: Options) -> None:
        texts = Texts(text, len(text), pairs=False, is_single=False)
        origins, when_first = find_origins(backend, texts, ragged, options)
        self._starts = (origins.offsets if when_first is None else when_first)[:, 0]
        self._ends = origins.offsets[:, 1]
        self._row = lru_cache(maxsize=1)(lambda row: decode_row(text, row))

    def columns(self, windows: Windows, whole_words: bool) -> dict[str, Any]:
        assert windows.samples is not None
        starts, ends = np.zeros((2, len(windows.begins)), np.int64)
        is_filled = windows.counts > 0
        starts[is_filled] = self._starts[windows.begins[is_filled]]
        ends[is_filled] = self._ends[(windows.begins + windows.counts - 1)[is_filled]]
        np.maximum(starts, ends, out=ends)  # trimming may leave a blank token with no range
        texts: list[str] = []
        for row, start, end in zip(
            *(x.tolist() for x in (windows.samples, starts, ends)), strict=True
        ):
            text = self._row(row)
            while whole_words and start < end < len(text) and is_mark(text[end]):
                ends[len(texts)] = end = end + 1  # a stripped accent is in no token
            texts.append(text[start:end])
        return {START: starts, END: ends, WINDOW_TEXT: texts}
