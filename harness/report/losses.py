"""Where warppiece is not the fastest, worked out from the record like all the rest."""

from collections.abc import Iterator
from functools import partial
from itertools import product

from ..targets import Mode
from ..timing.contenders import BACKEND, PEER
from ..timing.record import Row
from . import baseline, bpe, jobs, units
from .costs import shape_title
from .document import Block, Bullets, Paragraph, section
from .real_work import losses_off_the_path
from .results import CORPORA, Results, fastest
from .throughput import crossover

_TASKS = {
    "first_pass": "A list of str, first pass",
    "repeated_pass": "A list of str, repeated pass",
    "one_row": "One row",
    "padded": "Padded tensors",
    bpe.FIRST_PASS: "BPE of a list of str, first pass",
    jobs.SHARDS: "Training shards",
    jobs.EMBEDDING: "Embedding",
}


def losses(results: Results) -> list[Block]:
    found = [*_to_peers(results), *_to_the_cpu(results), *_to_cudf(results), *_cliffs(results)]
    found += losses_off_the_path(results)
    nothing = Paragraph("Nothing in this record is faster than warppiece at the same task.")
    return section("Where we lose", [Bullets(found) if found else nothing])


def _to_peers(results: Results) -> Iterator[str]:
    """For the backends that `auto` chooses."""
    for task, backend in product(_TASKS, ("cupy", "cpu")):
        defeats: dict[tuple[str, str], list[tuple[Row, float]]] = {}
        for corpus, case in dict.fromkeys((row.corpus, row.case) for row in results.rows(task)):
            same = partial(results.passed, task, corpus=corpus, case=case)
            ours, peer = fastest(same(contender=backend)), fastest(same(kind=PEER))
            if ours and peer and peer.speed > ours.speed > 0:
                pair = peer.contender, ours.contender
                defeats.setdefault(pair, []).append((ours, peer.speed / ours.speed))
        for (winner, loser), found in defeats.items():
            rows, ratios = zip(*found, strict=True)
            by = units.span(ratios, units.times)
            texts = ", ".join(dict.fromkeys(row.corpus for row in rows))
            sizes = sorted({int(row.case) for row in rows if row.case.isdecimal()})
            batches = " to ".join(dict.fromkeys(f"{size:,}" for size in sizes[:1] + sizes[-1:]))
            where = f" on {texts}" * bool(texts) + f" in batches of {batches}" * bool(batches)
            if vocabularies := dict.fromkeys(row.case for row in rows if row.model):
                where += f" with {', '.join(vocabularies)}"
            stale = results.stale_mark(*rows)
            yield f"{_TASKS[task]}: {winner} is faster than {loser}{where}, by {by}{stale}."


def _to_the_cpu(results: Results) -> Iterator[str]:
    if not results.passed("sweep_host", mode=Mode.GPU):
        return
    texts: dict[str, list[str]] = {}
    for corpus in CORPORA:
        sizes = [row.bytes for row in results.passed("sweep_host", contender="cpu", corpus=corpus)]
        size = crossover(results, corpus)
        if sizes and size is None:
            texts.setdefault("at the largest size tried", []).append(corpus)
        elif size and min(sizes) < size / 2:
            texts.setdefault(f"below {units.size(size)}", []).append(corpus)
    for where, corpora in texts.items():
        yield f"From host memory, cpu beats the GPU {where} on {', '.join(corpora)}."


def _to_cudf(results: Results) -> Iterator[str]:
    for row in results.passed("device_text", kind=BACKEND):
        if (cudf := results.cudf_speed(row.corpus)) and cudf > row.speed > 0:
            ratio = units.times(cudf / row.speed) + results.stale_mark(row)
            yield f"{baseline.NAME}'s stated speed on {row.corpus} is {ratio} {row.contender}'s."


def _cliffs(results: Results) -> Iterator[str]:
    for name in results.contenders("shapes_device"):
        yield from _worst_shape(results, name, "shapes_device", "device_text", "WordPiece")
    for name in results.contenders("bpe_shapes"):
        yield from _worst_shape(results, name, "bpe_shapes", bpe.DEVICE_TEXT, "BPE")


def _worst_shape(results: Results, name: str, task: str, on_text: str, model: str) -> Iterator[str]:
    if not (shapes := results.passed(task, contender=name)):
        return
    worst = min(shapes, key=lambda row: row.speed)
    vocabulary, _, shape = worst.case.rpartition(": ")
    usual = results.figure(on_text, name, "english", vocabulary)
    if usual and worst.speed < usual.speed:
        yield (
            f"{name}'s slowest hard shape for {model} is {shape_title(shape)}: "
            f"{units.speed(worst.speed)}{f' with {vocabulary}' * bool(vocabulary)}, or "
            f"{units.percent(worst.speed / usual.speed)} of its speed on "
            f"english{results.stale_mark(usual, worst)}."
        )
