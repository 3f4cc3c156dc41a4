"""One record's rows, looked up and turned into cells."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from ..machine import source_key
from ..targets import Mode
from ..timing.contenders import BACKEND, LIMIT, NAIVE, PEER, VARIANT
from ..timing.record import OK, REAL_TEXT, SKIPPED, WRONG, Key, Record, Row
from . import baseline, units
from .document import Block, Cell, Look, Table

CORPORA = ("english", "logs", "multilingual")
NO_FIGURE = Cell("–", look=Look.QUIET)

Show = Callable[[Row], str]

_KINDS = (BACKEND, VARIANT, NAIVE, PEER, LIMIT)
_ID_BYTES = 4
_SHOWN_SLOW_SHARE = 0.01
_UNEVEN = 2


def gigabytes(row: Row) -> str:
    return units.number(row.speed / 1e9)


def megabytes(row: Row) -> str:
    return units.number(row.speed / 1e6)


def duration(row: Row) -> str:
    return units.duration(row.median)


def fastest(rows: Iterable[Row]) -> Row | None:
    return max(rows, key=lambda row: row.speed, default=None)


class Results:
    """`sources` holds the hash that each backend's source has now."""

    def __init__(self, record: Record, sources: Mapping[str, str]) -> None:
        self.record, self._sources = record, sources
        self.name = record.file_name.removeprefix("benchmarks-").removesuffix(".json")
        # An emulator's time says nothing of a GPU's, so no figure can come from one.
        self._ran = {
            key: row
            for key, row in record.rows.items()
            if row.status != SKIPPED and row.mode != Mode.EMULATED
        }

    def rows(self, task: str | None = None) -> list[Row]:
        """Those that ran, whether or not they passed."""
        return [row for row in self._ran.values() if task in (None, row.task)]

    def passed(self, task: str | None = None, **wanted: str) -> list[Row]:
        return [
            row
            for row in self.rows(task)
            if row.status == OK and all(getattr(row, name) == wanted[name] for name in wanted)
        ]

    def find(self, task: str, contender: str, corpus: str = "", case: object = "") -> Row | None:
        return self._ran.get(Key(task, corpus, str(case), contender))

    def figure(self, task: str, contender: str, corpus: str = "", case: object = "") -> Row | None:
        row = self.find(task, contender, corpus, case)
        return row if row and row.status == OK else None

    def contenders(self, task: str, kinds: Sequence[str] = _KINDS) -> list[str]:
        """By kind, with those on a GPU first."""
        rows = [row for row in self.rows(task) if row.kind in kinds]
        rows.sort(key=lambda row: (kinds.index(row.kind), row.mode != Mode.GPU, row.contender))
        return list(dict.fromkeys(row.contender for row in rows))

    def cases(self, task: str) -> list[str]:
        cases = dict.fromkeys(row.case for row in self.rows(task))
        return sorted(cases, key=lambda case: int(case) if case.isdecimal() else 0)

    def has_cuda_tensors(self, task: str) -> bool:
        return any(row.facts.get("cuda_tensors") for row in self.rows(task))

    def is_stale(self, row: Row) -> bool:
        return self._sources.get(source_key(row.contender, row.model), row.source) != row.source

    def stale_mark(self, *rows: Row) -> str:
        is_throttled = any(row.facts.get("throttled") for row in rows)
        return " (stale)" * any(map(self.is_stale, rows)) + " (throttled)" * is_throttled

    def cell(self, row: Row | None, show: Show, *, spread: bool = True) -> Cell:
        if row is None:
            return NO_FIGURE
        if row.status != OK:
            return Cell("failed", "wrong ids" * (row.status == WRONG), Look.BAD)
        notes = [_spread(row)] * (spread and row.rounds > 1)
        notes += ["stale"] * self.is_stale(row) + ["throttled"] * bool(row.facts.get("throttled"))
        if (share := row.facts.get("slow_rows", 0) / max(row.rows, 1)) >= _SHOWN_SLOW_SHARE:
            notes.append(f"with {share:.0%} of rows on the CPU")
        return Cell(show(row), " ".join(notes))

    def table(
        self,
        header: Sequence[str],
        rows: Mapping[str, Iterable[Row | None]],
        show: Show,
        more: Sequence[Sequence[Cell]] = (),
        *,
        spread: bool = True,
    ) -> list[Block]:
        """Rows with no figure are left out, and so is a table of nothing else."""
        body = [
            [Cell(name), *(self.cell(row, show, spread=spread) for row in rows[name])]
            for name in rows
        ]
        body = [cells for cells in body if set(cells[1:]) != {NO_FIGURE}]
        return [Table(header, [*body, *more])] if body else []

    def memory_limit(self, corpus: str) -> float | None:
        """The input speed at which reading the text and writing its ids would match a copy."""
        copy = self.figure("limits", "hardware", case="device_copy")
        rows = self.passed("device_text", corpus=corpus)
        if not (copy and rows and rows[0].bytes):
            return None
        return 2 * copy.speed / (1 + _ID_BYTES * rows[0].tokens / rows[0].bytes)

    def cudf_speed(self, corpus: str) -> float | None:
        """It holds only for the real texts."""
        return baseline.DEVICE_TEXT.get(corpus) if self.record.text == REAL_TEXT else None

    def speedup(self, row: Row, over: Row | None) -> str:
        return units.times(over.median / row.median) if over else NO_FIGURE.text


def _spread(row: Row) -> str:
    """Never ±0%, which no measurement is, nor a ± that is really a few slow rounds."""
    if row.q3 > _UNEVEN * row.median:
        return f"some rounds {row.q3 / row.median:.0f}× slower"
    share = max((row.q3 - row.q1) / 2 / row.median, 0.001)
    return f"±{share:.1%}" if share < 0.0095 else f"±{share:.0%}"
