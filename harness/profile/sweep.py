"""A backend's tuning constants, each declared by a comment on its own line of source.

    REFILL_LANES = 8  # sweep: 1, 16

Each of those values takes the place of the last one before the comment, as a planted bug would.
"""

import inspect
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from warppiece.implementations.device import cuda_source
from warppiece.implementations.models.tables import Tables
from warppiece.implementations.registry import backend_class
from warppiece.implementations.sources import IMPLEMENTATIONS, source_files

from ..languages import LANGUAGES
from ..mutants import Patch
from .code import NoCodeError, own_compilers, stand_in_loader

_MARK = re.compile(r"(?:#|//) sweep\b *(?P<model>\(\w+\))?:(?P<values>.*)")
_VALUE = r"\d\w*|[Tt]rue|[Ff]alse"
_CONSTANT = re.compile(
    rf"(?P<start>.*?(?P<name>\w+)(?:: \w+ =| =|(?<=\w) (?=\d)).*?)\b(?P<usual>{_VALUE})(?P<end>\W*)"
)


class Trial(NamedTuple):
    constant: str
    file: str
    usual: str
    value: str
    patch: Patch


def trials(backend: str, tables: Tables) -> list[Trial]:
    """One for each other value of each constant. The rest keep their usual values."""
    model = tables.vocabulary.model
    return [trial for path in _files(backend, tables) for trial in declared_in(path, model)]


def declared_in(path: Path, model: str) -> Iterator[Trial]:
    """In a file that models share, `sweep (bpe):` declares a constant of one of them."""
    name = "/".join(path.parts[-2:])
    for number, line in enumerate(path.read_text("utf-8").splitlines(), start=1):
        if not (mark := _MARK.search(line)) or mark["model"] not in (None, f"({model})"):
            continue
        constant = _CONSTANT.fullmatch(line[: mark.start()])
        values = [value.strip() for value in mark["values"].split(",")]
        if not constant or not all(re.fullmatch(_VALUE, value) for value in values):
            raise ValueError(f"{path}, line {number}: write a sweep as `NAME = 8  # sweep: 4, 16`")
        for value in values:
            edited = f"{constant['start']}{value}{constant['end']}{mark[0]}"
            start = "\n" * (number > 1)  # or it could be the end of another line
            patch = Patch(str(path), {start + line: start + edited})
            yield Trial(constant["name"].lstrip("_"), name, constant["usual"], value, patch)


def _files(backend: str, tables: Tables) -> list[Path]:
    """Its own modules, those of a language that it extends, and the CUDA C++ that it compiles."""
    real, files = backend_class(backend), set(_cuda_files(backend, tables))
    modules = {Path(inspect.getfile(each)).resolve() for each in real.__mro__[:-2]}
    files |= {path for path in modules if IMPLEMENTATIONS not in path.parents}
    for name, language in LANGUAGES.items():
        if issubclass(real, language.backend):
            shared = source_files(tables.vocabulary.model, name)
            files |= {path for path in shared if IMPLEMENTATIONS / name in path.parents}
    return sorted(files)


def _cuda_files(backend: str, tables: Tables) -> list[Path]:
    cuda_source.read_source.cache_clear()
    with (
        mock.patch.object(cuda_source, "read_file", wraps=cuda_source.read_file) as read_file,
        suppress(NoCodeError),
    ):
        loader = stand_in_loader(backend, tables, lambda source, name: None)
        if not own_compilers(loader):
            loader.encode(lambda table: 0, False)
    return [call.args[0].resolve() for call in read_file.call_args_list]
