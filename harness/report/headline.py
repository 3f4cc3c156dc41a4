"""The opening, and the comparison with other tokenizers."""

from ..clocks import throttled_by
from ..machine import source_key
from ..targets import Mode
from ..timing.contenders import BACKEND, LIMIT, PEER
from ..timing.record import GENERATED_TEXT, OK, WRONG
from . import baseline, bpe, languages, latency, plots, units
from .document import Block, Cell, Look, Paragraph, Plot, Table, Tiles
from .results import CORPORA, Results, fastest
from .throughput import MEMORY_LIMIT, speed_bars, stated_rows

_WHAT_IT_IS = (
    "warppiece is a tokenizer for NVIDIA GPUs that gives exactly Hugging Face's ids, and a "
    "workbench that holds its two kernels, WordPiece and byte-level BPE, in each of CUDA C++, "
    "Numba and Triton."
)
_README_PLOT_WIDTH = 560
_TASKS = {
    "device_text": "GPU memory in, GPU memory out",
    "host_arrow": "An Arrow column in, host memory out",
    "first_pass": "A list of str, first pass",
}


def opening(results: Results, fuzzing_failed: bool) -> list[Block]:
    return [Paragraph(_WHAT_IT_IS), *overview(results, fuzzing_failed)]


def overview(results: Results, fuzzing_failed: bool = False) -> list[Block]:
    said = occasion(results).text
    if table := languages.kernel_table(results):
        sizes = (row.bytes for row in results.passed("device_text", kind=BACKEND))
        size = f", {units.size(most)} of it," if (most := max(sizes, default=0)) else ""
        said += f" The text{size} and its ids stay in GPU memory."
        if languages.FIRST in results.contenders("device_text"):
            said += f" A percentage is of {languages.label(languages.FIRST)}'s speed."
    return [*table, Paragraph(said, Look.QUIET), *_warnings(results, fuzzing_failed)]


def comparison(results: Results) -> list[Block]:
    limit = [Paragraph(MEMORY_LIMIT, Look.QUIET)] * bool(results.memory_limit("english"))
    return [Tiles(_tiles(results)), *_tables(results), *limit]


def occasion(results: Results) -> Paragraph:
    machine, title = results.record.machine, results.record.title
    if gpu := machine["gpu"]:
        title = title.replace(gpu["card"], f"{gpu['card']} with {machine['cores']} CPU cores", 1)
    return Paragraph(f"Measured on {title}, {machine['date'][:10]}.")


def _tables(results: Results) -> list[Block]:
    body: list[list[Cell]] = []
    for task, title in _TASKS.items():
        if names := _worth_showing(results, task):
            body.append([Cell(title)])
            body += [
                [Cell(name), *(_cell(results, task, name, x, names) for x in CORPORA)]
                for name in names
            ]
            body += stated_rows(results) if task == "device_text" else []
    title = f"Speed-up over BertTokenizerFast, to padded {latency.tensor_kind(results)}"
    speedups = latency.speedups(results, title, _worth_showing(results, "padded"))
    of_bpe = bpe.headline(results)
    unit = "WordPiece, " * bool(of_bpe) + "GB/s of input"
    return [*[Table((unit, *CORPORA), body)] * bool(body), *of_bpe, *speedups]


def plot(results: Results) -> Plot | None:
    task = _main_task(results)
    groups = {corpus: bars for corpus in CORPORA if (bars := speed_bars(results, task, corpus))}
    title = f"{_TASKS[task]}: {'GB/s' if task == 'device_text' else 'MB/s'}"
    return plots.bars("headline", title, groups, _README_PLOT_WIDTH) if groups else None


def _main_task(results: Results) -> str:
    return "device_text" if results.rows("device_text") else "first_pass"


def _worth_showing(results: Results, task: str) -> list[str]:
    """Beyond the device's own task, one GPU backend stands for all."""
    names = results.contenders(task, [BACKEND, PEER])
    if task == "device_text":
        return names
    on_gpu = {row.contender for row in results.rows(task) if row.mode == Mode.GPU}
    left_out = {*[name for name in names if name in on_gpu][1:], "reference", "transformers"}
    return [name for name in names if name not in left_out and not name.startswith("cpu-")]


def _cell(results: Results, task: str, name: str, corpus: str, shown: list[str]) -> Cell:
    row = results.find(task, name, corpus)
    cell = results.cell(row, lambda row: units.number(row.speed / 1e9), spread=False)
    rivals = [each for each in results.passed(task, corpus=corpus) if each.contender in shown]
    is_best = row and row is fastest(rivals)
    return cell._replace(look=Look.BEST) if is_best else cell


def _tiles(results: Results) -> list[Cell]:
    task, tiles = _main_task(results), []
    rivals = [row for row in results.passed(task, corpus="english") if row.kind in (BACKEND, PEER)]
    if (best := fastest(rivals)) and best.bytes:
        what = "already on the device" if task == "device_text" else "from a list of str"
        others = [row for row in rivals if row is not best]
        rank = "the fastest" if others else "the only one timed"
        note = f"{best.contender}, {rank} on english {what}{results.stale_mark(best)}"
        tiles.append(Cell(units.speed(best.speed), note))
        if task == "device_text" and (cudf := results.cudf_speed("english")):
            note = f"as fast as {baseline.NAME}, {baseline.APART}"
            tiles.append(Cell(units.times(best.speed / cudf), note))
        elif (second := fastest(others)) and second.bytes:
            note = f"as fast as the next, {second.contender}"
            tiles.append(Cell(units.times(best.speed / second.speed), note))
        if limit := results.memory_limit("english"):
            note = f"of the memory limit of {units.speed(limit)}"
            tiles.append(Cell(f"{best.speed / limit:.0%}", note))
    ran = [row for row in results.rows() if row.kind not in (LIMIT, PEER)]
    exact = sum(row.status == OK for row in ran)
    wrong = sum(row.status == WRONG for row in ran)
    note = "benchmarks of warppiece gave exactly Hugging Face's ids"
    note += ", or tiktoken's" * any(row.model for row in ran)
    if exact < len(ran):
        note += f"; {wrong} gave others, and {len(ran) - exact - wrong} ended in an error"
    look = Look.BAD if exact < len(ran) else Look.PLAIN
    return [*tiles, Cell(f"{exact:,} of {len(ran):,}", note, look)]


def _warnings(results: Results, fuzzing_failed: bool) -> list[Block]:
    found = []
    if fuzzing_failed:
        found.append("The fuzzer found a fault, or missed a planted one: see Correctness.")
    if faults := sum(row.status != OK and row.kind != PEER for row in results.rows()):
        found.append(f"{faults} of warppiece's benchmarks failed: see Correctness.")
    if reasons := {throttled_by(row.facts.get("throttled", 0)) for row in results.rows()} - {""}:
        found.append(f"Figures marked throttled were slowed by {' or '.join(sorted(reasons))}.")
    if results.record.text == GENERATED_TEXT:
        found.append("The text and the vocabulary were generated, so real text will differ.")
    if stale := sorted(
        {source_key(x.contender, x.model) for x in results.rows() if results.is_stale(x)}
    ):
        found.append(f"Figures marked stale are from older source of {', '.join(stale)}.")
    return [Paragraph(text, Look.BAD) for text in found]
