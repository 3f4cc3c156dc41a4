"""Backends run in a process of their own, which is replaced when it crashes, hangs or is spoilt."""

import math
import os
import re
import signal
import subprocess
import sys
import tempfile
from dataclasses import replace
from multiprocessing import Pipe
from pathlib import Path
from typing import Any, Self

from ..emulators import compiler, sanitizer
from ..targets import Target
from .case import AnyCase, Case, Failure, Fault, Spec
from .checker import Outcome

TIMEOUT = 90.0
"""Seconds for one case. The first on each kernel includes compiling it."""

_SETUP_SECONDS = 600.0
_GRACE_SECONDS = 60.0
_SECONDS_PER_ROW = 1e-4
_SLOW_EMULATOR_FACTOR = 10  # Triton's interpreter takes minutes to merge a word that fills a tile
_REPORT_START = re.compile(r"^.*(Fatal Python error|Timeout \(|Sanitizer:|runtime error:)", re.M)
_REPORT_LINES = 8


class WorkerError(RuntimeError):
    """A worker failed outside any case, so there is nothing to replay."""


class _DiedError(WorkerError):
    def __init__(self, failure: Failure) -> None:
        super().__init__(f"a worker died: {failure.detail}")
        self.failure = failure


class Worker:
    """One thread uses it, but any may `kill` it. The process starts when it is first needed."""

    def __init__(self, mutant: str = "", sanitize: bool = False, timeout: float = TIMEOUT) -> None:
        self._mutant, self._sanitize, self._timeout = mutant, sanitize, timeout
        self._process: subprocess.Popen[bytes] | None = None
        self._vocabulary: Spec | None = None
        self._is_killed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def check(
        self, case: AnyCase, target: Target, *, fresh: bool = False, timeout: float = math.inf
    ) -> Outcome:
        """`timeout` may shorten the worker's own."""
        own = self._timeout * (_SLOW_EMULATOR_FACTOR if target.is_slow else 1)
        seconds, is_known = min(own, timeout), False
        if isinstance(case, Case):
            seconds += case.batch.count * _SECONDS_PER_ROW
            is_known, self._vocabulary = case.vocabulary is self._vocabulary, case.vocabulary
            case = replace(case, vocabulary=type(case.vocabulary)()) if is_known else case
        try:
            outcome: Outcome = self.ask("check", case, target, fresh, is_known, seconds=seconds)
        except _DiedError as error:
            return Outcome(error.failure)
        if outcome.failure and outcome.failure.fault is Fault.POISONED:
            self._stop()
        return outcome

    def ask(self, request: str, *arguments: Any, seconds: float = _SETUP_SECONDS) -> Any:
        """What that method of the process's server returns."""
        process = self._process or self._start()
        is_late = False
        try:
            self._connection.send((request, arguments, seconds))
            is_late = self._is_killed or not self._connection.poll(seconds + _GRACE_SECONDS)
            if not is_late:
                result, error = self._connection.recv()
                if error:
                    raise WorkerError(f"a worker failed at its {request!r} step: {error}")
                return result
        except (EOFError, ConnectionError):
            pass
        if is_late:
            process.kill()
        failure = self._autopsy(process.wait(), seconds, is_late)
        self._stop()
        raise WorkerError("the worker was stopped") if self._is_killed else _DiedError(failure)

    def kill(self) -> None:
        self._is_killed = True
        if process := self._process:
            process.kill()

    def _start(self) -> "subprocess.Popen[bytes]":
        environment = sanitizer.environment() if self._sanitize else dict(os.environ)
        environment |= {
            "PYTHONPATH": os.pathsep.join(
                [
                    *(str(Path(entry).absolute()) for entry in sys.path),
                    environment.get("PYTHONPATH", ""),
                ]
            ).rstrip(os.pathsep),
            "HYPOTHESIS_STORAGE_DIRECTORY": str(compiler.cache_folder().with_name("hypothesis")),
            "OPENBLAS_NUM_THREADS": "1",
        }
        self._connection, theirs = Pipe()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (`_stop` closes it)
        program = ["-P", "-m", f"{__package__}.serve", str(theirs.fileno()), self._mutant]
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, *program],
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                env=environment,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # or Ctrl-C would look like a crash
            )
        return self._process

    def _autopsy(self, status: int, seconds: float, is_late: bool) -> Failure:
        self._log.seek(max(self._log.seek(0, os.SEEK_END) - (1 << 16), 0))
        log = self._log.read().decode(errors="replace")
        start = _REPORT_START.search(log)
        lines = log[start.start() :].splitlines() if start else log.splitlines()[-_REPORT_LINES:]
        report = [line[:200] for line in lines if line.strip()][:_REPORT_LINES]
        if is_late or (start and start[1] == "Timeout ("):
            return Failure(Fault.HANG, "\n".join([f"no answer in {seconds:.0f} s", *report]))
        end = signal.strsignal(-status) if status < 0 else f"status {status}"
        return Failure(Fault.CRASH, "\n".join([f"the process ended: {end}", *report]))

    def _stop(self) -> None:
        process, self._process, self._vocabulary = self._process, None, None
        if process:
            process.kill()
            process.wait()
            self._connection.close()
            self._log.close()
