"""`warppiece encode`"""

import sys
import warnings
from typing import Annotated, Any

import typer

from warppiece._corpus.job import encode_files
from warppiece._corpus.reading.model import FORMATS
from warppiece._huggingface.loading.precedence import load
from warppiece._huggingface.tokenizer import Tokenizer
from warppiece.implementations.registry import AUTO


def _option(help: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, show_default=False)


def run(
    inputs: Annotated[
        list[str],
        typer.Argument(
            metavar="INPUT",
            help="Text, JSON Lines, CSV, TSV, Parquet or Arrow, compressed or not: files, "
            "folders, patterns, or - for standard input.",
        ),
    ],
    model: Annotated[str, _option("A hub name, a folder, a vocabulary's file, or tiktoken:NAME.")],
    output: Annotated[
        str | None,
        _option(
            "A .parquet, .arrow, .jsonl or .npy file, or a folder for Parquet parts that can be "
            "resumed. Without it, rows are printed as JSON.",
            "-o",
            "--output",
        ),
    ] = None,
    overwrite: Annotated[bool, _option("Replace the output if it exists.", "--overwrite")] = False,
    backend: Annotated[
        str, _option("One that `warppiece backends` lists, or module:Class.")
    ] = AUTO,
    column: Annotated[
        list[str] | None, _option("The column that holds the text, or a field such as review.text.")
    ] = None,
    keep: Annotated[
        list[str] | None, _option("Columns to carry through: repeat it, or use commas.")
    ] = None,
    format: Annotated[
        str | None, _option(f"One of {', '.join(FORMATS)}, where the name does not tell.")
    ] = None,
    encoding: Annotated[
        str | None, _option("Of files that are not UTF-8 and have no byte-order mark.")
    ] = None,
    delimiter: Annotated[str | None, _option("CSV: one character, or 'tab'.")] = None,
    header: Annotated[bool, _option("CSV: with no header, the columns are 1, 2, ...")] = True,
    quotes: Annotated[bool, _option("CSV: whether double quotes enclose cells.")] = True,
    skip_lines: Annotated[int | None, _option("CSV: the lines above the header.")] = None,
    special_tokens: Annotated[
        bool, _option("Put [CLS] and [SEP], or the model's own, round each row.")
    ] = True,
    max_length: Annotated[int | None, _option("Truncate rows to so many tokens.")] = None,
    pad: Annotated[
        bool, _option("Pad to --max-length or the model's, with an attention mask.", "--pad")
    ] = False,
    windows: Annotated[
        bool, _option("Put the rest of a long row in further rows.", "--windows")
    ] = False,
    stride: Annotated[int, _option("The tokens by which windows overlap.")] = 0,
    do_lower_case: Annotated[
        bool | None,
        _option(
            "Overrule the model's setting, as a lone cased vocab.txt needs.",
            "--do-lower-case/--no-lower-case",
        ),
    ] = None,
    tokenizer_type: Annotated[
        str | None,
        _option("Load the model as a type such as bert or gpt2, whatever its config says."),
    ] = None,
    workers: Annotated[
        int | None, _option("Start a local Dask cluster of so many processes.")
    ] = None,
    scheduler: Annotated[
        str | None, _option("Run on the Dask cluster at this address.", metavar="ADDRESS")
    ] = None,
    stages: Annotated[bool, _option("Also show the time of each stage.", "--stages")] = False,
) -> None:
    """Turn files of text into files of token ids."""
    if column and len(set(column)) > 1:
        warnings.warn(
            f"only the last --column counts, so {column[-1]!r} alone is encoded: see --keep to "
            "copy other columns",
            stacklevel=1,
        )
    given = {"do_lower_case": do_lower_case, "tokenizer_type": tokenizer_type}
    settings: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if scheduler is None:
        tokenizer = Tokenizer.from_pretrained(model, backend=backend, hash_seed=0, **settings)
    else:  # the backend need only run on the workers
        tokenizer = Tokenizer(load(model, **settings), backend)
    summary = encode_files(
        inputs,
        None if output == "-" else output,
        tokenizer,
        column[-1] if column else None,
        keep=[name.strip() for names in keep or () for name in names.split(",")],
        format=format,
        encoding=encoding,
        delimiter=delimiter,
        header=header,
        quotes=quotes,
        skip_lines=skip_lines,
        add_special_tokens=special_tokens,
        max_length=max_length,
        padding=pad,
        windows=windows,
        stride=stride,
        tokenizer_type=tokenizer_type,
        overwrite=overwrite,
        workers=workers,
        scheduler=scheduler,
        progress=sys.stderr.isatty() and not (output in (None, "-") and sys.stdout.isatty()),
    )
    if stages:
        times = (f"{stage} {seconds:.2f}" for stage, seconds in summary.stage_seconds.items())
        print(f"seconds, summed over threads: {', '.join(times)}", file=sys.stderr)
    print(summary, file=sys.stderr)
