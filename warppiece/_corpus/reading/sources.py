"""From names, folders and patterns to a list of files."""

import glob
import os
import re
import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from urllib.parse import unquote

from warppiece._files import PathLike, refuse_uri

from .model import ARROW, CSV, FORMATS, JSONL, PARQUET, TEXT, TSV, Source, fold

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
_SPARK_FILES = re.compile(r"_(common_)?metadata|_(started|committed)_\w+")
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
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
        found = _expand(name, format, outputs)
        if all(aside for _, aside in found):
            warnings.warn(
                f"{name} has data only under names that start with '_', which are read although "
                f"they may hold unfinished work: {_listed([str(aside) for _, aside in found])}",
                stacklevel=2,
            )
            found = [(path, None) for path, _ in found]
        for path, aside in found:
            size = path.stat().st_size if path.is_file() else None
            whole = path.absolute() if size is None else path.resolve()
            sources.append(Source(str(path), whole, format or _format_of(path), size, aside))
    if not sources:
        raise ValueError("no input was given")
    if sum(source.path is None for source in sources) > 1:
        raise ValueError("standard input can be read only once")
    return sources


def without_asides(sources: list[Source]) -> list[Source]:
    """Spark and Delta keep logs, and second copies of rows, in folders that start with `_`."""
    if asides := [source.aside for source in sources if source.aside]:
        message = f"passed over, since their names start with '_': {_listed(asides)}"
        if any(Path(aside).name == "_delta_log" for aside in asides):
            message += "; without its log, rows that a Delta table has dropped are read too"
        warnings.warn(message, stacklevel=3)
    return [source for source in sources if not source.aside]


def warn_of_changes(sources: list[Source]) -> None:
    """Not an error, since a log that is still growing is worth reading."""
    for source in sources:
        with suppress(FileNotFoundError):
            if source.path and source.size and source.path.stat().st_size != source.size:
                message = f"{source.name} changed while it was being read: rows may be missing"
                warnings.warn(message, stacklevel=3)


def partition_of(source: Source, names: Sequence[str]) -> dict[str, str | None]:
    """The values that folders such as `year=2024` give to any of `names`."""
    pairs = (part.partition("=") for part in Path(source.name).parent.parts)
    values = {fold(unquote(key)): unquote(value) for key, sign, value in pairs if sign}
    found = {name: values[fold(name)] for name in names if fold(name) in values}
    return {name: None if value == _NULL_PARTITION else value for name, value in found.items()}


def _expand(name: str, format: str | None, outputs: list[Path]) -> list[tuple[Path, str | None]]:
    """Each file, with its `Source.aside`."""
    path = Path(name)
    if name and path.exists():
        if _is_output(path, outputs):
            raise ValueError(f"{name} is an input, so it cannot be the output or lie in it")
        files = _in_folder(path, path, format, outputs) if path.is_dir() else [path]
        return [(file, _aside(file, path)) for file in files]
    refuse_uri(name, "download it or mount its store, or pipe it in and name - as the input")
    if glob.escape(name) == name:
        raise FileNotFoundError(f"there is no file {name}")
    matches = sorted(map(Path, glob.glob(name, recursive=True)))  # noqa: PTH207
    matches = [match for match in matches if not _is_output(match, outputs)]
    files = []
    for match in matches:
        if not match.is_dir():
            files.append(match)
        elif "**" not in name:  # which lists a folder's files itself
            files += _in_folder(match, path, format, outputs)
    if not files:
        raise FileNotFoundError(f"no file matches {name}")
    return [(file, _aside(file, path)) for file in files]


def _aside(path: Path, given: Path) -> str | None:
    """A name that starts with `_` is data if the user spelled it out, or if it is a partition."""
    spelled = [part for part in given.parts if part.startswith("_")]
    for count, part in enumerate(path.parts, 1):
        is_marked = (
            part.startswith("_") if count < len(path.parts) else _SPARK_FILES.fullmatch(part)
        )
        is_spelled = part in spelled or any(fnmatch(part, pattern) for pattern in spelled)
        if is_marked and not is_spelled and "=" not in part:
            return str(Path(*path.parts[:count]))
    return None


def _in_folder(folder: Path, given: Path, format: str | None, outputs: list[Path]) -> list[Path]:
    taken, passed = [], []
    for path in _walk(folder, outputs, frozenset()):
        found = _format_of(path)
        is_data = found is not None if format is None else found in (None, format)
        if is_data and not _NOT_DATA.fullmatch(path.name):
            taken.append(path)
        elif not _aside(path.parent / "file", given):  # such a folder has a warning of its own
            passed.append(str(path.relative_to(folder)))
    if not taken and not _aside(folder / "file", given):
        hint = f", only {_listed(passed)}: name the files, or pass --format" if passed else ""
        raise FileNotFoundError(f"the folder {folder} holds no data files{hint}")
    if passed:
        warnings.warn(f"not taken as data in {folder}: {_listed(passed)}", stacklevel=2)
    return taken


def _listed(names: list[str]) -> str:
    names = list(dict.fromkeys(names))
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(names[:_NAMES_SHOWN]) + more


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
