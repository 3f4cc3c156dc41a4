"""Puts edits to the real source into this process. No file changes.

Edited code is never stored under the name of the real code, nor the reverse: CUDA C++ and Triton
are cached by their text, and Numba's kernels by their files, to which the edits are added here.
"""

import linecache
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from warppiece.implementations.device import cuda_source
from warppiece.implementations.host import disk_cache
from warppiece.implementations.sources import IMPLEMENTATIONS

_ROOT = IMPLEMENTATIONS.parent


class PlantingError(RuntimeError):
    """The source has changed under a patch."""


@dataclass(frozen=True)
class Patch:
    file: str
    """From the root of the repository, or a plug-in's by its whole path."""
    edits: Mapping[str, str]
    """Each fragment, which occurs once, and what replaces it."""

    def original(self) -> str:
        return (_ROOT / self.file).read_text("utf-8")

    def apply(self, source: str) -> str:
        return apply_edits(source, self.edits, self.file)


def apply_edits(source: str, edits: Mapping[str, str], where: str) -> str:
    for old, new in edits.items():
        if (count := source.count(old)) != 1:
            raise PlantingError(f"{where} has {old!r} {count} times, not once")
        source = source.replace(old, new)
    return source


class Needs(StrEnum):
    NOTHING = "nothing"
    EMULATOR = "emulator"
    """A GPU would show the bug only by chance, or would be left spinning."""
    SANITIZER = "sanitizer"
    """No answer changes, so only the emulator under AddressSanitizer can see it."""


@dataclass(frozen=True)
class Mutant:
    name: str
    bug: str
    file: str
    edits: Mapping[str, str]
    needs: Needs = Needs.NOTHING
    backend: str = "cupy"
    model: str = "wordpiece"

    @property
    def patch(self) -> Patch:
        return Patch(self.file, self.edits)


def plant(*patches: Patch) -> None:
    """For the rest of the process, which must not have loaded a kernel yet."""
    texts = _patched(patches)
    modules = {path: text for path, text in texts.items() if path.suffix == ".py"}
    _read_cuda_with(texts)
    _name_machine_code_after(modules)
    for path, text in modules.items():
        if module := next((x for x in list(sys.modules.values()) if _is_of(x, path)), None):
            _run_again(module, text)
    sys.meta_path.insert(0, _Finder(modules))


@contextmanager
def patched_cuda(*patches: Patch) -> Iterator[None]:
    """CUDA C++ that is compiled meanwhile has the edits. A backend compiles at its first call."""
    if python := [patch.file for patch in patches if patch.file.endswith(".py")]:
        raise PlantingError(f"{python[0]} cannot be put back, so it needs `plant`")
    earlier = cuda_source.read_file
    _read_cuda_with(_patched(patches))
    try:
        yield
    finally:
        cuda_source.read_file = earlier
        cuda_source.read_source.cache_clear()


def _patched(patches: Iterable[Patch]) -> dict[Path, str]:
    texts: dict[Path, str] = {}
    for patch in patches:
        path = _ROOT / patch.file
        texts[path] = patch.apply(texts[path] if path in texts else patch.original())
    return texts


def _read_cuda_with(texts: Mapping[Path, str]) -> None:
    read = cuda_source.read_file
    cuda_source.read_file = lambda path: texts[path] if path in texts else read(path)
    cuda_source.read_source.cache_clear()


def _name_machine_code_after(texts: Mapping[Path, str]) -> None:
    name_of = disk_cache.file_name

    def file_name(stem: str, facts: object, sources: Iterable[Path]) -> str:
        sources = [source.resolve() for source in sources]
        edited = [texts[source] for source in sources if source in texts]
        return name_of(stem, (facts, edited) if edited else facts, sources)

    disk_cache.file_name = file_name


def _is_of(module: object, path: Path) -> bool:
    file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
    return isinstance(file, str) and file.endswith(path.name) and Path(file).resolve() == path


def _compile(text: str, file: str) -> CodeType:
    # Triton reads a function's source again, through this cache. An entry with no time stays.
    linecache.cache[file] = len(text), None, text.splitlines(keepends=True), file
    return compile(text, file, "exec", dont_inherit=True)


class _Loader(SourceFileLoader):
    """It neither reads nor writes bytecode."""

    text: str

    def get_code(self, fullname: str) -> CodeType:
        return _compile(self.text, self.path)


@dataclass(frozen=True)
class _Finder:
    """Leaves a module to be imported in its turn, since a kernel's may need preparing for."""

    texts: Mapping[Path, str]

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if not any(name.rpartition(".")[2] in (x.stem, x.parent.name) for x in self.texts):
            return None
        # A package that is installed as editable may have a finder of its own.
        specs = (x.find_spec(name, path) for x in sys.meta_path if not isinstance(x, _Finder))
        spec = next(filter(None, specs), None)
        if not spec or (file := Path(str(spec.origin)).resolve()) not in self.texts:
            return None
        spec.loader = loader = _Loader(name, str(spec.origin))
        loader.text = self.texts[file]
        return spec


def _run_again(module: ModuleType, text: str) -> None:
    """Run `text` as the module, and give its importers the new functions and classes."""
    new = vars(module)
    old = new.copy()
    exec(_compile(text, new["__file__"]), new)
    for key, value in old.items():
        if isinstance(value, int) and new[key] != value:
            raise PlantingError(f"other modules may have read {key} already: edit where it is used")
    for name, importer in list(sys.modules.items()):
        if name.startswith("warppiece."):
            for key in old.keys() & vars(importer).keys():
                if callable(old[key]) and vars(importer)[key] is old[key]:
                    vars(importer)[key] = new[key]
