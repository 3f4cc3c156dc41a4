"""The README's figures: whole jobs beside Hugging Face, and then the kernels alone."""

from functools import partial
from typing import NamedTuple

from ..timing.calls import WIDTH
from ..timing.contenders import DATASETS, PEER, TOKENIZERS, TOKENIZERS_1, TRANSFORMERS
from ..timing.record import Row
from . import baseline, bpe, headline, jobs, languages, latency, units
from .document import Block, Cell, Paragraph, Plots, Table
from .results import NO_FIGURE, Results, Show, duration, fastest

_OURS = {"cpu": "warppiece, CPU", languages.FIRST: "warppiece, GPU"}
_TOKENIZERS = (TOKENIZERS.name, TOKENIZERS_1)
_OF_HUGGING_FACE = (*_TOKENIZERS, TRANSFORMERS.name, DATASETS.name)


def _speed(row: Row) -> str:
    return units.speed(row.speed)


def _texts_a_second(row: Row) -> str:
    return f"{units.number(row.rows / row.median)} texts/s"


class _Job(NamedTuple):
    title: str
    task: str
    corpus: str = ""
    case: str = ""
    usual: tuple[str, ...] = _TOKENIZERS
    """The releases of the library of Hugging Face's that people use for it."""
    show: Show = _speed


def summary(results: Results) -> list[Block]:
    plot = headline.plot(results)
    return [
        headline.occasion(results),
        *_whole_jobs(results),
        *_kernels(results),
        *([Plots([plot])] if plot else []),
    ]


def _jobs(results: Results) -> list[_Job]:
    def batch(title: str, rows: int) -> _Job:
        title += f" to padded {latency.tensor_kind(results)}"
        return _Job(title, "padded", "english", str(rows), (TRANSFORMERS.name,), duration)

    embedding = f"Embedding, with the model on the {jobs.model_place(results)}"
    return [
        batch("One text", 1),
        batch("1,000 texts", 1000),
        _Job("A list of strings to ids", "first_pass", "english"),
        _Job("A list of strings to GPT-2's ids", bpe.FIRST_PASS, "english", "gpt2"),
        _Job("An Arrow column to ids", "host_arrow", "english"),
        _Job("A text file to a file of ids", jobs.TEXT_FILE),
        _Job("Parquet to GPT-2 training shards", jobs.SHARDS, "", "gpt2", (DATASETS.name,)),
        _Job(embedding, jobs.EMBEDDING, "", "", (TRANSFORMERS.name,), _texts_a_second),
    ]


def _whole_jobs(results: Results) -> list[Block]:
    body = [[Cell(job.title), *_cells(results, job)] for job in _jobs(results)]
    body = [cells for cells in body if set(cells[1:]) != {NO_FIGURE}]
    if not body:
        return []
    return [
        Paragraph(
            "These jobs start with English text in host memory or on disk, and use BERT's "
            f"vocabulary unless they name another. Padded rows have {WIDTH} tokens, and speeds "
            "count bytes of text. A dash means that the job was not measured."
        ),
        Table(("job", "Hugging Face", "fastest other library tried", *_OURS.values()), body),
    ]


def _cells(results: Results, job: _Job) -> list[Cell]:
    def of(row: Row | None, *, named: bool = False) -> Cell:
        cell = results.cell(row, job.show, spread=False)
        if row and named:
            return cell._replace(note=f"{_peer_name(row)} {cell.note}".strip())
        return cell

    find = partial(results.find, job.task, corpus=job.corpus, case=job.case)
    peers = results.passed(job.task, corpus=job.corpus, case=job.case, kind=PEER)
    usual = fastest(row for row in peers if row.contender in job.usual)
    usual = usual or find(job.usual[0])  # if it failed, the cell says so
    other = fastest(row for row in peers if row.contender not in _OF_HUGGING_FACE)
    return [of(usual, named=True), of(other, named=True), *(of(find(name)) for name in _OURS)]


def _peer_name(row: Row) -> str:
    """The two releases of tokenizers differ severalfold in speed."""
    return f"{TOKENIZERS.name} {row.source}" if row.contender in _TOKENIZERS else row.contender


def _kernels(results: Results) -> list[Block]:
    if not (table := languages.kernel_table(results)):
        return []
    said = (
        "When the text is already in GPU memory and the ids stay there, nothing is copied, and "
        f"the kernels set the speed. The default backend, {languages.FIRST}, is the one in "
        f"{languages.label(languages.FIRST)}, and a percentage is of its speed."
    )
    if results.cudf_speed("english"):
        said += f" The chart sets WordPiece beside {baseline.NAME}, {baseline.APART}."
    return [Paragraph(said), *table]
