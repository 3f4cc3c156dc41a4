"""The sections on what lies a step off the usual path, and the search for a loss."""

from collections.abc import Iterator

from ..targets import Mode
from ..timing.contenders import BACKEND, TOKENIZERS, TRANSFORMERS
from ..timing.record import Row
from . import units
from .document import Block, Cell, Table, section
from .latency import tensor_kind
from .results import NO_FIGURE, Results, duration, gigabytes, megabytes
from .throughput import inputs

ON_DEVICE, ON_HOST = "detours_device", "detours_host"
CALLS, CALL_SIZES, SEARCH = "calls", "call_sizes", "search"


def detours(results: Results) -> list[Block]:
    header = ("", "cupy, GB/s", "slow rows", "cpu, MB/s", "tokenizers, MB/s", "cpu's gain")
    cases = dict.fromkeys([*results.cases(ON_HOST), *results.cases(ON_DEVICE)])
    return section(
        "Added tokens, marks and a huge word",
        [Table(header, [_detour(results, case) for case in cases])] if cases else [],
        intro="Half the added tokens are the text's commonest words, as single_word, and half its "
        "commonest pairs of words. The marks are a Javanese word and two accents out of order. "
        "The long token is 200 equals signs and an x, and its text is nothing but equals signs. "
        "WordPiece is bert-base-uncased; BPE is gpt2 for added tokens, and qwen for marks. cupy "
        "has the text on the device, and hands its slow rows to cpu. The others have a first pass "
        f"over a list of str. {inputs(results, ON_DEVICE, ON_HOST)}",
    )


def calls(results: Results) -> list[Block]:
    ours = results.contenders(CALLS, [BACKEND])
    header = ("english", TRANSFORMERS.name, *ours, *(f"{name}'s gain" for name in ours))
    body = [_call(results, case, ours) for case in results.cases(CALLS)]
    sizes = results.cases(CALL_SIZES)
    by_size = {
        name: [results.find(CALL_SIZES, name, case=size) for size in sizes]
        for name in results.contenders(CALL_SIZES)
    }
    intro = (
        f"A list of str to {tensor_kind(results, CALLS)}, padded to the longest row and compared "
        "with those of BertTokenizerFast. The first text of a pair has eight words. Windows have "
        "64 tokens and overlap by 16."
    )
    if results.passed(CALL_SIZES, mode=Mode.GPU):
        intro += (
            " The last table shows from what size of text a GPU pays when the result goes back to "
            "the host."
        )
    return section(
        "Pairs, offsets and windows",
        [Table(header, body)] if body else [],
        results.table(("To NumPy", *(units.size(int(size)) for size in sizes)), by_size, duration),
        intro=intro,
    )


def losses_off_the_path(results: Results) -> Iterator[str]:
    for task, peer in ((ON_HOST, TOKENIZERS.name), (CALLS, TRANSFORMERS.name)):
        for row in results.passed(task, kind=BACKEND):
            theirs = results.figure(task, peer, case=row.case)
            if theirs and theirs.median < row.median:
                by = units.times(row.median / theirs.median) + results.stale_mark(row)
                case = _call_title(row.case) if task == CALLS else row.case
                yield f"{peer} is faster than {row.contender}, by {by}, on {case}."
    yield from _search_losses(results)


def _search_losses(results: Results) -> Iterator[str]:
    """For each backend that `auto` may stand for, and each form of the texts."""
    groups: dict[tuple[str, str], list[Row]] = {}
    for row in results.passed(SEARCH):
        groups.setdefault((row.contender, row.case.rpartition(", ")[2]), []).append(row)
    for (backend, form), rows in groups.items():
        texts, losses = (sum(row.facts[name] for row in rows) for name in ("texts", "losses"))
        worst = max(rows, key=_ratio)
        where = "with no GPU" if backend == "cpu" else "with a GPU"
        size = "as drawn" if form == "as drawn" else "repeated to 64 KiB"
        found = f"Of {texts:,} texts from the fuzzer, {size}, in {len(rows)} of its vocabularies, "
        found += f"tokenizers gave lists of ids sooner than auto {where} "
        found += f"on {losses or 'none'} of them"
        if losses:
            largest = max(row.facts["largest_lost_bytes"] for row in rows)
            found += (
                f", the largest of {units.size(largest)}. The worst is by "
                f"{units.times(_ratio(worst))}: {units.size(worst.bytes)} in {worst.rows:,} "
                f"row{'s' * (worst.rows > 1)} took us {duration(worst)}, with vocabulary "
                f"{worst.case.rpartition(', ')[0].replace(':', '')}"
            )
        yield f"{found}{results.stale_mark(*rows)}."


def _ratio(row: Row) -> float:
    return row.median * 1e9 / max(row.facts["peer_nanoseconds"], 1)


def _detour(results: Results, case: str) -> list[Cell]:
    gpu = results.find(ON_DEVICE, "cupy", case=case)
    cpu, peer = (results.find(ON_HOST, name, case=case) for name in ("cpu", TOKENIZERS.name))
    slow = NO_FIGURE
    if gpu and "slow_rows" in gpu.facts:
        slow = Cell(f"{gpu.facts['slow_rows'] / max(gpu.rows, 1):.2%}")
    speeds = [results.cell(row, megabytes) for row in (cpu, peer)]
    gain = _gain(results, ON_HOST, case, "cpu", TOKENIZERS.name)
    return [Cell(case), results.cell(gpu, gigabytes), slow, *speeds, gain]


def _call(results: Results, case: str, ours: list[str]) -> list[Cell]:
    names = (TRANSFORMERS.name, *ours)
    return [
        Cell(_call_title(case)),
        *(results.cell(results.find(CALLS, name, case=case), duration) for name in names),
        *(_gain(results, CALLS, case, name, TRANSFORMERS.name) for name in ours),
    ]


def _call_title(case: str) -> str:
    shape, _, rows = case.rpartition("-")
    return f"{shape}, {rows} row{'s' * (rows != '1')}"


def _gain(results: Results, task: str, case: str, ours: str, theirs: str) -> Cell:
    row, over = (results.figure(task, name, case=case) for name in (ours, theirs))
    return Cell(results.speedup(row, over), "stale" * results.is_stale(row)) if row else NO_FIGURE
