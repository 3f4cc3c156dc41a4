"""Puts a mutant's edits into this process. No file changes, and there is no way back."""

import sys
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from importlib import import_module

from warppiece.implementations.device import cuda_source
from warppiece.implementations.sources import IMPLEMENTATIONS

_ORIGINAL_READER = cuda_source.read_source


class PlantingError(RuntimeError):
    """The source has changed under a mutant."""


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
    """From the root of the repository."""
    edits: dict[str, str]
    """Each fragment, which occurs once, and what replaces it."""
    needs: Needs = Needs.NOTHING
    backend: str = "cupy"
    model: str = "wordpiece"

    def original(self) -> str:
        return (IMPLEMENTATIONS.parent / self.file).read_text("utf-8")

    def apply(self, source: str) -> str:
        for old, new in self.edits.items():
            if (count := source.count(old)) != 1:
                raise PlantingError(f"{self.name}: {self.file} has {old!r} {count} times, not once")
            source = source.replace(old, new)
        return source

    def read_source(self, name: str, **defines: int | str) -> str:
        """A kernel's source, with the bug if the kernel includes its file."""
        source = _ORIGINAL_READER(name, **defines)
        is_included = f'#line 1 "{self.file.removeprefix("implementations/")}"' in source
        return self.apply(source) if is_included else source


def plant(mutant: Mutant) -> None:
    mutated = mutant.apply(mutant.original())
    if mutant.file.endswith(".py"):
        _replace_module("warppiece." + mutant.file.removesuffix(".py").replace("/", "."), mutated)
    else:
        _replace_everywhere({"read_source": (_ORIGINAL_READER, cache(mutant.read_source))})


def _replace_module(name: str, source: str) -> None:
    """Run `source` as the module, and give its importers the new functions and classes."""
    namespace = vars(import_module(name))
    old = {key: value for key, value in namespace.items() if callable(value)}
    exec(compile(source, namespace["__file__"], "exec"), namespace)
    _replace_everywhere({key: (value, namespace[key]) for key, value in old.items()})


def _replace_everywhere(changes: dict[str, tuple[object, object]]) -> None:
    for module in list(sys.modules.values()):
        if getattr(module, "__name__", "").startswith("warppiece."):
            for key in changes.keys() & vars(module).keys():
                old, new = changes[key]
                if vars(module)[key] is old:
                    vars(module)[key] = new
