"""The GPU's own counters, through Nsight Compute's `ncu`, which is told to leave the clocks be."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import NamedTuple

from warppiece.implementations.device.cupy_runtime import Function

from ..targets import Mode, Target
from ..timing.recorder import short_reason
from .disassembly import find_tool
from .events import watching
from .measuring import call_on
from .process import Process, ProcessError
from .workload import Workload


class Counter(NamedTuple):
    title: str
    metric: str


_PEAK = "avg.pct_of_peak_sustained"
COUNTERS = {
    "issue": Counter("issue slots used, %", f"smsp__issue_active.{_PEAK}_active"),
    "alu": Counter("integer unit busy, %", f"sm__inst_executed_pipe_alu.{_PEAK}_active"),
    "l1": Counter("L1 and shared memory busy, %", f"l1tex__throughput.{_PEAK}_active"),
    "l2": Counter("L2 busy, %", f"lts__throughput.{_PEAK}_elapsed"),
    "memory": Counter("memory busy, %", f"gpu__dram_throughput.{_PEAK}_elapsed"),
    "l1_hits": Counter("L1 hits, %", "l1tex__t_sector_hit_rate.pct"),
    "l2_hits": Counter("L2 hits, %", "lts__t_sector_hit_rate.pct"),
    "lanes": Counter("active lanes, of 32", "smsp__thread_inst_executed_per_inst_executed.ratio"),
    "warps": Counter("occupancy achieved, %", f"sm__warps_active.{_PEAK}_active"),
    "instructions": Counter("warp instructions a byte", "smsp__inst_executed.sum"),
    "memory_bytes": Counter("memory traffic, bytes a byte", "dram__bytes.sum"),
}
PER_BYTE = ("instructions", "memory_bytes")
"""These are divided by the bytes of text."""
LIMITS = {
    "issue": "issue slots",
    "alu": "the integer unit",
    "l1": "L1 and shared memory",
    "l2": "L2",
    "memory": "memory",
}
"""Those that are shares of what a part of the GPU can do."""

STALLS = {
    "long_scoreboard": "waiting for global memory",
    "short_scoreboard": "waiting for shared memory or a shuffle",
    "wait": "waiting for arithmetic",
    "not_selected": "ready, behind another warp",
    "selected": "issuing",
    "math_pipe_throttle": "queued for an arithmetic unit",
    "mio_throttle": "queued for shared memory",
    "lg_throttle": "queued for global memory",
    "branch_resolving": "resolving a branch",
    "no_instruction": "fetching instructions",
    "barrier": "at a barrier",
}

_CYCLES_A_WARP = "smsp__average_warp_latency_per_inst_issued.ratio"
_SAMPLES, _ENTRY = "smsp__pcsamp_sample_count", "launch__function_pcs"
_LEAST_STALL = 0.02
_NO_PERMISSION = "ERR_NVGPUCTRPERM"


class NoCountersError(Exception):
    """`ncu` is missing, or could not read the counters."""


class Launch(NamedTuple):
    """What `ncu` saw of one."""

    kernel: str
    counters: dict[str, float]
    stalls: dict[str, float]
    samples: dict[int, int]
    """How often a warp was found at an instruction, by its offset in the kernel."""


def count(
    jobs: Sequence[tuple[str, Workload]], kernels: Sequence[str], scratch: Path, samples: bool
) -> list[list[Launch]]:
    """The launches of one call for each backend and workload. All share one start of `ncu`."""
    if not (ncu := find_tool("ncu")):
        raise NoCountersError("Nsight Compute's `ncu` is not on the path")
    log = scratch / "ncu.csv"
    log.write_bytes(b"")
    under = [ncu, *_options(kernels, log, samples)]
    process = Process(scratch, partial(_prepare, jobs), under=under)
    try:
        names = [[name for name in call if name in kernels] for call in process.take_turn()]
    except ProcessError as error:
        printed = process.output + log.read_text("utf-8", "replace")
        raise NoCountersError(_complaint(printed) or short_reason(str(error))) from None
    finally:
        process.stop()
    printed = log.read_text("utf-8", "replace")
    try:
        launches = read_launches(printed)
    except (csv.Error, KeyError, TypeError, ValueError) as error:
        raise NoCountersError(f"what `ncu` printed is in an unknown form ({error!r:.80})") from None
    if [launch.kernel for launch in launches] != [name for call in names for name in call]:
        raise NoCountersError(_complaint(printed) or "`ncu` did not report every launch")
    remaining = iter(launches)
    return [[next(remaining) for _ in call] for call in names]


def read_launches(printed: str) -> list[Launch]:
    """From the raw page, as CSV: a header, a row of units, and a row for each launch."""
    table = "\n".join(line for line in printed.splitlines() if line.startswith('"'))
    csv.field_size_limit(max(csv.field_size_limit(), len(table)))
    return [_launch(row) for row in csv.DictReader(io.StringIO(table)) if row["ID"]]


def _options(kernels: Sequence[str], log: Path, samples: bool) -> list[str]:
    metrics = [each.metric for each in COUNTERS.values()]
    metrics += [*map(_stall_metric, STALLS), _CYCLES_A_WARP, *[_SAMPLES, _ENTRY] * samples]
    options = {
        "--clock-control": "none",
        "--profile-from-start": "off",
        "--kernel-name": f"regex:^({'|'.join(map(re.escape, kernels))})$",
        "--metrics": ",".join(metrics),
        "--page": "raw",
        "--print-units": "base",
        "--print-metric-instances": "details",
        "--log-file": str(log).replace("%", "%%"),
    }
    return ["--csv", *(part for option in options.items() for part in option)]


def _stall_metric(name: str) -> str:
    return f"smsp__average_warps_issue_stalled_{name}_per_issue_active.ratio"


def _launch(row: dict[str, str]) -> Launch:
    def values(metrics: dict[str, str]) -> Iterator[tuple[str, float]]:
        for name, metric in metrics.items():
            # One that this GPU lacks is "n/a".
            if number := re.match(r"\d[\d,]*(\.\d+)?", row.get(metric, "")):
                yield name, float(number[0].replace(",", ""))

    counters = dict(values({name: each.metric for name, each in COUNTERS.items()}))
    cycles = dict(values({"": _CYCLES_A_WARP})).get("")
    waits = values({name: _stall_metric(name) for name in STALLS}) if cycles else ()
    stalls = sorted(((round(n / (cycles or 1), 3), name) for name, n in waits), reverse=True)
    entries = [value for _, value in _instances(row.get(_ENTRY, ""))]
    seen = _instances(row.get(_SAMPLES, "")) if entries else []
    return Launch(
        row["Kernel Name"].partition("(")[0],
        counters,
        {name: share for share, name in stalls if share >= _LEAST_STALL},
        {address - entries[0]: times for address, times in seen},
    )


def _instances(cell: str) -> list[tuple[int, int]]:
    """A cell such as `5 (0x10: 2; 0x20: 3)` has a total, and then what it is made of."""
    pairs = re.findall(r"(0x[0-9a-f]+|\d+): (0x[0-9a-f]+|\d+)", cell.replace(",", ""))
    return [(int(key, 0), int(value, 0)) for key, value in pairs]


def _complaint(printed: str) -> str:
    if _NO_PERMISSION in printed:
        return f"the driver lets only administrators read them ({_NO_PERMISSION})"
    errors = re.findall(r"^==ERROR== (?!The application returned)(.+)", printed, re.MULTILINE)
    return f"`ncu` says: {errors[0]}" if errors else ""


def _prepare(jobs: Sequence[tuple[str, Workload]]) -> Callable[[None], list[list[str]]]:
    return lambda _: [_one_call(*job) for job in jobs]


def _one_call(backend: str, workload: Workload) -> list[str]:
    """Under `ncu`. Returns the names of the kernels that it launched."""
    import cupy

    # To run a kernel again for more counters, `ncu` saves and restores all that is allocated.
    cupy.get_default_memory_pool().free_all_blocks()
    call, _ = call_on(Target(backend, Mode.GPU).make(workload.tables), workload, Mode.GPU)
    call()
    names: list[str] = []

    def note(function: Function, *shape: int) -> AbstractContextManager[None]:
        names.append(function.name)
        return nullcontext()

    with watching(note):
        cupy.cuda.runtime.profilerStart()
        call()
        cupy.cuda.runtime.profilerStop()
    return names
