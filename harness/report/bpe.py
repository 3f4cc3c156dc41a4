"""Byte-level BPE's figures, for each vocabulary and contender."""

from collections.abc import Iterable
from functools import partial

from ..timing.contenders import BACKEND, PEER
from ..timing.texts import BPE_CORPORA
from .document import Block, Cell, Look, Table, section
from .results import NO_FIGURE, Results, Show, fastest, gigabytes, megabytes
from .throughput import inputs

DEVICE_TEXT, FIRST_PASS = "bpe_device_text", "bpe_first_pass"


def measurements(results: Results) -> list[Block]:
    def table(task: str, unit: str, show: Show) -> list[Block]:
        body = []
        for vocabulary in results.cases(task):
            body += [[Cell(vocabulary)], *_rows(results, task, vocabulary, show, spread=True)]
        return [Table((unit, *BPE_CORPORA), body)] if body else []

    is_once = any(row.rounds == 1 for row in results.passed(FIRST_PASS, kind=PEER))
    once = (
        " A peer with no ± was loaded once for the vocabulary, and timed once on each text in "
        "turn, so it may remember words from the earlier ones."
    )
    return section(
        "Byte-level BPE",
        section(
            "BPE of text on the device",
            table(DEVICE_TEXT, "GB/s", gigabytes),
            intro=f"Through encode_ragged, with the ids left there. {inputs(results, DEVICE_TEXT)}",
            level=3,
        ),
        section(
            "BPE of a list of str",
            table(FIRST_PASS, "First pass, MB/s", megabytes),
            intro="To each library's cheapest form of ids in host memory, on all cores, from new "
            f"strings that the tokenizer has not seen.{once * is_once} gigatoken is built for "
            f"far larger files than these. {inputs(results, FIRST_PASS)}",
            level=3,
        ),
        intro="A section that names no model is of WordPiece. Here the oracle is tiktoken for its "
        "own encodings, and tokenizers for the rest. Code is Python's standard library, 100 lines "
        "a row.",
    )


def headline(results: Results) -> list[Block]:
    """The first vocabulary, on the device and from a list. One backend has the others too."""
    rows = partial(_rows, results, show=gigabytes, spread=False)
    names = results.contenders(DEVICE_TEXT, [BACKEND])
    on_device = [
        [Cell(f"{name.text}, {vocabulary}"), *cells]
        for index, vocabulary in enumerate(results.cases(DEVICE_TEXT))
        for name, *cells in rows(DEVICE_TEXT, vocabulary)
        if name.text in (names[:1] if index else names)
    ]
    body = [[Cell("GPU memory in, GPU memory out")], *on_device] if on_device else []
    for vocabulary in results.cases(FIRST_PASS)[:1]:
        body += [[Cell(f"A list of str, first pass, {vocabulary}")], *rows(FIRST_PASS, vocabulary)]
    return [Table(("Byte-level BPE, GB/s of input", *BPE_CORPORA), body)] if body else []


def _rows(
    results: Results, task: str, vocabulary: str, show: Show, spread: bool
) -> Iterable[list[Cell]]:
    def cell(name: str, corpus: str) -> Cell:
        row = results.find(task, name, corpus, vocabulary)
        rivals = results.passed(task, corpus=corpus, case=vocabulary)
        found = results.cell(row, show, spread=spread)
        is_best = len(rivals) > 1 and row is fastest(rivals)
        return found._replace(look=Look.BEST) if is_best else found

    for name in results.contenders(task):
        cells = [cell(name, corpus) for corpus in BPE_CORPORA]
        if set(cells) != {NO_FIGURE}:
            yield [Cell(name), *cells]
