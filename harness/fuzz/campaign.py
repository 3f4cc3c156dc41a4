"""A campaign: workers take numbered rounds of cases until its time or its count is reached."""

import itertools
import math
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from textwrap import indent

from warppiece.implementations.models import MODELS
from warppiece.implementations.registry import backend_names

from ..targets import Mode, Target, find_target
from .batches import Edge
from .case import AnyCase, Case, Fault, FileCase
from .checker import PARSERS, REFERENCE, harmless_case
from .coverage import MILLION, wanted_classes, wanted_text_classes
from .findings import Finding, shrunk
from .models import judges_of, spec_class
from .parsers import WANTED_FILE_CLASSES
from .saved import save_case
from .tally import Tally
from .worker import TIMEOUT, Worker, WorkerError

MOST_ROWS = MILLION + 1
MOST_EMULATED_ROWS = 3073
INSTALL = "install warppiece's `fuzz` extra"


def choose_targets(names: Sequence[str] = (), *, emulate: bool = False) -> list[Target]:
    """Those named, or else every backend and the parsers. Some may be skipped."""
    targets = []
    for name in names or [*backend_names(), PARSERS.name]:
        target = PARSERS if name == PARSERS.name else find_target(name, emulate=emulate)
        target = _unless_unjudged(target, ["tokenizers"])
        targets.append(target if names else target.unless_slow())
    return list(dict.fromkeys(targets))


def takes(target: Target, case: AnyCase) -> bool:
    if target == PARSERS:
        return isinstance(case, FileCase)
    return isinstance(case, Case) and case.vocabulary.model in target.models


def _unless_unjudged(target: Target, judges: Sequence[str]) -> Target:
    for judge in judges if target == REFERENCE else ():
        if find_spec(judge) is None:
            reason = f"its judge, `{judge}`, is not installed: {INSTALL}"
            return Target(target.name, Mode.SKIPPED, reason)
    return target


@dataclass(frozen=True)
class Plan:
    targets: Sequence[Target]
    folder: Path
    """Where findings are saved."""
    seed: int = 0
    models: Sequence[str] = MODELS
    """Each target is tried with those of them that it runs."""
    seconds: float = math.inf
    batches: float = math.inf
    """It ends when each backend has run this many distinct ones of each model."""
    workers: int = 1
    most_rows: int = MOST_ROWS
    timeout: float = TIMEOUT
    shrink_seconds: float = 30.0
    sanitize: bool = False
    mutant: str = ""
    """With one, the first finding ends the campaign."""

    def new_worker(self) -> Worker:
        return Worker(self.mutant, self.sanitize, self.timeout)


class Campaign:
    """Its tallies and findings hold what was done, however `run` ends."""

    def __init__(self, plan: Plan, report: Callable[[str], None] = print) -> None:
        self.plan, self._report = plan, report
        self.tallies = [tally for target in plan.targets for tally in self._tallies_of(target)]
        self.findings: list[Finding] = []
        self.compile_errors: list[str] = []
        self.seconds = 0.0
        self.is_complete = False
        self._running = [t for t in self.tallies if t.target.mode is not Mode.SKIPPED]
        self._edges: dict[str, set[Edge]] = {model: set() for model in plan.models}
        self._rounds = itertools.count()
        self._lock = threading.Lock()
        self._is_over = False

    def run(self) -> None:
        if find_spec("hypothesis") is None:
            raise ValueError(f"fuzzing needs Hypothesis: {INSTALL}")
        if not self._running:
            raise ValueError(
                f"nothing can run: {'; '.join(str(tally.target) for tally in self.tallies)}"
            )
        self._start = time.monotonic()
        workers = [self.plan.new_worker() for _ in range(self.plan.workers)]
        try:
            with workers[0], ThreadPoolExecutor(len(workers)) as pool:
                try:
                    for tally in self._running:
                        self._survey(tally, workers[0])
                    jobs = [pool.submit(self._work, worker) for worker in workers]
                    for job in wait(jobs, return_when=FIRST_EXCEPTION).done:
                        job.result()
                    self.is_complete = True
                finally:
                    self._is_over = True
                    for worker in workers:
                        worker.kill()
        finally:
            self.seconds = self._elapsed()

    def _tallies_of(self, target: Target) -> list[Tally]:
        is_slow = target.mode is Mode.EMULATED
        most_rows = min(self.plan.most_rows, MOST_EMULATED_ROWS if is_slow else MOST_ROWS)
        if target == PARSERS or target.mode is Mode.SKIPPED:
            return [Tally(target, "", most_rows)]
        if models := [model for model in self.plan.models if model in target.models]:
            return [Tally(_unless_unjudged(target, judges_of(m)), m, most_rows) for m in models]
        reason = f"it does not run {' or '.join(self.plan.models)}"
        return [Tally(Target(target.name, Mode.SKIPPED, reason), "", most_rows)]

    def _elapsed(self) -> float:
        return time.monotonic() - self._start

    def _survey(self, tally: Tally, worker: Worker) -> None:
        model = tally.model
        if tally.target == PARSERS:
            tally.wanted = WANTED_FILE_CLASSES
        elif tally.target == REFERENCE:
            tally.wanted = wanted_text_classes(spec_class(model), 1)  # it takes a row at a time
        else:
            try:
                edges, tally.edges_out_of_reach = worker.ask("edges", tally.target, model)
            except WorkerError:
                # A backend that cannot even be made is a finding, and the others go on.
                edges = []
                self._check(harmless_case(model), tally, worker)
                if not tally.failures:
                    raise
                self._drop(tally)
            self._edges[model].update(edges)
            tally.wanted = wanted_classes(
                spec_class(model), {edge.name for edge in edges}, tally.most_rows
            )

    def _drop(self, tally: Tally) -> None:
        """With a new list, since other threads are going through the old one."""
        self._running = [each for each in self._running if each is not tally]

    def _should_stop(self) -> bool:
        backends = [tally for tally in self._running if tally.target != PARSERS]
        done = min((len(tally.digests) for tally in backends or self._running), default=math.inf)
        return self._is_over or done >= self.plan.batches or self._elapsed() >= self.plan.seconds

    def _draw(self, worker: Worker) -> list[AnyCase]:
        cases, which = [], (self.plan.seed, next(self._rounds))
        for model, edges in self._edges.items():
            own = [tally for tally in self._running if tally.model == model]
            if any(len(tally.digests) < self.plan.batches for tally in own):
                most_rows = max(tally.most_rows for tally in own)
                cases += worker.ask("draw", "batches", *which, sorted(edges), most_rows, model)
        if any(tally.target == PARSERS for tally in self._running):
            cases += worker.ask("draw", "files", *which)
        return cases

    def _work(self, worker: Worker) -> None:
        with worker:
            while not self._should_stop():
                for case in self._draw(worker):
                    if self._should_stop():
                        return
                    model = case.vocabulary.model if isinstance(case, Case) else ""
                    for tally in self._running:
                        if tally.model == model:
                            self._check(case, tally, worker)

    def _check(self, case: AnyCase, tally: Tally, worker: Worker) -> None:
        if isinstance(case, Case) and case.batch.count > tally.most_rows:
            with self._lock:
                tally.too_large += 1
            return
        outcome = worker.check(case, tally.target)
        with self._lock:
            tally.add(case, outcome)
            failure = outcome.failure
            # One bug fails many cases. The first of each kind is a finding; the rest are counted.
            if failure is None or tally.failures[failure.fault] > 1:
                return
            if failure.fault is Fault.COMPILE:
                self._drop(tally)
                heading = f"{tally.target.name} ({tally.target.mode}), {tally.model}"
                self._report(f"DOES NOT COMPILE: {heading}\n{indent(failure.detail, '  ')}")
                self.compile_errors.append(failure.detail)
                return
            if self.plan.mutant:
                if self._is_over:
                    return
                self._is_over = True
            finding = Finding(tally.target, case, failure, self._elapsed(), tally.cases)
        self._keep(shrunk(finding, worker, self.plan.shrink_seconds))

    def _keep(self, finding: Finding) -> None:
        key = finding.target, finding.case, finding.failure
        if any(key == (kept.target, kept.case, kept.failure) for kept in self.findings):
            return  # another kind of failure shrank to this one
        plan = self.plan
        options = ["--mutant", plan.mutant] * bool(plan.mutant) + ["--sanitize"] * plan.sanitize
        path = save_case(finding.case, plan.folder, finding.about())
        finding = replace(finding, path=path, options=tuple(options))
        self.findings.append(finding)
        self._report(str(finding))
