"""What changed between two records, beyond the noise."""

from collections.abc import Iterator
from typing import NamedTuple

from ..targets import Mode
from ..timing.record import OK, SKIPPED, Key, Record, Row
from . import units
from .document import printable

_LEAST_NOISE = 0.05  # two runs differ by more than the rounds within one
_FEW_ROUNDS = 5
_NOISE_OF_FEW_ROUNDS = 0.25


class Change(NamedTuple):
    key: Key
    is_regression: bool
    description: str

    def __str__(self) -> str:
        verdict = "REGRESSION" if self.is_regression else "better"
        return " ".join(printable(f"{verdict}: {self.key}: {self.description}").split())


def comparable(old: Record, new: Record) -> list[tuple[Row, Row]]:
    """The benchmarks that both ran in the same way, on the same input."""
    if old.text != new.text:
        raise ValueError(f"one record is of {old.text} text and the other of {new.text} text")
    pairs = ((row, new.rows[key]) for key, row in old.rows.items() if key in new.rows)
    return [
        (before, after)
        for before, after in pairs
        if SKIPPED not in (before.status, after.status)
        and before.mode == after.mode
        and (before.bytes == after.bytes or before.status != OK or after.status != OK)
    ]


def changes(pairs: list[tuple[Row, Row]]) -> Iterator[Change]:
    for before, after in pairs:
        if before.status == after.status == OK:
            if after.mode == Mode.EMULATED:  # an emulator's time says nothing of a GPU's
                continue
            ratio = after.median / before.median
            if max(ratio, 1 / ratio) > 1 + _noise(before, after):
                times = f"{units.duration(before.median)} to {units.duration(after.median)}"
                yield Change(after.key, ratio > 1, f"{times} ({ratio - 1:+.0%})")
        elif before.status == OK:
            yield Change(after.key, True, f"it fails now: {after.reason}")
        elif after.status == OK:
            yield Change(after.key, False, "it passes now")


def _noise(*rows: Row) -> float:
    least = _NOISE_OF_FEW_ROUNDS if min(row.rounds for row in rows) < _FEW_ROUNDS else _LEAST_NOISE
    return max(least, sum((row.q3 - row.q1) / row.median for row in rows))
