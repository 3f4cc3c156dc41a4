"""A pool of threads that all callers share. A caller works too, so a busy pool cannot block it."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import Generic, TypeVar

Result = TypeVar("Result")

_BACKLOG_PER_THREAD = 4


@cache
def _pool(size: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(size, "warppiece")


# A forked child would inherit a pool without its threads.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def core_count() -> int:
    """The number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_count() -> int:
    """WARPPIECE_THREADS, or else a thread for each core."""
    setting = os.environ.get("WARPPIECE_THREADS", "").strip()
    if not setting:
        return core_count()
    if not setting.isdecimal() or int(setting) < 1:
        raise ValueError(f"WARPPIECE_THREADS must be a whole number above 0, not {setting!r}")
    return int(setting)


def run_together(work: Callable[[], None], threads: int, most: int) -> None:
    """Calls `work` here, and on up to `most - 1` of the pool's threads. A failure raises here.

    A call that has not begun when the caller's ends is not waited for, and must find nothing to do.
    """
    begun: list[threading.Lock] = []
    failures: list[Exception] = []

    def help_out() -> None:
        with (busy := threading.Lock()):
            begun.append(busy)
            try:
                work()
            except Exception as failure:
                failures.append(failure)

    with suppress(RuntimeError):  # no thread can start, as when Python is exiting
        for _ in range(min(threads, most) - 1):
            _pool(threads - 1).submit(help_out)
    work()
    for busy in begun:
        with busy:
            pass
    if failures:
        raise failures[0]


class OrderedTasks(Generic[Result]):
    """Tasks that each make a result, which is then stored after those of all earlier tasks.

    Both making and storing run in parallel. No thread waits for its turn: a result that is early
    is left behind, and is stored by the thread that makes the last one missing before it.
    """

    def __init__(
        self,
        tasks: int,
        make: Callable[[int], Result],
        size_of: Callable[[Result], int],
        store: Callable[[Result, int], None],
    ) -> None:
        """`store` is given a result and the total size of those before it."""
        self._tasks, self._make, self._size_of, self._store = tasks, make, size_of, store
        self._changed = threading.Condition()
        self._started = self._placed = self._running = self._total = 0
        self._early: dict[int, Result] = {}
        self._failures: dict[int, BaseException] = {}

    def run(self, threads: int) -> int:
        """The total size. If tasks fail, the first of them raises here."""
        backlog = threads * _BACKLOG_PER_THREAD
        try:
            with suppress(RuntimeError):  # no thread can start, as when Python is exiting
                for _ in range(min(threads, self._tasks) - 1):
                    _pool(threads - 1).submit(self._work, backlog)
            self._work(backlog)
            with self._changed:
                self._changed.wait_for(lambda: self._running == 0)
        finally:
            with self._changed:  # after an interrupt, the other threads must stop too
                self._started = self._tasks
                self._changed.notify_all()
        if self._failures:
            raise self._failures[min(self._failures)]
        return self._total

    def _work(self, backlog: int) -> None:
        while (task := self._start(backlog)) is not None:
            try:
                for result, place in self._place(task, self._make(task)):
                    self._store(result, place)
            except Exception as failure:
                self._failures[task] = failure
            with self._changed:
                self._running -= 1
                self._changed.notify_all()

    def _start(self, backlog: int) -> int | None:
        """The next task, once few enough results are waiting. None if there is no more to do."""
        with self._changed:
            while self._started < self._tasks and not self._failures:
                if len(self._early) < backlog:
                    self._started += 1
                    self._running += 1
                    return self._started - 1
                self._changed.wait()
        return None

    def _place(self, task: int, result: Result) -> list[tuple[Result, int]]:
        """The results whose places have become known."""
        placed = []
        with self._changed:
            self._early[task] = result
            while self._placed in self._early:
                result = self._early.pop(self._placed)
                placed.append((result, self._total))
                self._total += self._size_of(result)
                self._placed += 1
        return placed
