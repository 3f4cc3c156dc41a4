"""Outputs of one file, in the format that their name gives."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from warppiece import _staging as staging
from warppiece.implementations.packing.layout import IDS

from ..extras import require
from ..provenance import Record
from . import claims, npy
from .json_lines import JsonLinesSink
from .sink import Sink

PARQUET, ARROW, JSONL, NPY = SUFFIXES = ".parquet", ".arrow", ".jsonl", ".npy"

_RECORD = "record"


def files_of(output: Path) -> dict[str, Path]:
    """The output and every companion that it may have, by what they hold."""
    files, suffix = {IDS: output}, output.suffix.lower()
    if suffix == NPY:
        files |= {name: output.with_suffix(f".{name}{NPY}") for name in npy.DTYPES if name != IDS}
    if suffix in (NPY, JSONL):
        files[_RECORD] = output.with_name(f"{output.name}.meta")
    return files


def check_output(output: Path, keeps_columns: bool, overwrite: bool) -> None:
    suffix = output.suffix.lower()
    if suffix not in SUFFIXES:
        raise ValueError(
            f"cannot write {output}: name a {', '.join(SUFFIXES[:-1])} or {SUFFIXES[-1]} file, "
            "or a folder that ends in '/'"
        )
    if suffix == NPY and keeps_columns:
        raise ValueError(f"{output} cannot hold the columns of --keep: write Parquet or Arrow")
    if suffix in (PARQUET, ARROW):
        require("pyarrow", f"writing {output}")
    staging.check_free(list(files_of(output).values()), overwrite)


@contextmanager
def open_sink(
    output: Path | None, columns: tuple[str, ...], kept: Any, record: Record, overwrite: bool
) -> Iterator[Sink]:
    """None is standard output."""
    if output is None:
        sys.stdout.flush()
        yield JsonLinesSink(sys.stdout.buffer, bare=True)
        sys.stdout.buffer.flush()
        return
    with (
        claims.claim_files(output, files_of(output).values()),
        _file_sink(output, columns, kept, record, overwrite) as sink,
    ):
        yield sink


@contextmanager
def _file_sink(
    output: Path, columns: tuple[str, ...], kept: Any, record: Record, overwrite: bool
) -> Iterator[Sink]:
    files, suffix = files_of(output), output.suffix.lower()
    staging.remove_leftovers_of(list(files.values()))
    unused = [files.pop(name) for name in [*files] if name not in (*columns, npy.OFFSETS, _RECORD)]
    with staging.staged(list(files.values()), overwrite, unused) as partials:
        paths = dict(zip(files, partials, strict=True))
        if _RECORD in paths:
            paths.pop(_RECORD).write_text(json.dumps(record, indent=2) + "\n")
        if suffix == NPY:
            arrays = npy.NpySink(paths)
            yield arrays
            arrays.finish()
        elif suffix == JSONL:
            with paths[IDS].open("wb") as file:
                yield JsonLinesSink(file, bare=False)
        else:
            from .tables import table_sink

            with table_sink(paths[IDS], suffix == PARQUET, columns, kept, record) as sink:
                yield sink
