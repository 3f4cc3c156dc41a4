"""The two kernels in each language: their speed, and what each language costs."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from ..languages import LANGUAGES
from ..timing.contenders import BACKEND, NAIVE, VARIANT
from ..timing.record import Row
from . import bpe, units
from .document import Block, Cell, Look, Table, section
from .results import CORPORA, NO_FIGURE, Results, duration, gigabytes

FIRST = next(iter(LANGUAGES))
"""The backend that the others are set against."""
PLAIN_TRITON = "triton-plain"
MODEL_TITLES = {"wordpiece": "WordPiece", "bpe": "BPE"}


class Kernel(NamedTuple):
    """One model's rows on the device."""

    title: str
    task: str
    case: str

    @property
    def heading(self) -> Cell:
        return Cell(self.title + f", {self.case}" * bool(self.case))

    def find(self, results: Results, name: str, corpus: str) -> Row | None:
        return results.find(self.task, name, corpus, self.case)

    def ratios(self, results: Results, name: str, other: str) -> list[tuple[Row, float]]:
        """How many times as fast as `other` it is, on each text that both have a figure for."""
        find = partial(results.figure, self.task, case=self.case)
        pairs = ((find(name, corpus), find(other, corpus)) for corpus in CORPORA)
        return [(x, x.speed / y.speed) for x, y in pairs if x and y and x.bytes and y.bytes]


def kernels(results: Results) -> list[Kernel]:
    """BPE is shown with its first vocabulary."""
    tasks = {"wordpiece": "device_text", "bpe": bpe.DEVICE_TEXT}
    return [
        Kernel(MODEL_TITLES[model], task, case)
        for model, task in tasks.items()
        for case in results.cases(task)[:1]
    ]


def label(name: str) -> str:
    """A plug-in is known by its name, or by its class."""
    if name == PLAIN_TRITON:
        return "Plain Triton"
    return LANGUAGES[name].label if name in LANGUAGES else name.rpartition(":")[2]


def kernel_table(results: Results) -> list[Block]:
    names = _names(results, [BACKEND])
    body: list[list[Cell]] = []
    for kernel in kernels(results):
        body += [[kernel.heading], *_speeds(results, kernel, names)]
    return [Table(("GB/s", *map(label, names)), body)] if names else []


def languages(results: Results) -> list[Block]:
    names = _names(results, [BACKEND, VARIANT])
    if not names:
        return []
    body: list[list[Cell]] = []
    for kernel in kernels(results):
        lines = [_fact(kernel.find(results, name, CORPORA[0]), "lines") for name in names]
        more = {"lines of code": lines}
        if not kernel.case:
            more |= _of_wordpiece(results, kernel, names)
        body += [[kernel.heading], *_speeds(results, kernel, names, ", GB/s")]
        body += [[Cell(title), *more[title]] for title in more if set(more[title]) != {NO_FIGURE}]
    plain = " Plain Triton is the same source with its inline PTX switched off."
    return section(
        "The kernel languages",
        [Table(("", *map(label, names)), body)],
        intro="The languages run one algorithm on the same tables, with the same code round the "
        f"kernel.{plain * (PLAIN_TRITON in names)} Lines are those "
        "of every file that the encoding kernel is made from, without blanks, comments, imports "
        "and lone brackets. Numba's count has the dialect that its kernels are written in. "
        "The time for compiling, where given, is a first run's time minus that of a cached run.",
    )


def _names(results: Results, kinds: list[str]) -> list[str]:
    """Ours first, each followed by its variants."""
    found = {x for kernel in kernels(results) for x in results.contenders(kernel.task, kinds)}
    return sorted(found, key=lambda name: (name.partition("-")[0] not in LANGUAGES, name))


def _speeds(
    results: Results, kernel: Kernel, names: list[str], unit: str = ""
) -> Iterator[list[Cell]]:
    for corpus in CORPORA:
        first = results.figure(kernel.task, FIRST, corpus, kernel.case)
        cells = []
        for name in names:
            row = kernel.find(results, name, corpus)
            cell = results.cell(row, gigabytes, spread=False)
            if row and first and first.bytes and row is not first and cell.look is not Look.BAD:
                cell = cell._replace(note=f"{row.speed / first.speed:.0%} {cell.note}".strip())
            cells.append(cell)
        if set(cells) != {NO_FIGURE}:
            yield [Cell(corpus + unit), *cells]


def _of_wordpiece(results: Results, kernel: Kernel, names: list[str]) -> dict[str, list[Cell]]:
    def compile_time(cold: Row) -> str:
        warm = results.figure("warm_start", cold.contender)
        return units.duration(cold.median - warm.median) if warm else NO_FIGURE.text

    def naive(way: str) -> list[Cell]:
        rows = (kernel.find(results, f"{name}{way}-{NAIVE}", CORPORA[0]) for name in names)
        return [results.cell(row, gigabytes, spread=False) for row in rows]

    english = [kernel.find(results, name, CORPORA[0]) for name in names]
    starts = [results.find("cold_start", name) for name in names]
    launches = [results.find("launch", name) for name in names]
    return {
        "of them, the dialect": [_fact(row, "dialect_lines") for row in english],
        "registers a thread": [_fact(row, "registers") for row in starts],
        "compiling": [results.cell(row, compile_time) for row in starts],
        "a call on a tiny text": [results.cell(row, duration, spread=False) for row in launches],
        f"naive, {CORPORA[0]}, GB/s": naive(""),
        "naive in the dialect, GB/s": naive("-dialect"),
    }


def _fact(row: Row | None, name: str) -> Cell:
    return Cell(f"{row.facts[name]:,}") if row and name in row.facts else NO_FIGURE
