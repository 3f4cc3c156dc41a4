"""Keeps the record of a run on disk, up to date after every benchmark."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ..machine import describe_machine
from ..targets import Mode
from . import device
from .contenders import NANOTOKEN, Contender, backends
from .record import FAILED, SKIPPED, Key, Record, Row

_PATH = re.compile(r"(?<![\w.])(?:/[\w.+-]+){2,}")
_REASON_CHARS = 200


def short_reason(reason: str, most_chars: int = _REASON_CHARS) -> str:
    """Its first line, with no folder of the user's."""
    first_line = reason.strip().partition("\n")[0]
    return _PATH.sub(lambda path: Path(path[0]).name, first_line)[:most_chars]


class Recorder:
    """It updates the record that `folder` has for this kind of machine. None keeps no file."""

    def __init__(self, folder: Path | None, text: str, is_quick: bool = False) -> None:
        machine = describe_machine(each.target for each in backends())
        if is_quick:
            machine["quick"] = True
        if NANOTOKEN.source:
            machine["versions"][NANOTOKEN.name] = NANOTOKEN.source
        if machine["gpu"]:
            machine["gpu"]["cache_bytes"] = device.cache_bytes()
        self.record = Record(machine, text)
        self.path = folder and folder / self.record.file_name
        if self.path and self.path.exists():
            self.record.rows = Record.load(self.path).rows
        self.rows: list[Row] = []
        """Those of this run."""
        self.gpu_is_lost = False

    def new_row(self, key: Key, contender: Contender) -> Row:
        return Row(
            **key._asdict(),
            status=FAILED,
            kind=contender.kind,
            model=contender.model,
            mode=contender.target.mode.value,
            source=contender.source,
            commit=self.record.machine["commit"] or "",
        )

    def is_current(self, row: Row) -> bool:
        """Whether the record has an outcome for it already, from the same source."""
        earlier = self.record.rows.get(row.key)
        return earlier is not None and earlier.status != SKIPPED and earlier.source == row.source

    def begin(self, row: Row) -> None:
        """What the file will say if the process never gets to `end`."""
        unfinished = replace(row, reason="the process ended during this benchmark")
        self._save(replace(self.record, rows=self.record.rows | {row.key: unfinished}))

    def end(self, row: Row, status: str, reason: str = "") -> None:
        row.status, row.reason = status, short_reason(reason)
        if status == FAILED and row.mode == Mode.GPU:
            self.gpu_is_lost = not device.is_usable()
        self.rows.append(row)
        self.record.add(row)

    def close(self, only: Iterable[Key] | None = None) -> None:
        """After a run of everything, `only` drops the rows of benchmarks that are no more."""
        if only is not None:
            self.record.rows = {key: row for key in only if (row := self.record.rows.get(key))}
        self._save(self.record)

    def _save(self, record: Record) -> None:
        if self.path:
            record.save(self.path)
