"""From a failure to a finding: shrunk, saved, and shown with the command that replays it."""

import math
import shlex
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, fields, replace
from enum import StrEnum
from pathlib import Path
from textwrap import indent

from ..targets import Target
from .case import AnyCase, Batch, Call, Case, Failure, Fault
from .compare import show
from .shrink import StopShrinkingError, shrink
from .worker import Worker, WorkerError

NOT_REPRODUCED = "it did not recur alone: a race, or state left by earlier calls"

_ORDERS_TRIED = 6
_HANG_SECONDS = 2.0
_SHOWN = 6


@dataclass(frozen=True)
class Finding:
    target: Target
    case: AnyCase
    failure: Failure
    seconds: float
    """Into the campaign, when it first failed."""
    cases: int
    """How many the target had run by then."""
    note: str = ""
    path: Path = Path()
    options: tuple[str, ...] = ()
    """What a replay needs besides the file and the backend."""

    @property
    def command(self) -> str:
        replay = ["--replay", str(self.path), "--backend", self.target.spec, *self.options]
        return shlex.join(["python", "-m", "warppiece", "fuzz", *replay])

    def about(self) -> dict[str, str]:
        how = {"backend": self.target.name, "mode": self.target.mode, "note": self.note}
        if isinstance(self.case, Case):
            how["model"] = self.case.vocabulary.model
        return how | asdict(self.failure)

    def __str__(self) -> str:
        note = [f"({self.note})"] if self.note else []
        body = [*describe(self.case), self.failure.detail, *note, f"replay: {self.command}"]
        heading = f"FINDING: {self.failure.fault} in {self.target.name} ({self.target.mode})"
        if isinstance(self.case, Case):
            heading += f", {self.case.vocabulary.model}"
        return heading + "\n" + indent("\n".join(body), "  ")


def shrunk(finding: Finding, worker: Worker, seconds: float) -> Finding:
    """Every try is on a new backend, so that what is left fails by itself."""
    if finding.failure.fault is not Fault.HANG:
        return _shrunk(finding, worker, seconds)
    # One wait for the real limit would use up the time, so only the result is held to that.
    best = _shrunk(finding, worker, seconds, _HANG_SECONDS)
    if best.case != finding.case:
        with suppress(WorkerError):
            if failure := worker.check(best.case, finding.target, fresh=True).failure:
                return replace(best, failure=failure)
        return replace(finding, note="not shrunk: smaller cases were only slow")
    return replace(finding, note=best.note)


def _shrunk(finding: Finding, worker: Worker, seconds: float, timeout: float = math.inf) -> Finding:
    deadline = time.monotonic() + seconds
    best = finding
    recurred = False

    def fails(case: AnyCase) -> bool:
        nonlocal best
        try:
            if time.monotonic() > deadline:
                raise WorkerError("out of time")
            failure = worker.check(case, finding.target, fresh=True, timeout=timeout).failure
        except WorkerError as error:
            best = replace(best, note=f"not fully shrunk: {error}")
            raise StopShrinkingError from error
        if failure and failure.fault is Fault.COMPILE:  # of another variant of the kernel
            return False
        # A wrong answer is the most telling fault, and the cheapest to try again.
        if failure is None or (
            recurred and failure.fault not in (best.failure.fault, Fault.MISMATCH)
        ):
            return False
        best = replace(best, case=case, failure=failure)
        return True

    try:
        recurred = any(map(fails, _with_other_junk(finding.case)))
    except StopShrinkingError:
        return best
    if not recurred:
        return replace(best, note=NOT_REPRODUCED)
    shrink(best.case, fails)
    return best


def describe(case: AnyCase) -> list[str]:
    if not isinstance(case, Case):
        return [f"{name}: {show(content)}" for name, content in case.files.items()]
    spec, batch = case.vocabulary, case.batch
    lines = [
        f"rows ({batch.count:,}): {_some(batch.rows)}"
        + (", repeated" if batch.count > len(batch.rows) else ""),
    ]
    for name in spec.lists:
        strings = getattr(spec, name)
        lines.append(f"{name} ({len(strings):,}): {_some(tuple(map(str.encode, strings)))}")
    shown_already = ("rows", "count", "call", *spec.lists)
    for value, plain in ((spec, type(spec)()), (batch, Batch()), (batch.call, Call())):
        for name in (field.name for field in fields(value)):
            setting = getattr(value, name)
            if name not in shown_already and setting != getattr(plain, name):
                shown = setting if isinstance(setting, StrEnum) else ascii(setting)
                lines.append(f"{name}: {shown:.300}")
    return lines


def _some(texts: tuple[bytes, ...]) -> str:
    return ", ".join([*map(show, texts[:_SHOWN]), *["..."] * (len(texts) > _SHOWN)]) or "none"


def _with_other_junk(case: AnyCase) -> list[AnyCase]:
    if not isinstance(case, Case):
        return [case]
    junks = range(case.batch.junk, case.batch.junk + _ORDERS_TRIED)
    return [replace(case, batch=replace(case.batch, junk=junk)) for junk in junks]
