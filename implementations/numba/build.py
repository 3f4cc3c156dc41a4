"""One build of a kernel."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple

from .compatibility import load_numba_cuda

ENTRY_NAME = "encode"


class Bounds(NamedTuple):
    block_threads: int
    blocks_per_multiprocessor: int


class Build(NamedTuple):
    """A kernel by name, so that one found in the cache needs no import of Numba."""

    model: str
    module: str
    """Its `make_kernel(*constants)` gives the kernel."""
    constants: tuple[Any, ...]
    bounds: Bounds

    def kernel(self) -> Callable[..., None]:
        load_numba_cuda()
        kernel: Callable[..., None] = import_module(self.module).make_kernel(*self.constants)
        return kernel
