"""The sections on large texts."""

from collections.abc import Sequence

from ..targets import Mode
from ..timing.contenders import BACKEND, NAIVE, PEER
from ..timing.record import Row
from . import baseline, plots, units
from .document import Block, Cell, Look, Paragraph, Plot, Plots, section
from .plots import Axis, Bar
from .results import CORPORA, NO_FIGURE, Results, Show, duration, gigabytes, megabytes

_SIZE_TICKS = [2.0**power for power in (10, 15, 20, 25, 30)]
_COPIES = {
    "device_copy": "device to device",
    "host_to_device": "pinned host to device",
    "device_to_host": "device to pinned host",
}


MEMORY_LIMIT = (
    "The memory limit is the speed of a kernel that did nothing but read each byte of text once "
    "and write each id once, in four bytes. It is worked out from a plain copy on the same GPU, "
    "and differs between texts because they give different numbers of ids."
)


def device_text(results: Results) -> list[Block]:
    copies = {name: [results.find("limits", "hardware", case=c)] for c, name in _COPIES.items()}
    hashed = {
        f"{name}, {case}": [results.find("hash_file", name, "", case)]
        for name in results.contenders("hash_file")
        for case in results.cases("hash_file")
    }
    has_cudf = results.rows("device_text") and results.cudf_speed("english")
    return section(
        "GPU memory in, GPU memory out",
        bar_plots(results, "device_text"),
        corpus_table(results, "device_text", "GB/s", gigabytes, [BACKEND], stated_rows(results)),
        [Paragraph(baseline.HOW_MEASURED, Look.QUIET)] if has_cudf else [],
        section(
            "From a cuDF hash file",
            results.table(("GB/s", "english"), hashed, gigabytes),
            intro="Ragged is the same task as above. Padded is SubwordTokenizer's own call, which "
            "also writes ids and masks in rows of one length.",
            level=3,
        ),
        section(
            "The limits, measured in the same run",
            results.table(("Copy", "GB/s"), copies, gigabytes),
            intro=f"A copy on the device reads and writes each byte. {MEMORY_LIMIT}",
            level=3,
        ),
        intro="Through encode_ragged, by the wall clock to completion, with its checks and "
        f"allocation. {inputs(results, 'device_text', kind=BACKEND)}",
    )


def host_text(results: Results) -> list[Block]:
    one_row = {name: [results.find("one_row", name)] for name in results.contenders("one_row")}
    return [
        *section(
            "An Arrow column in, host memory out",
            corpus_table(results, "host_arrow", "GB/s", gigabytes),
            intro="A GPU backend pays for both copies. cpu uses every core, and cpu-1 and cpu-2 "
            "one and two. A GPU backend is called with to_host=True, and reuses the pinned memory "
            f"of the last round's ids. No peer takes Arrow. {inputs(results, 'host_arrow')}",
        ),
        *section(
            "A list of str, to ids in host memory",
            bar_plots(results, "first_pass"),
            corpus_table(results, "first_pass", "First pass, MB/s", megabytes),
            corpus_table(results, "repeated_pass", "Repeated pass, MB/s", megabytes),
            results.table(("One row not seen before", "english"), one_row, duration),
            intro="A first pass has new strings and a tokenizer that has seen no text. cpu and "
            "nanotoken remember words, so a repeated pass flatters them. "
            f"{inputs(results, 'first_pass')}",
        ),
    ]


def sweep(results: Results) -> list[Block]:
    overtaking = [
        f"{corpus} from {units.size(size)}"
        for corpus in CORPORA
        if (size := crossover(results, corpus))
    ]
    verdict = "Among the sizes tried, the GPU is ahead of the CPU on " + ", ".join(overtaking) + "."
    return section(
        "Speed by size",
        section(
            "From host memory to host memory",
            _sweep_plots(results, "sweep_host"),
            intro=verdict if overtaking else "",
            level=3,
        ),
        section("On the device", _sweep_plots(results, "sweep_device"), level=3),
        intro="Each input is timed over and over, so a small one is in the cache.",
    )


def ladder(results: Results) -> list[Block]:
    if not results.contenders("device_text", [NAIVE]):
        return []
    found = []
    for corpus in CORPORA:
        rows = results.passed("device_text", corpus=corpus)
        rows.sort(key=lambda row: (row.contender.partition("-")[0], row.kind != NAIVE, row.speed))
        steps = []
        for row in rows:
            naive = results.figure("device_text", f"{row.contender}-naive", corpus)
            gain = f" ({units.times(row.speed / naive.speed)})" if naive and naive.bytes else ""
            steps.append(
                Bar(row.contender, row.speed, gigabytes(row) + (results.stale_mark(row) or gain))
            )
        if steps:
            found.append(
                plots.bars(f"{results.name}-naive-{corpus}", f"{corpus}, GB/s", {"": steps})
            )
    return section(
        "From naive to tuned",
        [Plots(found)],
        intro="A naive kernel gives a row to a thread, or to a Triton program, and uses the "
        "same tables. In brackets is what tuning gained. "
        f"{inputs(results, 'device_text', kind=NAIVE)}",
    )


def crossover(results: Results, corpus: str) -> int | None:
    """The least size from which a GPU backend always beats `cpu`, from host memory to there."""
    found = None
    for case in filter(str.isdecimal, reversed(results.cases("sweep_host"))):
        cpu = results.figure("sweep_host", "cpu", corpus, case)
        gpu = results.passed("sweep_host", corpus=corpus, case=case, mode=Mode.GPU)
        if cpu and gpu:
            if min(row.median for row in gpu) >= cpu.median:
                break
            found = int(case)
    return found


def speed_bars(results: Results, task: str, corpus: str) -> list[Bar]:
    on_device = task == "device_text"
    show = gigabytes if on_device else megabytes
    rows = [row for row in results.passed(task, corpus=corpus) if row.kind in (BACKEND, PEER)]
    found = [Bar(row.contender, row.speed, show(row) + results.stale_mark(row)) for row in rows]
    if found and on_device and (cudf := results.cudf_speed(corpus)):
        found.append(Bar("cuDF, H100", cudf, units.number(cudf / 1e9)))
    return sorted(found, key=lambda bar: -bar.value)


def bar_plots(results: Results, task: str) -> list[Block]:
    unit = "GB/s" if task == "device_text" else "first pass, MB/s"
    found = [
        plots.bars(f"{results.name}-{task}-{corpus}", f"{corpus}, {unit}", {"": group})
        for corpus in CORPORA
        if (group := speed_bars(results, task, corpus))
    ]
    return [Plots(found)] if found else []


def stated_rows(results: Results) -> list[list[Cell]]:
    """What the backends are set against on the device: cuDF, and the memory limit."""
    if not results.rows("device_text"):
        return []
    references = {
        f"{baseline.NAME}, measured separately": list(map(results.cudf_speed, CORPORA)),
        "memory limit": list(map(results.memory_limit, CORPORA)),
    }
    return [
        [
            Cell(name, look=Look.QUIET),
            *(Cell(units.number(x / 1e9), look=Look.QUIET) if x else NO_FIGURE for x in speeds),
        ]
        for name, speeds in references.items()
        if any(speeds)
    ]


def corpus_table(
    results: Results,
    task: str,
    unit: str,
    show: Show,
    kinds: Sequence[str] = (),
    more: Sequence[Sequence[Cell]] = (),
) -> list[Block]:
    names = results.contenders(task, kinds) if kinds else results.contenders(task)
    rows = {name: [results.find(task, name, corpus) for corpus in CORPORA] for name in names}
    return results.table((unit, *CORPORA), rows, show, more)


def inputs(results: Results, *tasks: str, **wanted: str) -> str:
    """Who was given how much, and whether it was repeated."""
    by_contender: dict[str, list[Row]] = {}
    for task in tasks:
        for row in results.passed(task, **wanted):
            by_contender.setdefault(row.contender, []).append(row)
    by_size: dict[str, list[str]] = {}
    for name, rows in sorted(by_contender.items()):
        least, most = (extreme(row.bytes for row in rows) for extreme in (min, max))
        size = units.size(most)
        size = size if least > 0.95 * most else f"{units.size(least)} to {size}"
        repeated = " of repeated text" * any(row.repeats > 1 for row in rows)
        by_size.setdefault(size + repeated, []).append(name)
    parts = [f"{size} for {', '.join(names)}" for size, names in by_size.items()]
    return f"Input: {'; '.join(parts)}." if parts else ""


def _sweep_plots(results: Results, task: str) -> list[Block]:
    every = [row.speed for row in results.passed(task) if row.bytes]
    found: list[Plot] = []
    for corpus in CORPORA:
        series = {}
        for name in results.contenders(task):
            if rows := [x for x in results.passed(task, contender=name, corpus=corpus) if x.bytes]:
                points = sorted((float(row.bytes), row.speed) for row in rows)
                series[name + results.stale_mark(*rows)] = points
        if series:
            size = crossover(results, corpus) if task == "sweep_host" else None
            found.append(
                plots.lines(
                    f"{results.name}-{task}-{corpus}",
                    f"{corpus}, GB/s",
                    Axis(_SIZE_TICKS, units.size, "input"),
                    Axis(plots.decades(every), lambda speed: f"{speed / 1e9:,g}"),
                    series,
                    (size, "GPU ahead from here") if size else None,
                )
            )
    return [Plots(found)] if found else []
