"""A folder of Parquet parts, one for each piece of input.

Each part says what it was made from, so the parts themselves are all the state of a job.
"""

import os
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from warppiece import _staging as staging

from . import lanes
from .pipeline import Job, Pipeline
from .provenance import Record
from .reading import split
from .reading.model import Piece, Reading, Source
from .summary import Report, Summary
from .writing.packed import packing
from .writing.tables import read_record, table_sink

PART_BYTES = 128 << 20
COMPLETE = "_SUCCESS"

_PART_NAME = re.compile(r"part-\d{5,}-of-\d{5,}\.parquet")


class Part(NamedTuple):
    path: Path
    piece: Piece
    origin: Record
    """What identifies its input."""
    file_bytes: int
    """About its share of the input."""


def pieces_of(source: Source, reading: Reading) -> list[Piece]:
    if source.size is None:
        raise ValueError(
            f"{source.name} can be read only once, so it cannot be divided into parts or "
            "resumed: save it to a file first, or write one file without Dask"
        )
    return split(source, reading, PART_BYTES)


def plan(folder: Path, sources: list[Source], job: Job) -> list[Part]:
    found = []
    for source in sources:
        # Before it is read, so that any later change shows.
        stamp = {} if source.size is None else _stamp(source)
        pieces = pieces_of(source, job.reading)
        for piece in pieces:
            origin = stamp | {"format": source.format, "range": [piece.start, piece.stop]}
            origin["kept"] = None if job.schema is None else list(map(str, job.schema.types))
            found.append((piece, origin, (source.size or 0) // len(pieces)))
    digits = max(5, len(str(len(found))))
    return [
        Part(folder.absolute() / f"part-{n:0{digits}}-of-{len(found):05}.parquet", *facts)
        for n, facts in enumerate(found)
    ]


def were_planned_from(folder: Path, sources: list[Source], reading: Reading) -> bool:
    """Whether a folder has parts, and their names count as many as `sources` make."""
    name = next((path.name for path in folder.glob("part-*-of-*.parquet")), None)
    if name is None:
        return False
    count = sum(len(split(source, reading, PART_BYTES)) for source in sources)
    return name.endswith(f"-of-{count:05}.parquet")


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError, PermissionError) as error:
        raise type(error)(f"cannot make the folder {folder}: {error.strerror}") from None


def prepare_folder(folder: Path, parts: list[Part], job: Job, overwrite: bool) -> list[Part]:
    """The parts that are missing. With `overwrite`, all of them."""
    present = _present(folder)
    if not overwrite:
        _check_parts(present, parts, job)
    kept = set() if overwrite else {path.name for path in present}
    missing = [part for part in parts if part.path.name not in kept]
    if missing:
        (folder / COMPLETE).unlink(missing_ok=True)
    for path in present if overwrite else ():
        path.unlink()
    staging.remove_leftovers(folder, "part-*")
    return missing


def finish_folder(folder: Path, parts: list[Part], job: Job) -> None:
    present = _present(folder)
    _check_parts(present, parts, job)  # another job may have written here meanwhile
    if len(present) != len(parts):
        raise RuntimeError(
            f"{folder} has {len(present)} of its {len(parts)} parts: every worker must see the "
            "same folder at the same path"
        )
    staging.remove_leftovers(folder, "part-*")
    (folder / COMPLETE).touch()


def write_part(pipeline: Pipeline, part: Part, report: Report, threads: int) -> None:
    """Safe to repeat, and to run twice at once."""
    job, source = pipeline.job, part.piece.source
    record = job.record | {"input": part.origin}
    with staging.staged([part.path], overwrite=True) as (partial,):
        with (
            table_sink(partial, True, pipeline.shaper.columns, job.schema, record) as table,
            packing(table, job.shape.pack, report) as sink,
        ):
            lanes.run(pipeline, [part.piece], sink, report, threads, part.path.parent)
        if not _stamp(source).items() <= part.origin.items():
            raise ValueError(f"{source.name} changed while it was being read")
        with partial.open("r+b") as file:
            os.fsync(file.fileno())  # a later run trusts it, even after a power cut
    report(Summary(parts_written=1))


def write_parts(pipeline: Pipeline, parts: list[Part], report: Report) -> None:
    """Several at once, since each Parquet file is written by one thread at a time."""
    stop = threading.Event()

    def report_unless_stopped(summary: Summary) -> None:
        if stop.is_set() and not summary.parts_written:
            raise InterruptedError
        report(summary)

    at_once = min(pipeline.threads, len(parts))
    threads = pipeline.threads // at_once
    pool = ThreadPoolExecutor(at_once, "warppiece-parts")
    try:
        tasks = [
            pool.submit(write_part, pipeline, p, report_unless_stopped, threads) for p in parts
        ]
        # In order: a fault then spares the parts before it, and the first one is raised.
        for task in tasks:
            task.result()
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def _stamp(source: Source) -> Record:
    assert source.path is not None
    status = source.path.stat()
    return {"path": str(source.path), "bytes": status.st_size, "modified": status.st_mtime_ns}


def _present(folder: Path) -> list[Path]:
    """Readers of Parquet folders pass over names that start with a dot or an underscore."""
    paths = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "_")))
    for path in paths:
        if not _PART_NAME.fullmatch(path.name):
            raise FileExistsError(
                f"{folder} holds {path.name}, which is not a part: name a new or empty folder"
            )
    return paths


def _check_parts(present: list[Path], parts: list[Part], job: Job) -> None:
    origins = {part.path.name: part.origin for part in parts}
    for path in present:
        if problem := _difference(read_record(path), job.record, origins.get(path.name)):
            raise FileExistsError(
                f"{path} {problem}: pass {staging.OVERWRITE} to start again, or name another folder"
            )


def _difference(found: Record | None, wanted: Record, origin: Record | None) -> str | None:
    if found is None:
        return "is damaged, and would be written again if it were deleted"
    if found.get("format_version") != wanted["format_version"]:
        return f"has format version {found.get('format_version')}"
    if found["tokenizer"]["fingerprint"] != wanted["tokenizer"]["fingerprint"]:
        return (
            f"was made with another vocabulary or other text rules ({found['tokenizer']['name']})"
        )
    if found["options"] != wanted["options"]:
        changed = [
            f"{name}={found['options'].get(name)}"
            for name in found["options"] | wanted["options"]
            if wanted["options"].get(name) != found["options"].get(name)
        ]
        return f"was made with other options ({', '.join(changed)})"
    if origin is None or found.get("input") != origin:
        return "was made from other input, or from a file that has changed since"
    return None
