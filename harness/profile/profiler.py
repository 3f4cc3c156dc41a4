"""From backends and workloads to their profiles."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from warppiece.implementations.device.cupy_runtime import capability
from warppiece.implementations.host.threads import core_count

from ..machine import describe_machine
from ..mutants import Patch
from ..targets import Mode, Target
from ..timing.record import FAILED, OK
from ..timing.recorder import short_reason
from . import counters, disassembly, sweep
from .measuring import Job, Outcome, new_profile, prepare
from .process import Process, ProcessError
from .record import KernelProfile, Profile, ProfileRecord, Setting
from .workload import Workload, right_ids

_MOST_PROCESSES = 12  # each has a context on the GPU
_USUAL_CAPABILITY = "90"
_LEAST_COUNTED = 0.05  # of a call's time: `ncu` takes as long over a small kernel as a large one


@dataclass(frozen=True)
class Options:
    counters: bool = True
    sweep: bool = False
    dump: Path | None = None
    capability: str | None = None
    """For the machine code, where there is no GPU."""


def profile(
    targets: Sequence[Target], workloads: Sequence[Workload], options: Options, scratch: Path
) -> tuple[ProfileRecord, list[Path]]:
    """The record, and the files that were dumped."""
    jobs = list(_jobs(targets, workloads, options))
    trials = [
        (index, trial)
        for index, job in enumerate(jobs)
        if options.sweep and job.runs
        for trial in sweep.trials(job.target.name, job.workloads[0].tables)
    ]
    work: list[tuple[Job, Sequence[Patch]]] = [(job, ()) for job in jobs]
    work += [(replace(jobs[i], capability="", dump=None), [trial.patch]) for i, trial in trials]
    finished = list(_run(work, scratch))
    outcomes, tried = finished[: len(jobs)], finished[len(jobs) :]
    for (index, trial), outcome in zip(trials, tried, strict=True):
        for usual, other in zip(outcomes[index].profiles, outcome.profiles, strict=True):
            usual.sweep.append(_setting(trial, other))

    notes = list(_notes(jobs, outcomes, options))
    if options.counters:
        notes += _add_counters(jobs, outcomes, scratch)
    profiles = [each for outcome in outcomes for each in outcome.profiles]
    record = ProfileRecord(describe_machine(targets), profiles, list(dict.fromkeys(notes)))
    return record, [file for outcome in outcomes for file in outcome.files]


def _jobs(
    targets: Sequence[Target], workloads: Sequence[Workload], options: Options
) -> Iterator[Job]:
    for target in targets:
        on_gpu = target.mode is Mode.GPU
        runs = on_gpu or (options.sweep and target.mode is Mode.EMULATED)
        wanted = capability() if on_gpu else options.capability or _USUAL_CAPABILITY
        is_read = options.dump or options.counters or not on_gpu
        for tables in dict.fromkeys(each.tables for each in workloads):
            if tables.vocabulary.model in Target(target.name, Mode.GPU).models:
                same = [each for each in workloads if each.tables is tables]
                yield Job(target, same, runs, wanted if is_read else "", options.dump)


def _run(work: Sequence[tuple[Job, Sequence[Patch]]], scratch: Path) -> Iterator[Outcome]:
    at_once = min(core_count(), _MOST_PROCESSES)
    for first in range(0, len(work), at_once):
        batch, processes = work[first : first + at_once], []
        with ExitStack() as stack:
            for job, patches in batch:
                processes.append(Process(scratch, partial(prepare, job), patches))
                stack.callback(processes[-1].stop)
            ids = [list(map(right_ids, job.workloads)) if job.runs else [] for job, _ in batch]
            for process in processes:
                process.wait_until_prepared()
            for (job, _), process, expected in zip(batch, processes, ids, strict=True):
                try:
                    yield process.take_turn(expected)
                except ProcessError as error:
                    failed = (new_profile(job.target, each) for each in job.workloads)
                    reason = short_reason(" ".join(str(error).split()), 600)
                    yield Outcome([replace(each, status=FAILED, reason=reason) for each in failed])


def _setting(trial: sweep.Trial, tried: Profile) -> Setting:
    is_timed = bool(tried.kernel_seconds)
    return Setting(
        *trial[:4],
        status=tried.status,
        reason=tried.reason,
        seconds=float(f"{tried.kernel_seconds:.4g}"),
        registers=tried.slowest.registers if is_timed else 0,
        throttled=tried.clocks.get("throttled", 0),
    )


def _notes(jobs: Sequence[Job], outcomes: Sequence[Outcome], options: Options) -> Iterator[str]:
    for job, outcome in zip(jobs, outcomes, strict=True):
        name, first = job.target.name, outcome.profiles[0]
        yield from outcome.notes
        if job.target.mode is not Mode.GPU:
            reason = job.target.reason
            yield f"There are no times, and the code is for sm_{job.capability}: {reason}."
        if options.sweep and job.runs and not first.sweep:
            yield f"{name} declares no tuning constant for {first.model}."
        if first.call_seconds and not first.kernels:
            yield f"{name} launches its kernels by itself, so only its whole call was timed."
        if first.call_seconds and not first.clocks:
            yield "The clocks are unknown: they need the `profile` extra, and a driver that tells."


def _add_counters(jobs: Sequence[Job], outcomes: Sequence[Outcome], scratch: Path) -> list[str]:
    """Returns notes on what is missing."""
    timed = [
        (workload, each, outcome.places)
        for job, outcome in zip(jobs, outcomes, strict=True)
        for workload, each in zip(job.workloads, outcome.profiles, strict=True)
        if each.status == OK and each.kernel_seconds
    ]
    if not timed:
        return []
    kernels = ((x, each.kernel_seconds) for _, each, _ in timed for x in each.kernels)
    names = sorted({x.name for x, total in kernels if x.seconds >= total * _LEAST_COUNTED})
    count = partial(counters.count, [(x.backend, work) for work, x, _ in timed], names, scratch)
    notes = []
    try:
        calls = count(samples=True)
    except counters.NoCountersError as refusal:
        try:  # some GPUs, and some versions, count but do not sample
            calls = count(samples=False)
        except counters.NoCountersError as error:
            return [f"There are no counters: {str(error).strip().rstrip('.')}."]
        notes.append(f"There are no samples by line: {str(refusal).strip().rstrip('.')}.")
    is_sampled = not notes
    for (_, each, places), launches in zip(timed, calls, strict=True):
        for kernel in (x for x in each.kernels if x.name in names):
            own = [launch for launch in launches if launch.kernel == kernel.name]
            _fill_in(kernel, own, each.bytes)
            if kernel is not each.slowest or not (places and is_sampled):
                continue
            where, samples = places.get(kernel.name, {}), own[0].samples
            if samples and samples.keys() <= where.keys():
                disassembly.share_out(samples, where, kernel)
            else:
                notes.append(f"`ncu` gave no samples that fit the code of {each.backend}.")
    return notes


def _fill_in(kernel: KernelProfile, launches: list[counters.Launch], text_bytes: int) -> None:
    """Rates are those of the first launch, and totals are over all."""
    kernel.counters, kernel.stalls = dict(launches[0].counters), launches[0].stalls
    for name in kernel.counters.keys() & counters.PER_BYTE:
        total = sum(launch.counters.get(name, 0) for launch in launches)
        kernel.counters[name] = float(f"{total / text_bytes:.4g}")
