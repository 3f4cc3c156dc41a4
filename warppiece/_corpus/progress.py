"""Adding up a job's reports, and showing them while it runs."""

import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .reading.model import Source, fold
from .summary import Summary


class Progress:
    def __init__(self, sources: list[Source], visible: bool) -> None:
        sizes = [source.size for source in sources]
        file_bytes = None if None in sizes else sum(filter(None, sizes))
        self.total = Summary()
        self._started = time.perf_counter()
        shape = "[{bar:20}] {percentage:3.0f}% {desc}" if file_bytes else "{desc}"
        self._bar = _new_bar(file_bytes, shape) if visible else None
        self._lock = threading.Lock()

    def add(self, report: Summary) -> None:
        with self._lock:
            notes = report.notes | _other_columns(self.total.columns, report.columns)
            for note in sorted(notes - self.total.notes):
                if self._bar is not None:
                    self._bar.clear()
                warnings.warn(note, stacklevel=2)
            self.total += report
            self.total.notes |= notes
            self.total.seconds = time.perf_counter() - self._started
            if self._bar is not None:
                speed = self.total.text_bytes / 1e6 / self.total.seconds
                self._bar.desc = f"{self.total.rows:,} rows, {speed:,.0f} MB/s"
                self._bar.update(report.file_bytes)

    @contextmanager
    def off_the_clock(self) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self._started += time.perf_counter() - began

    def skip(self, file_bytes: int) -> None:
        """Count a part that is there already."""
        if self._bar is not None:
            self._bar.update(file_bytes)
        self.total.parts_kept += 1

    def close(self) -> None:
        self.total.seconds = time.perf_counter() - self._started
        if self._bar is not None:
            self._bar.refresh()
            self._bar.close()


def _new_bar(total: int | None, shape: str) -> Any:
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[misc]
        monitor_interval = 0  # no thread that outlives the job

    # Its own lock is multiprocessing's, and making that fixes how the program starts processes.
    Bar.set_lock(threading.RLock())
    return Bar(total=total, bar_format=shape, ascii=".#", leave=False, miniters=1)


def _other_columns(known: dict[str, str], found: dict[str, str]) -> set[str]:
    """A warning, if a file has its text in a column that no earlier one had it in."""
    if not known or set(map(fold, found)) <= set(map(fold, known)):
        return set()
    listed = ", ".join(f"{name!r} in {file}" for name, file in sorted((found | known).items()))
    return {f"the files differ in the column that is taken as the text ({listed}): see --column"}
