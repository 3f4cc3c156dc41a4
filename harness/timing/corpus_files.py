"""Rows saved many times over, in the formats that corpora come in."""

import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

PLAIN, PARQUET, ZSTD = "", "parquet", "jsonl.zst"
"""As a benchmark's `case`."""
FILES = 16
"""In a folder."""


def write_corpus(folder: Path, kind: str, rows: list[str], copies: int, files: int = 1) -> Path:
    """Each of the `files` holds `copies` of `rows`."""
    folder.mkdir()
    paths = [folder / f"{number:02}.{kind or 'txt'}" for number in range(files)]
    with ThreadPoolExecutor() as threads:
        list(threads.map(partial(_WRITERS[kind], rows=rows, copies=copies), paths))
    return folder


def _write_plain(path: Path, rows: list[str], copies: int) -> None:
    _write_repeated(path, "".join(f"{row}\n" for row in rows).encode(), copies)


def _write_zstd(path: Path, rows: list[str], copies: int) -> None:
    """A frame for each copy, so that repeating the text does not make it compress better."""
    import pyarrow as pa

    lines = "".join(json.dumps({"text": row}) + "\n" for row in rows).encode()
    _write_repeated(path, pa.compress(lines, "zstd", asbytes=True), copies)


def _write_parquet(path: Path, rows: list[str], copies: int) -> None:
    """A row group for each copy, for the same reason."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    table = pa.table({"text": rows})
    with pq.ParquetWriter(path, table.schema) as writer:
        for _ in range(copies):
            writer.write_table(table)


def _write_repeated(path: Path, content: bytes, copies: int) -> None:
    with path.open("wb") as file:
        file.writelines([content] * copies)


_WRITERS: dict[str, Callable[..., None]] = {
    PLAIN: _write_plain,
    PARQUET: _write_parquet,
    ZSTD: _write_zstd,
}
