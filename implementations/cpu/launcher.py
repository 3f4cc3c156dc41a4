"""Calling a model's kernel on one chunk: its working memory and its results."""

from collections import deque
from collections.abc import Callable
from functools import cache, lru_cache
from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from ..host.loading import LOADING
from ..host.utf8 import INVALID
from ..models.cuts import build_cuts
from ..models.tables import Tables
from ..packing.layout import NO_LIMIT
from ..ragged import Frame
from ..sources import source_files
from ..text import Text, check_offsets, decode_row
from .common.chunk import Chunk
from .common.output import EXPLANATION, IDS, NEEDS_SCRATCH, Output

_USUAL_WORD_SIZE = 1024
_LEAST_GROWTH = 2
_USUAL_CALLERS = 16
"""Workspaces are kept for this many threads beyond the pool's."""
_SPARE_TOKENS = 1024
"""A chunk runs on to the next cut, which is seldom further than this."""
_NO_CUTS = build_cuts([])
_NO_SPANS = np.empty(0, np.int64), np.empty(0, np.bool_)

Tokens = tuple[NDArray[Any], ...]
"""Ids, and then spans and word starts if they were asked for."""


class Encoded(NamedTuple):
    """What a chunk gave."""

    tokens: Tokens
    first_row: int
    end_row: int
    """The rows from `first_row` up to this one end in the chunk."""


class Launcher:
    """A kernel with one vocabulary, for any number of threads at once."""

    def __init__(self, tables: Tables, largest_chunk: int, threads: int) -> None:
        self._model, self.kernel = _load(tables.vocabulary.model)
        self.edges: dict[str, int] = self._model.EDGES
        with LOADING:  # Python 3.11 holds one lock for all instances of a cached property
            self.lookup, self.cuts = self._model.flatten(tables), tables.cuts
        self._room = largest_chunk + _SPARE_TOKENS
        self.idle: deque[tuple[Any, Output]] = deque(maxlen=threads + _USUAL_CALLERS)

    def encode(
        self,
        text: Text,
        first_unit: int,
        end_unit: int,
        frame: Frame,
        detail: int,
        token_offsets: NDArray[np.int64],
        keep: int = NO_LIMIT,
    ) -> Encoded:
        try:
            workspace = self.idle.pop()
        except IndexError:
            workspace = self.new_workspace()
        (scratch, output), word_size = workspace, _USUAL_WORD_SIZE
        if detail != IDS:
            output = _new_output(end_unit - first_unit + _SPARE_TOKENS, detail)
        # A cut changes no token, but may part one from the whitespace that it takes.
        cuts = _NO_CUTS if detail == EXPLANATION else self.cuts
        where = text.data, text.offsets, cuts, first_unit, end_unit
        chunk = Chunk(*where, _ids_of(frame), len(frame.before), token_offsets, keep)
        try:
            while True:
                count, first_row, end_row = self.kernel(self.lookup, scratch, chunk, output)
                if count == INVALID:
                    _raise_for_row(text, end_row)
                elif count < NEEDS_SCRATCH:
                    word_size = max(NEEDS_SCRATCH - count, word_size * _LEAST_GROWTH)
                    scratch = self._model.new_scratch(self.lookup, word_size, detail != IDS)
                elif count > len(output.ids):  # as when the chunk ran far on to find a cut
                    output = _new_output(count, detail)
                else:
                    return Encoded(_copy_tokens(output, count, detail != IDS), first_row, end_row)
        finally:
            self.idle.append(workspace)

    def new_workspace(self) -> tuple[Any, Output]:
        """For a thread that finds none `idle`."""
        scratch = self._model.new_scratch(self.lookup, _USUAL_WORD_SIZE, True)
        return scratch, _new_output(self._room, IDS)


def new_tokens(count: int, spans: bool) -> Tokens:
    ids = np.empty(count, np.int32)
    return (ids, np.empty((count, 2), np.int64), np.empty(count, np.bool_)) if spans else (ids,)


@cache
def _load(model: str) -> tuple[ModuleType, Callable[..., tuple[int, int, int]]]:
    with LOADING:
        from ..host.compiler import machine_code  # imports Numba

        launch = import_module(f".{model}.launch", __package__)
        sources = source_files(model, "cpu")
        return launch, machine_code(launch.KERNEL, "the cpu backend", sources, nogil=True)


@lru_cache(maxsize=256)
def _ids_of(frame: Frame) -> NDArray[np.int32]:
    return np.array(frame.before + frame.after, np.int32)


def _raise_for_row(text: Text, row: int) -> NoReturn:
    check_offsets(text)
    decode_row(text, row)
    raise RuntimeError(f"row {row} changed while it was being encoded")


def _new_output(count: int, detail: int) -> Output:
    ids, *rest = new_tokens(count, detail != IDS)
    ranges, word_starts = rest or _NO_SPANS
    return Output(ids, ranges.ravel(), word_starts, int(detail == EXPLANATION))


def _copy_tokens(output: Any, count: int, spans: bool) -> Tokens:
    ids = output.ids[:count].copy()
    if not spans:
        return (ids,)
    return ids, output.spans.reshape(-1, 2)[:count].copy(), output.word_starts[:count].copy()
