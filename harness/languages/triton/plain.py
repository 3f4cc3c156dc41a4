"""The `triton` backend without inline PTX, which shows what Triton's own operations allow."""

import sys
from functools import cache
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from types import ModuleType

from warppiece.implementations import triton
from warppiece.implementations.device.loader import Loader
from warppiece.implementations.device.runtime import Runtime
from warppiece.implementations.models.tables import Tables
from warppiece.implementations.triton.backend import TritonBackend
from warppiece.implementations.triton.launcher import CupyLauncher, Launcher

_COPY = f"{triton.__name__}_plain"
_BPE_REGISTERS = 96
"""Held to the backend's 80, ptxas 12.8 turns this form's correct PTX for NFC into wrong code."""


class PlainTritonBackend(TritonBackend):
    name = "triton-plain"

    def __init__(
        self, tables: Tables, runtime: Runtime | None = None, launcher: Launcher | None = None
    ) -> None:
        super().__init__(tables, runtime)
        self._launcher = launcher or CupyLauncher()

    def _loader(self) -> Loader:
        make = plain_module("backend").TritonLoader
        loader: Loader = make(self._runtime, self.tables, self._launcher)
        return loader


def plain_module(name: str) -> ModuleType:
    """A module of the backend's package, from a second import of it that has the switch off."""
    _import_again()
    return import_module(f"{_COPY}.{name}")


@cache
def _import_again() -> None:
    spec = ModuleSpec(_COPY, None, is_package=True)
    spec.submodule_search_locations = list(triton.__path__)
    sys.modules[_COPY] = module_from_spec(spec)
    vars(import_module(f"{_COPY}.tuning")).update(INLINE_PTX=False)
    vars(import_module(f"{_COPY}.bpe.launch")).update(REGISTERS=_BPE_REGISTERS)
