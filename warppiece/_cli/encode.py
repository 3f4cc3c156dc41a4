"""`warppiece encode`"""

import sys
import time
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, BinaryIO

import typer

from warppiece._corpus.json_lines import format_rows
from warppiece._corpus.text_lines import check_source, display_name, read_rows
from warppiece._files import atomic_writer, undecodable
from warppiece._tokenizer import Tokenizer
from warppiece.implementations.ragged import Ragged
from warppiece.implementations.registry import AUTO
from warppiece.implementations.text import InvalidUtf8Error


def run(
    inputs: Annotated[
        list[str],
        typer.Argument(metavar="INPUT", help="Text files, a row a line; - is standard input."),
    ],
    model: Annotated[
        str, typer.Option(help="A hub name, a folder, a vocab.txt or a tokenizer.json.")
    ],
    backend: Annotated[
        str, typer.Option(help="One that `warppiece backends` lists, or module:Class.")
    ] = AUTO,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", help="A .jsonl file to write, not standard output."),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the output file if it exists.")
    ] = False,
    special_tokens: Annotated[
        bool, typer.Option(help="Put [CLS] and [SEP], or the model's own, round each row.")
    ] = True,
    do_lower_case: Annotated[
        bool | None,
        typer.Option(
            "--do-lower-case/--no-lower-case",
            help="Overrule the model's setting, as a lone cased vocab.txt needs.",
            show_default=False,
        ),
    ] = None,
) -> None:
    """Turn text into token ids: one JSON array a row."""
    for source in inputs:
        check_source(source)
    if output is not None:
        _check_output(output, overwrite)
    settings = {} if do_lower_case is None else {"do_lower_case": do_lower_case}
    tokenizer = Tokenizer.from_pretrained(model, backend=backend, hash_seed=0, **settings)

    rows = tokens = size = 0
    started = time.perf_counter()
    with nullcontext(sys.stdout.buffer) if output is None else atomic_writer(output) as sink:
        for source in inputs:
            for block, block_size in _encode(tokenizer, source, special_tokens):
                _write_all(sink, format_rows(block, key=None if output is None else "input_ids"))
                rows, tokens, size = rows + len(block), tokens + len(block.ids), size + block_size
        sink.flush()
        if output is not None:
            _check_output(output, overwrite)  # another job may have written it meanwhile
    seconds = time.perf_counter() - started
    print(
        f"{_count(rows, 'row')}, {_count(tokens, 'token')}, backend {tokenizer.backend}, "
        f"{size / 1e6:,.1f} MB in {seconds:.2f} s ({size / 1e6 / seconds:,.1f} MB/s)",
        file=sys.stderr,
    )


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _check_output(output: Path, overwrite: bool) -> None:
    if output.suffix.lower() != ".jsonl":
        raise ValueError(f"cannot write {output}: name a .jsonl file, or leave out -o to print")
    if output.is_file() and not overwrite:
        raise FileExistsError(f"{output} exists: pass --overwrite to replace it")


def _encode(tokenizer: Tokenizer, source: str, special: bool) -> Iterator[tuple[Ragged, int]]:
    """Each block of `source` as ids on the host, with the size of its text."""
    first_line = 1
    for text in read_rows(source):
        try:
            block = tokenizer.encode_ragged(text, add_special_tokens=special)
        except InvalidUtf8Error as error:
            reason = f"{error.reason} at byte {error.byte + 1} of the line"
            raise undecodable(
                display_name(source), first_line + error.row, "utf-8", reason
            ) from None
        first_line += len(text)
        yield block.to_host(), len(text.data)


def _write_all(sink: BinaryIO, data: bytes) -> None:
    """Under `python -u` standard output is a raw file, which may take only part of a write."""
    rest = memoryview(data)
    while rest:
        rest = rest[sink.write(rest) :]
