"""The one way in which anything is timed: check the output, warm up, then take rounds."""

import time
from collections.abc import Callable, Iterable
from typing import Any

from ..clocks import read_clocks, worst_of
from ..targets import Mode
from .record import Row

_BUDGET_SECONDS = 0.05
_SLOW_SECONDS = 0.15
_FEWEST_ROUNDS = 3
_MOST_ROUNDS = 300


class Clock:
    """The wall clock, which can be moved on by a time that was measured elsewhere."""

    def __init__(self) -> None:
        self._ahead = 0.0

    def now(self) -> float:
        return time.perf_counter() + self._ahead

    def advance(self, seconds: float) -> None:
        self._ahead += seconds


CLOCK = Clock()
"""Benchmarks that call `Timer.report` must give pytest-benchmark `CLOCK.now` as its timer."""


class Timer:
    """Times one benchmark through pytest-benchmark's fixture, and fills in its row."""

    def __init__(self, benchmark: Any, row: Row) -> None:
        self.row, self._benchmark = row, benchmark

    def describe(self, size: int, rows: int = 0, tokens: int = 0, repeats: float = 1.0) -> None:
        row = self.row
        row.bytes, row.rows, row.tokens, row.repeats = size, rows, tokens, round(repeats, 1)
        # Times in one of pytest-benchmark's tables are comparable only if the inputs are equal.
        title = " ".join(filter(None, (row.task, row.corpus, row.case)))
        self._benchmark.group = f"{title}, {size:,} bytes" if size else title

    def repeat(self, call: Callable[[Any], Any], given: Any, check: Callable[[Any], None]) -> None:
        """The same call on the same input, for as many rounds as the budget allows."""
        seconds, result = _timed(call, given)
        check(result)
        del result
        if seconds < _SLOW_SECONDS:  # the first call may have spent most of its time on loading
            seconds, _ = _timed(call, given)
        rounds = min(max(int(_BUDGET_SECONDS / seconds), _FEWEST_ROUNDS), _MOST_ROUNDS)
        self._benchmark.pedantic(call, (given,), rounds=rounds, warmup_rounds=rounds // 10)
        self._note_clocks()
        self._finish()

    def each(self, jobs: Iterable[tuple[Callable[[Any], Any], Any]], rounds: int) -> Any:
        """A round for each call and input, which are made off the clock. Gives the last result."""
        queue = iter(jobs)
        result = self._benchmark.pedantic(_apply, setup=lambda: (next(queue), {}), rounds=rounds)
        self._note_clocks()
        self._finish()
        return result

    def report(self, seconds: list[float]) -> None:
        """Times that were taken in another process."""
        self.each(((CLOCK.advance, each) for each in seconds), len(seconds))

    def _note_clocks(self) -> None:
        """Straight after the rounds. Reading them during a round would slow it."""
        if self.row.mode == Mode.GPU:
            self.row.facts |= worst_of([read_clocks()])

    def _finish(self) -> None:
        if self._benchmark.disabled:
            return
        row, stats = self.row, self._benchmark.stats.stats
        row.rounds = stats.rounds
        times = (stats.q1, stats.median, stats.q3)
        row.q1, row.median, row.q3 = sorted(float(f"{seconds:.4g}") for seconds in times)
        self._benchmark.extra_info.update(bytes=row.bytes, rows=row.rows, mode=row.mode)


def _apply(call: Callable[[Any], Any], given: Any) -> Any:
    return call(given)


def _timed(call: Callable[[Any], Any], given: Any) -> tuple[float, Any]:
    began = time.perf_counter()
    result = call(given)
    return time.perf_counter() - began, result
