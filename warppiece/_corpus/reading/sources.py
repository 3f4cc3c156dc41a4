"""From names, folders and patterns to a list of files."""

import glob
import os
import re
import warnings
from collections.abc import Iterable
from pathlib import Path

from warppiece._corpus.reading.model import ARROW, CSV, FORMATS, JSONL, PARQUET, TEXT, TSV, Source
from warppiece._files import PathLike

STANDARD_INPUT = "-"
COMPRESSED_SUFFIXES = (".gz", ".gzip", ".zst", ".zstd", ".bz2", ".xz")

_SUFFIXES = {
    **dict.fromkeys((".txt", ".text", ".log"), TEXT),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), JSONL),
    ".csv": CSV,
    **dict.fromkeys((".tsv", ".tab"), TSV),
    **dict.fromkeys((".parquet", ".pq"), PARQUET),
    **dict.fromkeys((".arrow", ".arrows", ".feather", ".ipc"), ARROW),
}
# `datasets` leaves the rows of each `map` or `filter` in a cache file beside a saved dataset.
_NOT_DATA = re.compile(
    r"(readme|licen[sc]e|dataset_infos?|dataset_dict)(\..*)?|state\.json"
    r"|cache-[0-9a-f]{16}\w*\.arrow",
    re.IGNORECASE,
)
_NAMES_SHOWN = 5


def find_sources(
    inputs: Iterable[PathLike], format: str | None, outputs: list[Path]
) -> list[Source]:
    """Nothing is opened, since a pipe opens only once. Folders and patterns pass over `outputs`."""
    if format is not None and format not in FORMATS:
        raise ValueError(f"--format {format} is not one of {', '.join(FORMATS)}")
    outputs = [output.resolve() for output in outputs]
    sources = []
    for name in [os.fspath(given) for given in inputs]:
        if name == STANDARD_INPUT:
            sources.append(Source("standard input", None, format, None))
            continue
        for path in _expand(name, format, outputs):
            size = path.stat().st_size if path.is_file() else None
            whole = path.absolute() if size is None else path.resolve()
            sources.append(Source(str(path), whole, format or _format_of(path), size))
    if not sources:
        raise ValueError("no input was given")
    if sum(source.path is None for source in sources) > 1:
        raise ValueError("standard input can be read only once")
    return sources


def _expand(name: str, format: str | None, outputs: list[Path]) -> list[Path]:
    path = Path(name)
    if name and path.exists():
        if _is_output(path, outputs):
            raise ValueError(f"{name} is an input, so it cannot be the output or lie in it")
        return _in_folder(path, format, outputs) if path.is_dir() else [path]
    if glob.escape(name) == name:
        raise FileNotFoundError(f"there is no file {name}")
    matches = sorted(map(Path, glob.glob(name, recursive=True)))  # noqa: PTH207
    matches = [match for match in matches if not _is_output(match, outputs)]
    files = []
    for match in matches:
        if not match.is_dir():
            files.append(match)
        elif "**" not in name:  # which lists a folder's files itself
            files += _in_folder(match, format, outputs)
    if not files:
        raise FileNotFoundError(f"no file matches {name}")
    return files


def _in_folder(folder: Path, format: str | None, outputs: list[Path]) -> list[Path]:
    taken, passed = [], []
    for path in _walk(folder, outputs, frozenset()):
        found = _format_of(path)
        is_data = found is not None if format is None else found in (None, format)
        if is_data and not _NOT_DATA.fullmatch(path.name):
            taken.append(path)
        else:
            passed.append(str(path.relative_to(folder)))
    listed = ", ".join(passed[:_NAMES_SHOWN])
    if len(passed) > _NAMES_SHOWN:
        listed += f" and {len(passed) - _NAMES_SHOWN} more"
    if not taken:
        hint = f", only {listed}: name the files, or pass --format" if passed else ""
        raise FileNotFoundError(f"the folder {folder} holds no data files{hint}")
    if passed:
        warnings.warn(f"not taken as data in {folder}: {listed}", stacklevel=2)
    return taken


def _walk(folder: Path, outputs: list[Path], above: frozenset[Path]) -> list[Path]:
    """Unlike `rglob`, it follows links and fails on a folder that it cannot list."""
    if folder.resolve() in above:
        return []
    files = []
    for path in sorted(folder.iterdir()):
        is_hidden = path.name.startswith(".") or path.name in ("_SUCCESS", "__MACOSX")
        if is_hidden or _is_output(path, outputs):
            continue
        files += _walk(path, outputs, above | {folder.resolve()}) if path.is_dir() else [path]
    return files


def _is_output(path: Path, outputs: list[Path]) -> bool:
    return any(map(path.resolve().is_relative_to, outputs))


def _format_of(path: Path) -> str | None:
    if path.suffix.lower() in COMPRESSED_SUFFIXES:
        path = path.with_suffix("")
    return _SUFFIXES.get(path.suffix.lower())
