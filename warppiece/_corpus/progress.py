"""Adding up a job's reports, and showing them while it runs."""

import shutil
import sys
import threading
import time
import warnings

from warppiece._corpus.reading.model import fold
from warppiece._corpus.summary import Summary

_BAR_CELLS = 20
_REDRAW_SECONDS = 0.1


class Progress:
    def __init__(self, file_bytes: int | None, visible: bool) -> None:
        """`file_bytes` is the size of the job, if it is known."""
        self.total = Summary()
        self._file_bytes, self._skipped = file_bytes, 0
        self._visible, self._drawn = visible, 0
        self._started, self._next_draw = time.perf_counter(), 0.0
        self._lock = threading.Lock()

    def add(self, report: Summary) -> None:
        with self._lock:
            notes = report.notes | _other_columns(self.total.columns, report.columns)
            for note in sorted(notes - self.total.notes):
                self._draw("")
                warnings.warn(note, stacklevel=2)
            self.total += report
            self.total.notes |= notes
            self.total.seconds = time.perf_counter() - self._started
            if self._visible and self.total.seconds >= self._next_draw:
                self._next_draw = self.total.seconds + _REDRAW_SECONDS
                self._draw(self._line())

    def skip(self, file_bytes: int) -> None:
        """Count a part that is there already."""
        self._skipped += file_bytes
        self.total.parts_kept += 1

    def close(self) -> None:
        self.total.seconds = time.perf_counter() - self._started
        self._draw("")

    def _line(self) -> str:
        total = self.total
        line = f"{total.rows:,} rows, {total.text_bytes / 1e6 / total.seconds:,.0f} MB/s"
        if not self._file_bytes:
            return line
        share = min((total.file_bytes + self._skipped) / self._file_bytes, 1)
        return f"[{'#' * int(share * _BAR_CELLS):.<{_BAR_CELLS}}] {share:4.0%} {line}"

    def _draw(self, line: str) -> None:
        line = line[: shutil.get_terminal_size().columns - 1]
        if line or self._drawn:
            print(f"\r{line:{self._drawn or 1}}\r", end="", file=sys.stderr, flush=True)
        self._drawn = len(line)


def _other_columns(known: dict[str, str], found: dict[str, str]) -> set[str]:
    """A warning, if a file has its text in a column that no earlier one had it in."""
    if not known or set(map(fold, found)) <= set(map(fold, known)):
        return set()
    listed = ", ".join(f"{name!r} in {file}" for name, file in sorted((found | known).items()))
    return {f"the files differ in the column that is taken as the text ({listed}): see --column"}
