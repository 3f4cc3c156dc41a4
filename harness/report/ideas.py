"""What each idea in the CUDA kernels bought."""

from typing import NamedTuple

from ..ideas.catalogue import IDEAS, NOTHING
from ..timing.record import Row
from .document import Block, Cell, Fold, Look, Table, section
from .languages import FIRST, MODEL_TITLES
from .results import CORPORA, NO_FIGURE, Results, gigabytes
from .throughput import inputs

TASKS = {"wordpiece": "ideas", "bpe": "bpe_ideas"}
_IN_VIEW = 5


class Loss(NamedTuple):
    """The kernel without one idea."""

    title: str
    rows: list[Row | None]
    shares: dict[str, float]
    """Of the whole kernel's speed, on each text where both have a figure."""


def losses_of(results: Results, model: str) -> list[Loss]:
    """The greatest first."""
    task, found = TASKS[model], []
    for name in results.cases(task):
        rows = [results.find(task, FIRST, corpus, name) for corpus in CORPORA]
        shares = {
            row.corpus: whole.median / row.median
            for row in results.passed(task, contender=FIRST, case=name)
            if (whole := results.figure(task, FIRST, row.corpus, NOTHING.name))
        }
        if name != NOTHING.name:
            title = IDEAS[model][name].title if name in IDEAS[model] else name
            found.append(Loss(title, rows, shares))
    return sorted(found, key=lambda loss: sum(loss.shares.values()) / max(len(loss.shares), 1))


def ideas(results: Results) -> list[Block]:
    rest = [table for model in TASKS for table in _table(results, model, slice(_IN_VIEW, None))]
    return section(
        "What each idea bought",
        *(_table(results, model, slice(_IN_VIEW)) for model in TASKS),
        [Fold("The ideas that bought less", rest)] * bool(rest),
        intro="Each row is the CUDA kernel with one idea replaced by plainer code, and the share "
        "of its speed that is left. The ids stay exact. Ideas overlap, so the losses do not add "
        "up, and a share over 100% is an idea that costs time on that text. A warp takes a segment "
        "of the text at a time, and each of its 32 lanes works on a part of that. "
        f"{inputs(results, *TASKS.values())}",
    )


def _table(results: Results, model: str, which: slice) -> list[Block]:
    if not (losses := losses_of(results, model)[which]):
        return []
    whole = (results.find(TASKS[model], FIRST, corpus, NOTHING.name) for corpus in CORPORA)
    speeds = (results.cell(row, gigabytes, spread=False) for row in whole)
    body = [[Cell("with all, GB/s", look=Look.QUIET), *speeds]]
    for loss in losses:

        def share(row: Row, loss: Loss = loss) -> str:
            return f"{loss.shares[row.corpus]:.0%}" if row.corpus in loss.shares else NO_FIGURE.text

        body.append([Cell(loss.title), *(results.cell(x, share, spread=False) for x in loss.rows)])
    return [Table((f"{MODEL_TITLES[model]} without", *CORPORA), body)]
