"""What a job did."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, fields

STAGES = ("read", "parse", "to device", "encode", "to host", "pack", "format", "wait", "write")


@dataclass
class Summary:
    """The counts are of this run, so they leave out the parts that an earlier one wrote."""

    rows: int = 0
    """Of the input."""
    null_rows: int = 0
    """Those with a text that is null, missing or an empty CSV cell, and was encoded as empty."""
    output_rows: int = 0
    tokens: int = 0
    """Written, with special tokens and without padding."""
    unknown_tokens: int = 0
    text_bytes: int = 0
    file_bytes: int = 0
    parts_written: int = 0
    parts_kept: int = 0
    seconds: float = 0.0
    """Without the time that this process took to compile and start its backend."""
    stage_seconds: dict[str, float] = field(default_factory=lambda: dict.fromkeys(STAGES, 0.0))
    """Summed over all threads."""
    backends: set[str] = field(default_factory=set)
    notes: set[str] = field(default_factory=set)
    """The warnings that were given about the input's content."""
    columns: dict[str, str] = field(default_factory=dict)
    """Each column that text was taken from, with a file that has it there."""
    slow_rows: int = 0
    """As in `Ragged`."""
    packed_rows: int = 0
    """With `pack`, the same as `output_rows`."""

    def __setstate__(self, state: dict[str, object]) -> None:
        """An older pickle has fewer fields."""
        vars(self).update(vars(Summary()) | state)

    def __iadd__(self, other: "Summary") -> "Summary":
        for name in (entry.name for entry in fields(self)):
            mine, theirs = getattr(self, name), getattr(other, name)
            if name == "stage_seconds":
                mine.update({stage: mine[stage] + theirs[stage] for stage in STAGES})
            elif name == "columns":
                mine.update(theirs | mine)
            else:
                setattr(self, name, mine | theirs if isinstance(mine, set) else mine + theirs)
        return self

    def __str__(self) -> str:
        facts = [_count(self.rows, "row") + (f" ({self.null_rows:,} null)" * bool(self.null_rows))]
        if self.packed_rows:
            facts.append(_count(self.packed_rows, "packed row"))
        elif self.output_rows > self.rows:
            facts.append(_count(self.output_rows, "window"))
        facts.append(_count(self.tokens, "token"))
        if self.backends:
            facts.append(f"backend {' and '.join(sorted(self.backends))}")
        if self.slow_rows:
            facts.append(f"{_count(self.slow_rows, 'slow row')} redone on the CPU")
        facts.append(f"{self.unknown_tokens / max(self.tokens, 1):.2%} unknown")
        if self.columns:
            facts.append(f"column {' and '.join(map(repr, sorted(self.columns)))}")
        if self.parts_written or self.parts_kept:
            facts.append(f"{_count(self.parts_written, 'part')} written, {self.parts_kept:,} kept")
        size = self.text_bytes / 1e6
        speed = size / self.seconds if self.seconds else 0
        return ", ".join([*facts, f"{size:,.1f} MB in {self.seconds:.2f} s ({speed:,.1f} MB/s)"])


Report = Callable[[Summary], None]


class Stopwatch:
    """Divides one thread's time among the stages."""

    def __init__(self, summary: Summary) -> None:
        self._summary, self._last = summary, time.perf_counter()

    def lap(self, stage: str) -> None:
        before, self._last = self._last, time.perf_counter()
        self._summary.stage_seconds[stage] += self._last - before


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
