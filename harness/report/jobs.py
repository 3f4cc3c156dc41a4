"""The sections on whole jobs: files to ids, training shards, and embeddings."""

from ..clocks import Clocks
from ..timing.contenders import DATASETS, TRANSFORMERS
from ..timing.corpus_files import FILES, PARQUET, PLAIN, ZSTD
from ..timing.embedding import BATCH_ROWS, MOST_TOKENS
from ..timing.record import Row
from . import units
from .document import Block, Cell, Paragraph, Table, section
from .results import NO_FIGURE, Results, gigabytes, megabytes
from .throughput import inputs

TEXT_FILE, SHARDS, EMBEDDING = "text_file", "shards", "embedding"

_FORMATS = {PLAIN: "text", PARQUET: "Parquet", ZSTD: f"{FILES} .jsonl.zst"}
_NEARLY_AS_FAST = 0.9


def files(results: Results) -> list[Block]:
    return section(
        "Files, to a .npy file",
        [_files_with(results, name) for name in results.contenders(TEXT_FILE)],
        intro="Through encode_files, on English from the page cache, measured once. Speeds are of "
        "the text, however it is stored. The time of each stage is summed over threads. The plain "
        "write is no stage: it is one thread writing the input file, for scale. "
        f"{inputs(results, TEXT_FILE)}",
    )


def _files_with(results: Results, contender: str) -> Table:
    rows = [row for case in _FORMATS if (row := results.find(TEXT_FILE, contender, case=case))]

    def share(row: Row) -> Cell:
        plain = results.figure(TEXT_FILE, row.contender)
        if not (plain and plain.bytes and row.case):
            return NO_FIGURE
        return results.cell(row, lambda row: f"{row.speed / plain.speed:.0%}")

    body = [[Cell("GB/s"), *(results.cell(row, gigabytes) for row in rows)]]
    if any(row.case for row in rows):
        body.append([Cell("of the speed from text"), *map(share, rows)])
    stages = (name for row in rows for name in row.facts if name not in Clocks._fields)
    for stage in dict.fromkeys(stages):
        seconds = (row.facts.get(stage, 0) / 1e6 for row in rows)
        body.append([Cell(stage), *(Cell(units.duration(x)) if x else NO_FIGURE for x in seconds)])
    return Table((contender, *(_FORMATS[row.case] for row in rows)), body)


def shards(results: Results) -> list[Block]:
    def table(case: str) -> list[Block]:
        over = results.figure(SHARDS, DATASETS.name, case=case)

        def gain(row: Row) -> str:
            return units.times(row.speed / over.speed) if over and over.bytes else NO_FIGURE.text

        found = {x: results.find(SHARDS, x, case=case) for x in results.contenders(SHARDS)}
        body = [
            [Cell(name), results.cell(row, megabytes), results.cell(row, gain)]
            for name, row in found.items()
        ]
        return [Table((case, "MB/s", "times datasets"), body)]

    return section(
        "Training shards",
        *map(table, results.cases(SHARDS)),
        intro=f"From {FILES} Parquet files of English to packed rows, with an end-of-text token "
        "after each document, on all cores, measured once. datasets maps tokenizers over the rows "
        "and leaves them in its Arrow cache; the others write Parquet. gigatoken holds all the ids "
        "in memory, and pyarrow writes them. Only warppiece waits until its files are on the disk. "
        f"Repeated text flatters cpu and gigatoken. {inputs(results, SHARDS)}",
    )


def embedding(results: Results) -> list[Block]:
    over = results.figure(EMBEDDING, TRANSFORMERS.name)
    rows = results.rows(EMBEDDING)
    body = [
        [
            Cell(row.contender),
            results.cell(row, lambda row: units.number(row.rows / row.median)),
            results.cell(row, lambda row: results.speedup(row, over), spread=False),
        ]
        for row in rows
    ]
    place = model_place(results)
    return section(
        "Embedding, from start to end",
        [Table(("Tokenizer", "rows a second", "times transformers"), body)] if body else [],
        _verdict(results),
        intro="A list of str to mean-pooled embeddings in host memory, with a model of MiniLM's "
        f"shape on the {place} in {'fp16' if place == 'GPU' else 'fp32'}. Batches have "
        f"{BATCH_ROWS} rows, padded to the longest and cut at {MOST_TOKENS} tokens. The embeddings "
        f"are compared with those behind transformers. {inputs(results, EMBEDDING)}",
    )


def model_place(results: Results) -> str:
    """Where the embedding model ran, whichever tokenizer fed it."""
    return "GPU" if results.has_cuda_tensors(EMBEDDING) else "CPU"


def _verdict(results: Results) -> list[Block]:
    cupy, cpu, theirs = (results.figure(EMBEDDING, x) for x in ("cupy", "cpu", TRANSFORMERS.name))
    if cupy and cpu and cupy.median / cpu.median >= _NEARLY_AS_FAST:
        return [Paragraph("For this job the cpu backend is enough: the model takes the time.")]
    if cpu and theirs and _NEARLY_AS_FAST <= cpu.median / theirs.median <= 1 / _NEARLY_AS_FAST:
        return [Paragraph("Here the model takes nearly all the time, whatever the tokenizer.")]
    return []
