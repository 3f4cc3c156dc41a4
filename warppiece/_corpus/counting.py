"""Counting the tokens of files, with no output."""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from warppiece._files import PathLike
from warppiece._huggingface.tokenizer import Tokenizer

from . import lanes
from .batch import Batch
from .extras import wants_cluster
from .pipeline import Job, Pipeline, ready_pipeline
from .progress import Progress
from .reading import check_options
from .reading.model import Piece, Reading
from .reading.sources import find_sources, warn_of_changes, without_asides
from .shape import Shape
from .summary import Report, Summary
from .writing.sink import Sink, nothing_left

PERCENTILES = (50, 90, 95, 99)


class Count(NamedTuple):
    summary: Summary
    lengths: Counter[int]
    """The rows of each length. A trillion tokens can have only 1.4 million lengths."""

    def facts(self, limit: int | None) -> dict[str, Any]:
        """A percentile is the shortest length that so many of the rows stay within."""
        rows, tokens = self.summary.rows, self.summary.tokens
        lengths = sorted(self.lengths)
        within = np.cumsum([self.lengths[length] for length in lengths], dtype=np.int64)
        shares = {"min": 0, **{f"p{share}": share for share in PERCENTILES}, "max": 100}
        over = sum(self.lengths[n] for n in lengths if limit is not None and n > limit)
        return {
            "rows": rows,
            "tokens": tokens,
            "mean_length": tokens / rows if rows else None,
            "percentiles": {
                name: lengths[np.searchsorted(100 * within, share * rows)] if rows else None
                for name, share in shares.items()
            },
            "limit": limit,
            "rows_over_limit": None if limit is None else over,
            "share_over_limit": None if limit is None else over / max(rows, 1),
            "backends": sorted(self.summary.backends),
        }


def count_files(
    inputs: Iterable[PathLike],
    tok: Tokenizer,
    reading: Reading,
    *,
    format: str | None = None,
    add_special_tokens: bool = True,
    eos: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Count:
    on_cluster = wants_cluster(workers, scheduler)
    sources = without_asides(find_sources(inputs, format, []))
    check_options(sources, reading)
    job = Job(reading, Shape(add_special_tokens, eos=eos), {})
    with closing(Progress(sources, progress)) as shown:
        if on_cluster:
            from . import cluster, parts

            pieces = [[piece] for source in sources for piece in parts.pieces_of(source, reading)]
            counted = cluster.run(_count, pieces, tok, job, shown.add, workers, scheduler)
            lengths = sum(counted, Counter[int]())
        else:
            pipeline = ready_pipeline(tok, job, shown)
            lengths = _count(pipeline, list(map(Piece, sources)), shown.add, pipeline.threads)
        warn_of_changes(sources)
    return Count(shown.total, lengths)


def _count(pipeline: Pipeline, pieces: list[Piece], report: Report, threads: int) -> Counter[int]:
    sink = _CountingSink()
    lanes.run(pipeline, pieces, sink, report, threads, Path(tempfile.gettempdir()))
    return sink.lengths


class _CountingSink(Sink):
    def __init__(self) -> None:
        self.lengths = Counter[int]()

    def prepare(self, batch: Batch) -> dict[int, int]:
        lengths, rows = np.unique(batch.ids.lengths, return_counts=True)
        return dict(zip(lengths.tolist(), rows.tolist(), strict=True))

    def append(self, prepared: dict[int, int]) -> Callable[[], None]:
        self.lengths.update(prepared)
        return nothing_left
