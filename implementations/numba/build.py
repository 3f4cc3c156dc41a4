"""One build of a kernel."""

import os
from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple

from .compatibility import load_numba_cuda

ENTRY_NAME = "encode"
LINE_INFO = "WARPPIECE_LINE_INFO"


def has_line_info() -> bool:
    """It leaves the instructions as they are, but Numba takes far longer to compile with it."""
    return os.environ.get(LINE_INFO, "0") != "0"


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
