"""What a campaign ran of one model on one target."""

import hashlib
import marshal
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from ..targets import Target
from .case import AnyCase, Case, Fault
from .checker import Outcome


def digest(case: AnyCase) -> bytes:
    """Of the rows alone: the same ones with another vocabulary or call are not a new batch."""
    content = (case.batch.rows, case.batch.count) if isinstance(case, Case) else case.files
    return hashlib.blake2b(marshal.dumps(content, 2), digest_size=12).digest()


@dataclass
class Tally:
    target: Target
    model: str
    """The parsers have none."""
    most_rows: int
    wanted: set[str] = field(default_factory=set)
    edges_out_of_reach: list[str] = field(default_factory=list)
    cases: int = 0
    rows: int = 0
    size: int = 0
    too_large: int = 0
    digests: set[bytes] = field(default_factory=set)
    vocabulary_seeds: set[int] = field(default_factory=set)
    classes: Counter[str] = field(default_factory=Counter)
    failures: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)
    """The cases that the backend declined, by its reason. They count as nothing else."""
    counted_rows: int = 0
    slow_rows: int = 0
    """How many of `counted_rows` the kernel left to the `cpu` backend."""

    def add(self, case: AnyCase, outcome: Outcome) -> None:
        if outcome.skipped:
            self.skipped[outcome.skipped] += 1
            return
        self.counted_rows += outcome.rows
        self.slow_rows += outcome.slow_rows
        self.cases += 1
        self.digests.add(digest(case))
        self.classes.update(outcome.classes & self.wanted)
        if isinstance(case, Case):
            self.rows += case.batch.count
            self.size += case.batch.size
            self.vocabulary_seeds.add(case.vocabulary.hash_seed)
        else:
            self.size += sum(map(len, case.files.values()))
        if outcome.failure:
            self.failures[outcome.failure.fault] += 1

    @property
    def missed(self) -> list[str]:
        return sorted(self.wanted - self.classes.keys())

    def to_json(self) -> dict[str, Any]:
        return {
            "backend": self.target.name,
            "model": self.model,
            "mode": self.target.mode,
            "reason": self.target.reason,
            "cases": self.cases,
            "distinct_cases": len(self.digests),
            "vocabulary_seeds": len(self.vocabulary_seeds),
            "rows": self.rows,
            "bytes": self.size,
            "most_rows": self.most_rows,
            "cases_over_most_rows": self.too_large,
            "cases_skipped": dict(self.skipped),
            "counted_rows": self.counted_rows,
            "slow_rows": self.slow_rows,
            "failures": dict(self.failures),
            "classes_hit": dict(sorted(self.classes.items())),
            "classes_missed": self.missed,
            "edges_out_of_reach": self.edges_out_of_reach,
        }

    def __str__(self) -> str:
        title = f"{self.target}, {self.model}" if self.model else str(self.target)
        skips = [f"  {count:,} cases skipped: {why}" for why, count in self.skipped.items()]
        if self.failures[Fault.COMPILE]:
            return f"{title}\n  it does not compile"
        if not self.cases:
            return "\n".join([title, "  no case ran", *skips])
        seeds = f"{len(self.vocabulary_seeds):,} vocabulary seeds, " * bool(self.vocabulary_seeds)
        lines = [
            title,
            f"  {self.cases:,} cases ({len(self.digests):,} distinct), {seeds}{self.size:,} bytes, "
            f"{len(self.classes)} of {len(self.wanted)} classes, {self.failures.total()} failed",
            *skips,
        ]
        if self.slow_rows:
            share = f"{self.slow_rows:,} of {self.counted_rows:,} unpadded rows"
            lines.append(f"  {share} were left to the cpu backend, and so did not test the kernel")
        if missed := self.missed:
            lines.append(f"  not reached: {'; '.join(missed[:5])}{'; ...' * (len(missed) > 5)}")
        if self.edges_out_of_reach:
            lines.append(f"  edges out of reach: {', '.join(self.edges_out_of_reach)}")
        return "\n".join(lines)
