"""The sections on all that is not plain speed: hard shapes, start-up and memory."""

from ..timing.contenders import BACKEND
from ..timing.record import Row
from . import baseline, units
from .document import Block, Cell, Look, section
from .results import Results, duration, gigabytes
from .throughput import inputs

SHAPE_TITLES = {
    "one_huge_row": "one huge row",
    "one_byte_rows": "rows of one byte",
    "punctuation": "all punctuation",
    "long_words": "100 random letters a word",
    "unknown_words": "100-character unknown words",
    "cjk": "CJK",
    "thai": "Thai",
    "special_tokens": "a special token in every row",
    "emoji": "runs of 1 to 12 emoji",
    "runs_of_spaces": "runs of 1 to 256 spaces",
    "runs_of_digits": "runs of 1 to 256 digits",
    "words_of_4_kib": "4,096 random letters a word",
    "spaces_of_4_kib": "runs of 4,096 spaces",
    "digits_of_4_kib": "runs of 4,096 digits",
}


def shape_title(case: str) -> str:
    """A case of BPE's starts with its vocabulary."""
    vocabulary, colon, shape = case.rpartition(": ")
    return vocabulary + colon + SHAPE_TITLES.get(shape, shape)


def shapes(results: Results) -> list[Block]:
    def table(task: str, unit: str) -> list[Block]:
        names = results.contenders(task)
        rows = {
            shape_title(case): [results.find(task, name, case=case) for name in names]
            for case in results.cases(task)
        }
        return results.table((unit, *names), rows, gigabytes)

    names = results.contenders("row_counts")
    counts = {
        f"{int(case):,}": [results.find("row_counts", name, case=case) for name in names]
        for case in filter(str.isdecimal, results.cases("row_counts"))
    }
    return section(
        "Hard shapes",
        table("shapes_device", "On the device, GB/s"),
        table("bpe_shapes", "BPE on the device, GB/s"),
        table("shapes_host", "On the host, GB/s"),
        section(
            "Row counts round multiples of 64",
            results.table(("Rows", *names), counts, duration),
            intro="Rows of one letter, already where each backend works: so read down a column, "
            "and not across from a GPU backend to cpu.",
            level=3,
        ),
        intro=inputs(results, "shapes_device", "bpe_shapes", "shapes_host"),
    )


def start_and_memory(results: Results) -> list[Block]:
    tasks = ("cold_start", "warm_start")
    names = dict.fromkeys(name for task in tasks for name in results.contenders(task, [BACKEND]))
    starts = {name: [results.find(task, name) for task in tasks] for name in names}
    builder = {"hash_vocab": [results.find("hash_builder", "hash_vocab")]}
    peaks = {
        name: [results.find("peak_memory", name)] for name in results.contenders("peak_memory")
    }
    stated = (f"{baseline.NAME}, measured separately", f"{baseline.PEAK_MEMORY}×")
    cudf = [[Cell(text, look=Look.QUIET) for text in stated]]

    def peak(row: Row) -> str:
        return units.times(row.facts.get("peak_bytes", 0) / max(row.bytes, 1))

    return [
        *section(
            "Starting",
            results.table(("To the first ids", "cold", "warm"), starts, duration),
            results.table(("Building a cuDF hash file", "time"), builder, duration),
            intro="From starting Python, measured once. A cold start has empty compiler caches; "
            "where there are cores to spare, the cold starts run side by side.",
        ),
        *section(
            "Peak device memory",
            results.table(("Beyond the input", "times the input"), peaks, peak, cudf, spread=False),
            intro="All that a new memory pool took for one call on English: tables, scratch and "
            f"output. {inputs(results, 'peak_memory')}",
        ),
    ]
