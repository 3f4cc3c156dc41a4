"""`warppiece encode`"""

import sys
from typing import Annotated

from warppiece._corpus.job import encode_files
from warppiece.implementations.registry import AUTO

from . import options
from .options import option


def run(
    inputs: options.Inputs,
    model: options.Model,
    output: Annotated[
        str | None,
        option(
            "A .parquet, .arrow, .jsonl or .npy file, Megatron's .bin, or a folder for Parquet "
            "parts that can be resumed. Without it, rows are printed as JSON.",
            "-o",
            "--output",
        ),
    ] = None,
    overwrite: Annotated[bool, option("Replace the output if it exists.", "--overwrite")] = False,
    backend: options.Backend = AUTO,
    column: options.Column = None,
    pair_column: options.PairColumn = None,
    keep: Annotated[
        list[str] | None, option("Columns to carry through: repeat it, or use commas.")
    ] = None,
    format: options.Format = None,
    encoding: options.Encoding = None,
    delimiter: options.Delimiter = None,
    header: options.Header = True,
    quotes: options.Quotes = True,
    skip_lines: options.SkipLines = None,
    special_tokens: options.SpecialTokens = True,
    max_length: Annotated[int | None, option("Truncate rows to so many tokens.")] = None,
    pad: Annotated[
        bool, option("Pad to --max-length or the model's, with an attention mask.", "--pad")
    ] = False,
    windows: Annotated[
        bool, option("Put the rest of a long row in further rows.", "--windows")
    ] = False,
    stride: Annotated[int, option("The tokens by which windows overlap.")] = 0,
    window_text: Annotated[
        bool, option("Add each window's range of characters, and its text.", "--window-text")
    ] = False,
    whole_words: Annotated[
        bool, option("Start and end windows between words.", "--whole-words")
    ] = False,
    eos: options.Eos = False,
    pack: Annotated[
        int | None, option("Join the rows, and cut them into rows of N tokens.", metavar="N")
    ] = None,
    do_lower_case: options.LowerCase = None,
    tokenizer_type: options.TokenizerType = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    stages: options.Stages = False,
) -> None:
    """Turn files of text into files of token ids."""
    summary = encode_files(
        inputs,
        None if output == "-" else output,
        column=options.last_column("--column", column),
        pair_column=options.last_column("--pair-column", pair_column),
        tok=options.load_tokenizer(
            model, backend, scheduler, do_lower_case=do_lower_case, tokenizer_type=tokenizer_type
        ),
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
        window_text=window_text,
        whole_words=whole_words,
        eos=eos,
        pack=pack,
        tokenizer_type=tokenizer_type,
        overwrite=overwrite,
        workers=workers,
        scheduler=scheduler,
        progress=sys.stderr.isatty() and not (output in (None, "-") and sys.stdout.isatty()),
    )
    options.print_summary(summary, stages)
