"""The figures of `batch_decode`, beside those of transformers."""

from ..timing.contenders import DECODER, TRANSFORMERS
from .document import Block, Cell, Table, section
from .results import NO_FIGURE, Results, megabytes
from .throughput import inputs

RAGGED, LISTS = "decode_ragged", "decode_lists"

_HEADER = ("MB/s", "a Ragged", "lists", "transformers, lists", "gain, Ragged", "gain, lists")


def measurements(results: Results) -> list[Block]:
    cases = sorted({*results.cases(RAGGED), *results.cases(LISTS)})
    return section(
        "Decoding",
        [Table(_HEADER, [_row(results, case) for case in cases])] if cases else [],
        intro="batch_decode of the ids of English text, from host memory to a list of str, with "
        "the table already built. Speeds are of the text that was encoded. Skip stands for "
        "skip_special_tokens, and clean for clean_up_tokenization_spaces. The texts are compared "
        f"with those of transformers. {inputs(results, RAGGED, LISTS)}",
    )


def _row(results: Results, case: str) -> list[Cell]:
    ours = [(task, DECODER.name) for task in (RAGGED, LISTS)]
    theirs = LISTS, TRANSFORMERS.name
    speeds = [results.cell(results.find(*run, case=case), megabytes) for run in (*ours, theirs)]
    over = results.figure(*theirs, case=case)
    gains = [
        Cell(results.speedup(row, over), "stale" * results.is_stale(row)) if row else NO_FIGURE
        for row in (results.figure(*run, case=case) for run in ours)
    ]
    return [Cell(case), *speeds, *gains]
