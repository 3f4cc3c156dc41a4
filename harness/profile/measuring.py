"""One backend with one vocabulary, in a process of its own: compiled, checked, and then timed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from warppiece.implementations.engine import Engine
from warppiece.implementations.ragged import Ragged
from warppiece.implementations.registry import backend_class
from warppiece.implementations.text import Text

from ..machine import source_hash
from ..targets import Mode, Target
from ..timing import device
from ..timing.checks import WrongOutputError, check_repetition
from ..timing.record import WRONG
from ..workloads import as_text
from . import disassembly
from .code import Code, NoCodeError, machine_code
from .events import time_call
from .record import KernelProfile, Profile
from .workload import Workload


@dataclass(frozen=True)
class Job:
    target: Target
    workloads: Sequence[Workload]
    """They have one vocabulary."""
    runs: bool
    """Whether to encode the texts. That is timed only on a GPU."""
    capability: str = ""
    """What to read the machine code for, if at all."""
    dump: Path | None = None


@dataclass
class Outcome:
    profiles: list[Profile] = field(default_factory=list)
    places: dict[str, disassembly.Places] = field(default_factory=dict)
    """By kernel."""
    files: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def prepare(job: Job) -> Callable[[Sequence[Ragged]], Outcome]:
    """Compiles. The function that it gives takes the right ids of each text."""
    outcome = Outcome([new_profile(job.target, each) for each in job.workloads])
    engine = job.target.make(job.workloads[0].tables) if job.runs else None
    if engine:
        engine.encode(as_text(["compile"]))
    if job.capability:
        _read_code(job, outcome)

    def turn(right_ids: Sequence[Ragged]) -> Outcome:
        if engine:
            for each in zip(job.workloads, right_ids, outcome.profiles, strict=True):
                _measure(engine, job.target.mode, *each)
        return outcome

    return turn


def new_profile(target: Target, workload: Workload) -> Profile:
    source = source_hash(backend_class(target.name), workload.model)
    return Profile(target.name, workload.model, workload.vocabulary, workload.text_name, source)


def call_on(engine: Engine, workload: Workload, mode: Mode) -> tuple[Callable[[], Ragged], Text]:
    """A call that returns when the GPU has finished, and the text that it encodes there."""
    text = device.placed(workload.text, mode, workload.size)
    return partial(device.finishing(engine.encode, mode), text), text


def _measure(
    engine: Engine, mode: Mode, workload: Workload, right_ids: Ragged, profile: Profile
) -> None:
    call, text = call_on(engine, workload, mode)
    found = call()
    profile.bytes, profile.rows = len(text.data), len(text)
    profile.tokens, profile.slow_rows = len(found.ids), int(found.slow_rows)
    try:
        check_repetition(found, right_ids, len(text))
    except WrongOutputError as error:
        profile.status, profile.reason = WRONG, str(error)
        return
    del found
    if mode is Mode.GPU:
        time_call(call, profile)


def _read_code(job: Job, outcome: Outcome) -> None:
    first = outcome.profiles[0]
    try:
        codes = machine_code(first.backend, job.workloads[0].tables, job.capability, bool(job.dump))
        if job.dump:
            _dump(codes, job.dump, first, outcome.files)
        if job.target.mode is Mode.GPU:
            outcome.places = {code.name: disassembly.places(code) for code in codes}
            return
        kernels: list[KernelProfile] = list(map(disassembly.resources, codes))
    except (NoCodeError, disassembly.NoToolError) as error:
        if job.dump:
            raise
        outcome.notes.append(f"The machine code was not read: {error}.")
        return
    for profile in outcome.profiles:
        profile.kernels = kernels


def _dump(codes: list[Code], folder: Path, profile: Profile, files: list[Path]) -> None:
    """SASS is last, since it alone needs a tool that may be missing."""
    backend, vocabulary = profile.backend.rpartition(":")[2], Path(profile.vocabulary).name
    kinds: dict[str, Callable[[Code], bytes]] = {
        "ptx": lambda code: code.ptx.encode(),
        "cubin": lambda code: code.cubin,
        "sass": lambda code: disassembly.sass(code).encode(),
    }
    for suffix, content in kinds.items():
        for code in codes:
            files.append(folder / f"{backend}-{vocabulary}-{code.name}.{suffix}".replace(":", "-"))
            files[-1].write_bytes(content(code))
