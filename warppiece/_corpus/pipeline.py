"""Streaming blocks through threads: each reads, parses, encodes and formats a block of its own.

Only taking a place in the output is done in turn. A thread holds one block at a time, which bounds
the memory.
"""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from typing import Any, NamedTuple

import numpy as np

from warppiece._formats import format_of
from warppiece._huggingface.tokenizer import Tokenizer
from warppiece.implementations.device.backend import GpuBackend
from warppiece.implementations.device.places import place_of
from warppiece.implementations.host.threads import thread_count
from warppiece.implementations.packing.layout import MASK
from warppiece.implementations.ragged import Ragged
from warppiece.implementations.text import InvalidUtf8Error, Text

from .batch import Batch
from .progress import Progress
from .provenance import Record
from .reading import read_blocks
from .reading.content import not_text
from .reading.model import Block, Piece, Reading, Request, Rows
from .shape import Shape
from .shaping import Shaper
from .summary import Report, Stopwatch, Summary
from .writing.sink import Sink

BLOCK_BYTES = 4 << 20
DEVICE_BLOCK_BYTES = 15 << 20
"""With the rest of its last line it fits 16 MiB: pinned buffers come in powers of two."""
_MOST_THREADS = 8
_MOST_DEVICE_THREADS = 16


class Job(NamedTuple):
    """What is asked for, apart from the tokenizer. It is small, and can be pickled."""

    reading: Reading
    shape: Shape
    record: Record
    schema: Any = None
    """Of the kept columns, if it had to be agreed between pieces."""


class Pipeline:
    def __init__(self, tokenizer: Tokenizer, job: Job) -> None:
        description, self._encoder = tokenizer._state.description, tokenizer._state.encoder
        backend = self._encoder.backend
        self.job, self.shaper = job, Shaper(description, job.shape, job.reading)
        # One more than there are cores, since a thread also waits for its turn and for the disk.
        most = _MOST_DEVICE_THREADS if backend.on_device else _MOST_THREADS
        self.threads = min(thread_count() + 1, most)
        self._place = place_of(backend)
        self._unknown_id = description.vocabulary.unknown_id
        vocabulary = description.vocabulary
        strip_line_ends = not format_of(vocabulary).ignores_line_ends(vocabulary)
        self.block_bytes = DEVICE_BLOCK_BYTES if backend.on_device else BLOCK_BYTES
        self._request = Request(job.reading, self.block_bytes, strip_line_ends, job.schema)

    def warm_up(self) -> None:
        """A GPU's kernels are compiled at their first call, and the host's before this."""
        if isinstance(self._encoder.backend, GpuBackend):
            text = Text(b"a", np.array([0, 1]))
            self._encoder.encode(text, self.shaper.frame, self.shaper.needs_spans)

    def run(
        self,
        pieces: list[Piece],
        sink: Sink,
        report: Report,
        workers: ThreadPoolExecutor,
        share: Callable[[], int],
    ) -> None:
        """Reads on this thread, and keeps its `share` of the workers busy."""
        running: deque[Future[Summary]] = deque()
        turn: Future[bool] = Future()
        turn.set_result(True)
        with closing(read_blocks(pieces, self._request)) as blocks, ExitStack() as stack:
            stack.callback(wait, running)  # they may use the file that the blocks hold open

            def report_first() -> None:
                summary = running[0].result()
                running.popleft()
                report(summary)

            while True:
                summary = Summary()
                watch = Stopwatch(summary)
                try:
                    block = next(blocks, None)
                except Exception:
                    for earlier in running:
                        earlier.result()
                    raise
                if block is None:
                    break
                watch.lap("read")
                next_turn: Future[bool] = Future()
                running.append(workers.submit(self._work, block, sink, turn, next_turn, summary))
                turn = next_turn
                while running and (len(running) > share() or running[0].done()):
                    report_first()
            while running:
                report_first()

    def _work(
        self, block: Block, sink: Sink, turn: Future[bool], after: Future[bool], summary: Summary
    ) -> Summary:
        """`turn` tells whether all earlier blocks have their place, and `after` passes that on."""
        try:
            watch = Stopwatch(summary)
            prepared = self._prepared(block, sink, summary, watch)
            ready = next(prepared)
            if not turn.result():
                return summary
            watch.lap("wait")
            write = sink.append(ready)
            watch.lap("write")
            for ready in prepared:
                write()
                write = sink.append(ready)
                watch.lap("write")
            after.set_result(True)
            write()
            watch.lap("write")
            return summary
        finally:
            if not after.done():
                after.set_result(False)

    def _prepared(
        self, block: Block, sink: Sink, summary: Summary, watch: Stopwatch
    ) -> Iterator[Any]:
        raw = block.read()
        watch.lap("read")
        rows = block.parse(raw)
        watch.lap("parse")
        ragged = self._encode(rows, watch)
        summary.rows, summary.null_rows = len(rows.text) >> self.shaper.pairs, rows.nulls
        summary.text_bytes, summary.file_bytes = len(rows.text.data), block.size
        summary.backends, summary.notes = {ragged.backend}, {*block.notes, *rows.notes}
        summary.slow_rows = ragged.slow_rows
        summary.columns = {} if block.column is None else {block.column: block.file}
        for batch in self.shaper.batches(self._encoder.backend, rows, ragged, self.block_bytes):
            self._count(batch, summary)
            watch.lap("pack")
            ready = sink.prepare(batch)
            watch.lap("format")
            yield ready

    def _encode(self, rows: Rows, watch: Stopwatch) -> Ragged:
        try:
            with self._place.holding(rows.text) as text:
                watch.lap("to device")
                ragged = self._encoder.encode(text, self.shaper.frame, self.shaper.needs_spans)
                watch.lap("encode")
                ragged = self._place.fetch(ragged)
        except InvalidUtf8Error as error:
            is_second, row = divmod(error.row, len(rows.text) >> self.shaper.pairs)
            place = f"byte {error.byte + 1} of the {'second ' * is_second}text"
            problem = not_text("utf-8", f"{error.reason} at {place}")
            raise ValueError(f"{rows.locate(row)}: {problem}") from None
        watch.lap("to host")
        return ragged

    def _count(self, batch: Batch, summary: Summary) -> None:
        ids, mask = batch.ids.ids, batch.columns.get(MASK)
        ids = ids if mask is None else ids[mask.view(np.bool_)]
        summary.output_rows += len(batch.ids)
        summary.tokens += len(ids)
        if self._unknown_id is not None:
            summary.unknown_tokens += int(np.count_nonzero(ids == self._unknown_id))


def ready_pipeline(tokenizer: Tokenizer, job: Job, shown: Progress) -> Pipeline:
    """A first run compiles for many seconds, which say nothing of the job's speed."""
    with shown.off_the_clock():
        pipeline = Pipeline(tokenizer, job)
        pipeline.warm_up()
    return pipeline
