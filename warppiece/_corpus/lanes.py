"""Reading several stretches of the input at once, where one thread cannot keep the others busy.

Only one thread can decompress a file, scan a CSV or decode a row group. So each such stretch gets
a lane: a thread that reads it, and a spool in which its output waits for the stretches before it.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path

from .pipeline import Pipeline
from .reading import stretches
from .reading.model import Piece
from .summary import Report, Stopwatch, Summary
from .writing.sink import Sink
from .writing.spool import Spool

_OPEN_PER_THREAD = 2
"""So that a thread which ends its stretch early need not wait for the ones before it."""


def run(
    pipeline: Pipeline,
    pieces: list[Piece],
    sink: Sink,
    report: Report,
    threads: int,
    spill_to: Path | None,
) -> None:
    """Of several faults, the first in the input is raised. `report` may raise to stop it.

    Without a folder to spill to, there is one lane. No byte of the output depends on the lanes.
    """
    later = stretches(pieces, pipeline.block_bytes)
    first = list(islice(later, 2))
    with ThreadPoolExecutor(threads, "warppiece-files") as workers:
        if spill_to and threads > 1 and len(first) > 1:
            _Lanes(pipeline, workers, sink, report, threads).run(chain(first, later), spill_to)
            return
        for stretch in chain(first, later):
            pipeline.run(stretch, sink, report, workers, lambda: threads)


class _Lanes:
    def __init__(
        self,
        pipeline: Pipeline,
        workers: ThreadPoolExecutor,
        sink: Sink,
        report: Report,
        threads: int,
    ) -> None:
        self._pipeline, self._workers, self._sink = pipeline, workers, sink
        self._report, self._threads = report, threads
        self._open: deque[tuple[Spool, Future[None]]] = deque()
        self._reading: set[int] = set()
        self._writes: deque[Future[None]] = deque()

    def run(self, stretches: Iterator[list[Piece]], spill_to: Path) -> None:
        with ExitStack() as stack:  # which unwinds from the last: tell the lanes, wait, and close
            stack.callback(self._for_each_spool, Spool.close)
            readers = ThreadPoolExecutor(self._threads, "warppiece-lanes")
            stack.callback(readers.shutdown, cancel_futures=True)
            writers = stack.enter_context(ThreadPoolExecutor(self._threads, "warppiece-writes"))
            stack.callback(self._for_each_spool, Spool.end)
            for stretch in stretches:
                spool = Spool(self._sink, spill_to)
                self._open.append((spool, readers.submit(self._read, stretch, spool)))
                if len(self._open) == _OPEN_PER_THREAD * self._threads:
                    self._finish_first(writers)
            while self._open:
                self._finish_first(writers)
            for write in self._writes:
                write.result()

    def _for_each_spool(self, action: Callable[[Spool], None]) -> None:
        for spool, _ in self._open:
            action(spool)

    def _read(self, stretch: list[Piece], spool: Spool) -> None:
        self._reading.add(threading.get_ident())
        try:
            self._pipeline.run(stretch, spool, self._report, self._workers, self._share)
        finally:
            self._reading.remove(threading.get_ident())
            spool.end()

    def _share(self) -> int:
        """The workers for each lane. A long stretch gets more as the others end."""
        return self._threads // len(self._reading)

    def _finish_first(self, writers: ThreadPoolExecutor) -> None:
        spool, reader = self._open[0]
        for prepared in spool.take_all():
            summary = Summary()
            watch = Stopwatch(summary)
            write = self._sink.append(prepared)
            watch.lap("write")
            self._writes.append(writers.submit(self._write, write, summary))
            while self._writes and (len(self._writes) > self._threads or self._writes[0].done()):
                self._writes.popleft().result()
        reader.result()
        self._open.popleft()
        self._writes.append(writers.submit(spool.close))  # freeing its file's pages takes a while

    def _write(self, write: Callable[[], None], summary: Summary) -> None:
        watch = Stopwatch(summary)
        write()
        watch.lap("write")
        self._report(summary)
