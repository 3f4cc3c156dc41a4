"""Rows joined, and cut into rows of one length."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

from warppiece.implementations.ragged import Ragged

from ..batch import Batch
from ..summary import Report, Summary
from .sink import Sink, nothing_left


@contextmanager
def packing(sink: Sink, length: int | None, report: Report) -> Iterator[Sink]:
    """What is left at the end is a last, short row. With no `length`, this is `sink` itself."""
    if length is None:
        yield sink
        return
    packer = _PackingSink(sink, length)
    yield packer
    packer.pass_on(packer.waiting)()
    report(Summary(packed_rows=packer.rows))


class _PackingSink(Sink):
    def __init__(self, sink: Sink, length: int) -> None:
        self._sink, self._length = sink, length
        self._runs: list[NDArray[np.int32]] = []
        self.waiting = self.rows = 0

    def prepare(self, batch: Batch) -> NDArray[np.int32]:
        return np.asarray(batch.ids.ids)

    def append(self, prepared: NDArray[np.int32]) -> Callable[[], None]:
        self.waiting += len(prepared)
        # What has to wait is copied, since it may be a view of pinned memory or of a map.
        self._runs.append(prepared.copy() if self.waiting < self._length else prepared)
        return self.pass_on(self.waiting - self.waiting % self._length)

    def pass_on(self, tokens: int) -> Callable[[], None]:
        if not tokens:
            return nothing_left
        ids = np.concatenate(self._runs)
        offsets = np.append(np.arange(0, tokens, self._length), tokens)
        self._runs, self.waiting = [ids[tokens:].copy()], len(ids) - tokens
        self.rows += len(offsets) - 1
        return self._sink.append(self._sink.prepare(Batch(Ragged(ids[:tokens], offsets), {})))
