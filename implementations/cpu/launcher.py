"""Calling a model's kernel on one chunk: its working memory and its results."""

from collections import deque
from collections.abc import Callable
from functools import cache, lru_cache
from importlib import import_module
from types import ModuleType
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from ..host.loading import LOADING
from ..host.utf8 import INVALID
from ..models.cuts import build_cuts
from ..models.tables import Tables
from ..ragged import Frame
from ..sources import source_files
from ..text import Text, check_offsets, decode_row
from .common.chunk import Chunk
from .common.output import EXPLANATION, IDS, NEEDS_SCRATCH, Output
from .common.team import Stop, Team

_USUAL_WORD_SIZE = 1024
_LEAST_GROWTH = 2
_USUAL_CALLERS = 16
"""Workspaces are kept for this many threads beyond the pool's."""
_SPARE_TOKENS = 1024
"""A chunk runs on to the next cut, which is seldom further than this."""
_CHUNKS_HELD = 16
"""A thread's output has room for so many chunks of a token a byte, and mostly for far more."""
_NO_CUTS = build_cuts([])
_NO_SPANS = np.empty(0, np.int64), np.empty(0, np.bool_)

_NO_CELLS = np.empty(0, np.int64)
ALONE = Team(1, 0, _NO_CELLS, _NO_CELLS, Output(np.empty(0, np.int32), *_NO_SPANS, 0))

Tokens = tuple[NDArray[Any], ...]
"""Ids, and then spans and word starts if they were asked for."""


class Launcher:
    """A kernel with one vocabulary, for any number of threads at once."""

    def __init__(self, tables: Tables, chunk_bytes: int, threads: int) -> None:
        self.model, self.kernel = _load(tables.vocabulary.model)
        self.edges: dict[str, int] = self.model.EDGES
        with LOADING:  # Python 3.11 holds one lock for all instances of a cached property
            self.lookup, self.cuts = self.model.flatten(tables), tables.cuts
        self._room = _CHUNKS_HELD * chunk_bytes + _SPARE_TOKENS
        self.idle: deque[tuple[Any, Output]] = deque(maxlen=threads + _USUAL_CALLERS)

    def divide(
        self,
        text: Text,
        units: int,
        frame: Frame,
        detail: int,
        token_offsets: NDArray[np.int64],
        keep: int,
    ) -> Chunk:
        # A cut changes no token, but may part one from the whitespace that it takes.
        cuts = _NO_CUTS if detail == EXPLANATION else self.cuts
        where = text.data, text.offsets, cuts, units
        return Chunk(*where, _ids_of(frame), len(frame.before), token_offsets, keep)

    def encode_alone(self, text: Text, chunk: Chunk, detail: int) -> Tokens:
        worker = Worker(self, chunk, detail)
        try:
            while True:
                count, row, _, _ = worker.call(ALONE)
                if count == INVALID:
                    raise_for_row(text, row)
                if not worker.make_room(count):
                    return tuple([array.copy() for array in worker.tokens(0, count)])
        finally:
            worker.retire()

    def new_workspace(self) -> tuple[Any, Output]:
        """For a thread that finds none `idle`."""
        scratch = self.model.new_scratch(self.lookup, _USUAL_WORD_SIZE, True)
        return scratch, _new_output(self._room, IDS)


class Worker:
    """One thread's use of a workspace. What it adds to that lasts only until it retires."""

    def __init__(self, launcher: Launcher, chunk: Chunk, detail: int) -> None:
        try:
            self._workspace = launcher.idle.pop()
        except IndexError:
            self._workspace = launcher.new_workspace()
        self._launcher, self._chunk, self._detail = launcher, chunk, detail
        self._scratch, self._word_size = self._workspace[0], _USUAL_WORD_SIZE
        self._output: Any = self._workspace[1]
        if detail != IDS:
            self._output = _new_output(chunk.units + _SPARE_TOKENS, detail)

    def call(self, team: Team) -> Stop:
        launcher = self._launcher
        return launcher.kernel(launcher.lookup, self._scratch, self._chunk, self._output, team)

    def make_room(self, count: int) -> bool:
        """Whether the kernel's `count` asked for any."""
        if count < NEEDS_SCRATCH:
            self._word_size = max(NEEDS_SCRATCH - count, self._word_size * _LEAST_GROWTH)
            sizes, launcher = (self._word_size, self._detail != IDS), self._launcher
            self._scratch = launcher.model.new_scratch(launcher.lookup, *sizes)
        elif count > len(self._output.ids):  # as when a chunk ran far on to find a cut
            self._output = _new_output(count, self._detail)
        else:
            return False
        return True

    def tokens(self, start: int, end: int) -> Tokens:
        """Views of its output."""
        ids, spans, word_starts, _ = self._output
        if self._detail == IDS:
            return (ids[start:end],)
        return ids[start:end], spans.reshape(-1, 2)[start:end], word_starts[start:end]

    def retire(self) -> None:
        self._launcher.idle.append(self._workspace)


def new_tokens(count: int, spans: bool) -> Tokens:
    ids = np.empty(count, np.int32)
    return (ids, np.empty((count, 2), np.int64), np.empty(count, np.bool_)) if spans else (ids,)


@cache
def _load(model: str) -> tuple[ModuleType, Callable[..., Stop]]:
    with LOADING:
        from ..host.compiler import machine_code  # imports Numba

        launch = import_module(f".{model}.launch", __package__)
        sources = source_files(model, "cpu")
        return launch, machine_code(launch.KERNEL, "the cpu backend", sources, nogil=True)


@lru_cache(maxsize=256)
def _ids_of(frame: Frame) -> NDArray[np.int32]:
    return np.array(frame.before + frame.after, np.int32)


def raise_for_row(text: Text, row: int) -> NoReturn:
    check_offsets(text)
    decode_row(text, row)
    raise RuntimeError(f"row {row} changed while it was being encoded")


def as_output(tokens: Tokens, detail: int) -> Output:
    ids, *rest = tokens
    ranges, word_starts = rest or _NO_SPANS
    return Output(ids, ranges.ravel(), word_starts, int(detail == EXPLANATION))


def _new_output(count: int, detail: int) -> Output:
    return as_output(new_tokens(count, detail != IDS), detail)
