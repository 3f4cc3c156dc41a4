"""The options of the commands that read files."""

import sys
import warnings
from typing import Annotated, Any

import typer

from warppiece._corpus.reading.model import FORMATS
from warppiece._corpus.summary import Summary
from warppiece._huggingface.loading.precedence import load
from warppiece._huggingface.tokenizer import Tokenizer


def option(help: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, show_default=False)


Inputs = Annotated[
    list[str],
    typer.Argument(
        metavar="INPUT",
        help="Text, JSON Lines, CSV, TSV, Parquet or Arrow, compressed or not: files, "
        "folders, patterns, or - for standard input.",
    ),
]
Model = Annotated[str, option("A hub name, a folder, a vocabulary's file, or tiktoken:NAME.")]
Backend = Annotated[str, option("One that `warppiece backends` lists, or module:Class.")]
Column = Annotated[
    list[str] | None, option("The column that holds the text, or a field such as review.text.")
]
PairColumn = Annotated[list[str] | None, option("The column of each row's second text.")]
Format = Annotated[
    str | None, option(f"One of {', '.join(FORMATS)}, where the name does not tell.")
]
Encoding = Annotated[str | None, option("Of files that are not UTF-8 and have no byte-order mark.")]
Delimiter = Annotated[str | None, option("CSV: one character, or 'tab'.")]
Header = Annotated[bool, option("CSV: with no header, the columns are 1, 2, ...")]
Quotes = Annotated[bool, option("CSV: whether double quotes enclose cells.")]
SkipLines = Annotated[int | None, option("CSV: the lines above the header.")]
SpecialTokens = Annotated[bool, option("Put [CLS] and [SEP], or the model's own, round each row.")]
Eos = Annotated[bool, option("Put the end-of-text token after each row.", "--eos")]
LowerCase = Annotated[
    bool | None,
    option(
        "Overrule the model's setting, as a lone cased vocab.txt needs.",
        "--do-lower-case/--no-lower-case",
    ),
]
TokenizerType = Annotated[
    str | None, option("Load the model as a type such as bert or gpt2, whatever its config says.")
]
Workers = Annotated[int | None, option("Start a local Dask cluster of so many processes.")]
Scheduler = Annotated[
    str | None, option("Run on the Dask cluster at this address.", metavar="ADDRESS")
]
Stages = Annotated[bool, option("Also show the time of each stage.", "--stages")]


def last_column(flag: str, given: list[str] | None) -> str | None:
    if given and len(set(given)) > 1:
        warnings.warn(
            f"only the last {flag} counts, so {given[-1]!r} alone is encoded: see --pair-column "
            "for a second text, and --keep to copy other columns",
            stacklevel=1,
        )
    return given[-1] if given else None


def load_tokenizer(model: str, backend: str, scheduler: str | None, **given: Any) -> Tokenizer:
    settings = {name: value for name, value in given.items() if value is not None}
    if scheduler is None:
        return Tokenizer.from_pretrained(model, backend=backend, hash_seed=0, **settings)
    return Tokenizer(load(model, **settings), backend)  # the backend need only run on the workers


def print_summary(summary: Summary, stages: bool) -> None:
    if stages:
        times = (f"{stage} {seconds:.2f}" for stage, seconds in summary.stage_seconds.items())
        print(f"seconds, summed over threads: {', '.join(times)}", file=sys.stderr)
    print(summary, file=sys.stderr)
