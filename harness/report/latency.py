"""The sections on small batches."""

from collections.abc import Iterable
from functools import partial

from ..timing.calls import WIDTH
from ..timing.contenders import BACKEND
from ..timing.record import Row
from . import baseline, plots, units
from .document import Block, Cell, Look, Plots, Table, section
from .plots import Axis
from .results import CORPORA, Results, duration

BATCHES = tuple(baseline.PUBLISHED_SPEEDUPS)
BATCH_TITLES = tuple(f"{rows:,} row{'s' * (rows > 1)}" for rows in BATCHES)
SPEEDUP_TITLE = "Times as fast as BertTokenizerFast"

_FILES = {"hash": "hash file", "vocab": "vocab.txt"}


def tensor_kind(results: Results, task: str = "padded") -> str:
    return "CUDA tensors" if results.has_cuda_tensors(task) else "tensors on the host"


def speedup(results: Results, row: Row) -> str:
    rows = row.case.rpartition("-")[2]
    return results.speedup(row, results.figure(row.task, "transformers", row.corpus, rows))


def speedups(results: Results, title: str, names: Iterable[str]) -> list[Block]:
    rows = {_label(name): _batches(results, name) for name in names if name != "transformers"}
    return results.table((title, *BATCH_TITLES), rows, partial(speedup, results), spread=False)


def padded(results: Results) -> list[Block]:
    names = results.contenders("padded")
    rows = {_label(name): _batches(results, name) for name in names}
    return section(
        f"A list of str, to padded {tensor_kind(results)}",
        _plots(results),
        results.table(("english", *BATCH_TITLES), rows, duration),
        speedups(results, SPEEDUP_TITLE, names),
        intro=f"The first rows of a text, truncated and padded to {WIDTH} tokens; the same rows in "
        "every round. transformers is BertTokenizerFast, which spends much of its time building "
        "tensors from lists. So tokenizers, the library under it, is shown alone, making none.",
    )


def cudf_table(results: Results) -> list[Block]:
    def ours(call: str) -> dict[str, list[Row | None]]:
        return {
            f"{name}, {title}": [find(name, f"{call}-{file}-{count}") for count in BATCHES]
            for name in results.contenders("cudf_table", [BACKEND])
            for file, title in _FILES.items()
        }

    def find(name: str, case: object) -> Row | None:
        return results.find("cudf_table", name, case=case)

    groups = {
        "BertTokenizerFast": {"transformers": [find("transformers", count) for count in BATCHES]},
        "SubwordTokenizer": ours("class"),
        "subword_tokenize": ours("function"),
    }
    times: list[list[Cell]] = []
    for title, rows in groups.items():
        times.append([Cell(title)])
        times += [[Cell(x), *(results.cell(row, duration) for row in rows[x])] for x in rows]
    published = ("cuDF, as published", *(f"{x:g}×" for x in baseline.PUBLISHED_SPEEDUPS.values()))
    return section(
        "cuDF's table, again",
        [Table(("english", *BATCH_TITLES), times)] if results.rows("cudf_table") else [],
        results.table(
            ("SubwordTokenizer over BertTokenizerFast", *BATCH_TITLES),
            ours("class"),
            partial(speedup, results),
            more=[[Cell(text, look=Look.QUIET) for text in published]],
            spread=False,
        ),
        intro="cuDF's two calls, with truncation. As in cuDF's own table, a GPU backend starts "
        "with the text on the device and BertTokenizerFast with a list. cpu starts with bytes and "
        f"offsets, and its arrays stay on the host. {baseline.HOW_PUBLISHED}",
    )


def _batches(results: Results, name: str) -> list[Row | None]:
    return [results.find("padded", name, "english", count) for count in BATCHES]


def _label(name: str) -> str:
    return f"{name}, making no tensors" if name == "tokenizers" else name


def _plots(results: Results) -> list[Block]:
    every = [row.median for row in results.passed("padded")]
    found = []
    for corpus in CORPORA:
        series = {}
        for name in results.contenders("padded"):
            rows = [results.figure("padded", name, corpus, count) for count in BATCHES]
            points = [(count, row.median) for count, row in zip(BATCHES, rows, strict=True) if row]
            if points:
                series[name + results.stale_mark(*filter(None, rows))] = points
        if series:
            x_axis = Axis(BATCHES, lambda count: f"{count:,}", "rows")
            y_axis = Axis(plots.decades(every), _round_duration)
            name, title = f"{results.name}-padded-{corpus}", f"{corpus}, time a call"
            found.append(plots.lines(name, title, x_axis, y_axis, series))
    return [Plots(found)] if found else []


def _round_duration(seconds: float) -> str:
    figure, unit = units.duration(seconds).split()
    return f"{float(figure.replace(',', '')):g} {unit}"
