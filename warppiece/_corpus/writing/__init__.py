"""Outputs of one file, in the format that their name gives."""

import json
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from warppiece import _staging as staging
from warppiece.implementations.packing.layout import IDS, MASK, TYPES

from ..batch import WINDOW_TEXT
from ..extras import require
from ..provenance import Record
from ..shape import first_given
from . import claims, npy
from .json_lines import JsonLinesSink
from .megatron import MegatronSink
from .sink import Sink

PARQUET, ARROW, JSONL, NPY, BIN = SUFFIXES = ".parquet", ".arrow", ".jsonl", ".npy", ".bin"

_RECORD, _INDEX = "record", "index"


class Contents(NamedTuple):
    """What an output is to hold."""

    columns: tuple[str, ...]
    kept: Any
    """The schema of the kept columns, if it is known."""
    record: Record
    largest_id: int


def files_of(output: Path) -> dict[str, Path]:
    """The output and every companion that it may have, by what they hold."""
    files, suffix = {IDS: output}, output.suffix.lower()
    if suffix == NPY:
        files |= {name: output.with_suffix(f".{name}{NPY}") for name in npy.DTYPES if name != IDS}
    if suffix == BIN:
        files[_INDEX] = output.with_suffix(".idx")
    if suffix in (NPY, JSONL, BIN):
        files[_RECORD] = output.with_name(f"{output.name}.meta")
    return files


def check_output(
    output: Path, columns: tuple[str, ...], keeps_columns: bool, overwrite: bool
) -> None:
    suffix = output.suffix.lower()
    if suffix not in SUFFIXES:
        raise ValueError(
            f"cannot write {output}: name a {', '.join(SUFFIXES[:-1])} or {SUFFIXES[-1]} file, "
            "or a folder that ends in '/'"
        )
    unfit = {"--keep": keeps_columns, "--window-text": WINDOW_TEXT in columns}
    if suffix == BIN:
        unfit |= {"--pair-column": TYPES in columns, "--pad": MASK in columns}
    if suffix in (NPY, BIN) and (flag := first_given(unfit)):
        raise ValueError(f"{output} cannot hold the columns of {flag}: write Parquet or Arrow")
    if suffix in (PARQUET, ARROW):
        require("pyarrow", f"writing {output}")
    staging.check_free(list(files_of(output).values()), overwrite)


@contextmanager
def open_sink(output: Path | None, contents: Contents, overwrite: bool) -> Iterator[Sink]:
    """None is standard output."""
    if output is None:
        sys.stdout.flush()
        yield JsonLinesSink(sys.stdout.buffer, bare=True)
        sys.stdout.buffer.flush()
        return
    with (
        claims.claim_files(output, files_of(output).values()),
        _file_sink(output, contents, overwrite) as sink,
    ):
        yield sink


@contextmanager
def _file_sink(output: Path, contents: Contents, overwrite: bool) -> Iterator[Sink]:
    columns, kept, record, largest_id = contents
    files, suffix = files_of(output), output.suffix.lower()
    staging.remove_leftovers_of(list(files.values()))
    used = (*columns, npy.OFFSETS, _INDEX, _RECORD)
    unused = [files.pop(name) for name in [*files] if name not in used]
    with staging.staged(list(files.values()), overwrite, unused) as partials, ExitStack() as stack:
        paths = dict(zip(files, partials, strict=True))
        if _RECORD in paths:
            paths.pop(_RECORD).write_text(json.dumps(record, indent=2) + "\n")
        if suffix in (NPY, BIN):
            opened: dict[str, BinaryIO] = {
                name: stack.enter_context(path.open("r+b")) for name, path in paths.items()
            }
            arrays = (
                npy.NpySink(opened)
                if suffix == NPY
                else MegatronSink(opened[IDS], opened[_INDEX], largest_id)
            )
            yield arrays
            arrays.finish()
        elif suffix == JSONL:
            with paths[IDS].open("wb") as file:
                yield JsonLinesSink(file, bare=False)
        else:
            from .tables import table_sink

            with table_sink(paths[IDS], suffix == PARQUET, columns, kept, record) as sink:
                yield sink
