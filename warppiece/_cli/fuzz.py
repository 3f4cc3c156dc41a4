"""`warppiece fuzz`. The harness is imported only when it runs, as no other command needs it."""

import math
import signal
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from warppiece.implementations.registry import BackendUnavailableError

from .source import say_source

if TYPE_CHECKING:
    from warppiece.harness.fuzz.campaign import Plan
    from warppiece.harness.targets import Target

_USUAL_SECONDS = 60.0
_MUTANT_SECONDS = 300.0
_MOST_WORKERS = 16  # each holds a CUDA context
_MUTANT_WORKERS = 1  # so that a mutant takes the same cases each time


def run(
    backend: Annotated[
        list[str] | None,
        Option(help="A name, module:Class or 'parsers'; may be repeated. The default is all."),
    ] = None,
    model: Annotated[
        list[str] | None,
        Option(help="wordpiece or bpe; may be repeated. The default is all that a backend runs."),
    ] = None,
    seed: Annotated[int, Option(help="The same seed draws the same cases.")] = 0,
    seconds: Annotated[
        float | None, Option(min=0, help="Stop after this long: 60 s unless --batches is given.")
    ] = None,
    batches: Annotated[
        int | None, Option(min=1, help="Stop when each backend has run this many of each model.")
    ] = None,
    workers: Annotated[int | None, Option(min=1, help="Processes: one a core, up to 16.")] = None,
    max_rows: Annotated[int | None, Option(min=1, help="The most rows in a batch.")] = None,
    timeout: Annotated[
        float | None, Option(min=1, max=86400, help="Seconds after which a case counts as hung.")
    ] = None,
    emulate: Annotated[bool, Option("--emulate", help="Run GPU kernels on the CPU.")] = False,
    sanitize: Annotated[
        bool, Option("--sanitize", help="Emulate, under AddressSanitizer.")
    ] = False,
    mutant: Annotated[str | None, Option(help="Plant this bug, and stop when it is found.")] = None,
    all_mutants: Annotated[bool, Option("--all-mutants", help="Plant each bug in turn.")] = False,
    replay: Annotated[Path | None, Option(help="Run one saved case.")] = None,
    findings: Annotated[Path, Option(help="The folder for saved cases.")] = Path("findings"),
    record: Annotated[Path | None, Option(help="Write what ran to this JSON file.")] = None,
) -> None:
    """Look for wrong answers in the backends, and shrink any that is found."""
    from warppiece.harness.emulators import sanitizer
    from warppiece.harness.fuzz.campaign import MOST_ROWS, Plan, choose_targets
    from warppiece.harness.fuzz.checker import PARSERS
    from warppiece.harness.fuzz.hunt import plan_for
    from warppiece.harness.fuzz.worker import TIMEOUT
    from warppiece.harness.mutants.catalogue import FORMER_NAMES, MUTANTS
    from warppiece.harness.targets import Mode
    from warppiece.implementations.host.threads import core_count
    from warppiece.implementations.models import MODELS

    models = list(dict.fromkeys(model or MODELS))
    if unknown := [name for name in models if name not in MODELS]:
        raise ValueError(f"there is no model {unknown[0]!r}: use one of {', '.join(MODELS)}")
    mutant = mutant and FORMER_NAMES.get(mutant, mutant)
    if mutant is not None and mutant not in MUTANTS:
        raise ValueError(f"there is no mutant {mutant!r}: use one of {', '.join(MUTANTS)}")
    if mutant and MUTANTS[mutant].model not in models:
        raise ValueError(f"the mutant {mutant} is not planted in {' or '.join(models)}")
    if replay and model:
        raise ValueError("a saved case names its own model: leave out --model")
    if all_mutants and (mutant or replay):
        raise ValueError("--all-mutants cannot be given with --mutant or --replay")
    if replay and record:
        raise ValueError("a replay writes no record: leave out --record")
    if record and record.is_dir():
        raise IsADirectoryError(f"{record} is a folder, not a file")
    if sanitize and (reason := sanitizer.unavailable_reason()):
        raise ValueError(f"--sanitize cannot be used: {reason}")
    planted = [mutant] if mutant else []
    if all_mutants:
        planted = [name for name, each in MUTANTS.items() if each.model in models]
    targets = choose_targets(backend or (), emulate=emulate or sanitize)
    if all_mutants and backend:
        named = {target.name for target in targets}
        planted = [name for name in planted if MUTANTS[name].backend in named]
    for target in targets if backend else ():
        if target.mode is Mode.SKIPPED:
            raise BackendUnavailableError(target.name, target.reason)
        if target != PARSERS and not set(models) & set(target.models):
            raise BackendUnavailableError(target.name, f"it does not run {' or '.join(models)}")
        if (mutant or all_mutants) and all(MUTANTS[n].backend != target.name for n in planted):
            what = f"the mutant {mutant} is not" if mutant else "no bug is"
            raise ValueError(f"{what} planted in {target.name}")
        emulate |= target.mode is Mode.EMULATED

    if seconds is None:
        seconds = math.inf if batches else _MUTANT_SECONDS if planted else _USUAL_SECONDS
    plan = Plan(
        targets,
        findings,
        seed=seed,
        models=models,
        seconds=seconds,
        batches=batches or math.inf,
        workers=workers or (_MUTANT_WORKERS if planted else min(core_count(), _MOST_WORKERS)),
        most_rows=max_rows or MOST_ROWS,
        timeout=timeout or TIMEOUT,
        sanitize=sanitize,
    )
    with _terminating_like_ctrl_c():
        if replay:
            plan = plan_for(MUTANTS[mutant], plan, emulate=emulate) if mutant else plan
            failed = _replay(replay, plan)
        elif planted:
            say_source()
            failed = _hunt(planted, plan, emulate, record, is_survey=all_mutants)
        else:
            _say_source(plan.targets)
            failed = _campaign(plan, record)
    if failed:
        raise Exit(1)


def _campaign(plan: "Plan", record: Path | None) -> bool:
    from warppiece.harness.fuzz.campaign import Campaign
    from warppiece.harness.fuzz.record import campaign_record, record_heading, write_record

    heading = record_heading(plan.targets, plan.seed) if record else {}
    campaign = Campaign(plan, report=lambda text: print(text, flush=True))
    try:
        campaign.run()
    finally:
        if campaign.seconds:
            print(*campaign.tallies, sep="\n")
            print(f"seed {plan.seed}, {campaign.seconds:.0f} s, findings: {len(campaign.findings)}")
            if record:
                write_record(campaign_record(heading, campaign), record)
    if not any(tally.cases for tally in campaign.tallies):
        raise RuntimeError("the time ran out before any case: give more --seconds")
    return any(tally.failures for tally in campaign.tallies)


def _hunt(
    names: list[str], plan: "Plan", emulate: bool, record: Path | None, *, is_survey: bool
) -> bool:
    """One mutant is like any faulty backend: a finding is a failure. A survey fails on a miss."""
    from warppiece.harness.fuzz.hunt import Hunt, hunt, plan_for
    from warppiece.harness.fuzz.record import mutants_record, record_heading, write_record
    from warppiece.harness.mutants import MUTANTS

    if is_survey:
        plan = replace(plan, shrink_seconds=plan.shrink_seconds / 6)
    targets = (plan_for(MUTANTS[name], plan, emulate=emulate).targets[0] for name in names)
    heading = record_heading(targets, plan.seed) if record else {}
    hunts: list[Hunt] = []
    try:
        for name in names:
            hunts.append(last := hunt(MUTANTS[name], plan, emulate=emulate))
            if last.finding and not (is_survey and last.is_caught):
                print(last.finding)
            print(last, flush=True)
    finally:
        if record and hunts:
            write_record(mutants_record(heading, hunts, len(hunts) == len(names)), record)
    if is_survey:
        caught = sum(each.is_caught for each in hunts)
        print(f"{caught} of {len(hunts)} caught; their cases are in {plan.folder}")
        return caught < len(hunts)
    if not last.cases:
        raise ValueError(f"the mutant did not run: {last.target.reason or 'give more --seconds'}")
    return last.verdict != "MISSED"


def _replay(path: Path, plan: "Plan") -> bool:
    from warppiece.harness.fuzz.campaign import takes
    from warppiece.harness.fuzz.findings import describe
    from warppiece.harness.fuzz.saved import load_case

    case = load_case(path)
    targets = [target for target in plan.targets if takes(target, case)]
    if not targets:
        raise ValueError(f"{path} cannot run on {'; '.join(map(str, plan.targets))}")
    _say_source(targets)
    print(*describe(case), sep="\n")
    failed = False
    with plan.new_worker() as worker:
        for target in targets:
            outcome = worker.check(case, target, fresh=True)
            verdict = f"skipped: {outcome.skipped}" if outcome.skipped else "passed"
            if failure := outcome.failure:
                verdict, failed = f"{failure.fault}\n{failure.detail}", True
            print(f"{target}: {verdict}")
    return failed


def _say_source(targets: Iterable["Target"]) -> None:
    from warppiece.harness.fuzz.checker import PARSERS

    say_source(target.name for target in targets if target != PARSERS and target.models)


@contextmanager
def _terminating_like_ctrl_c() -> Iterator[None]:
    """So that a job killed at its time limit still stops its workers and writes its record."""
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)
