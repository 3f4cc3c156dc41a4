"""Loads a Numba kernel from a cache on disk, compiling it if need be, and launches it with CuPy.

Numba's own launch takes several times as long, and has its own idea of the current device and
stream. Its cache misses a change to any file but the kernel's.
"""

import os
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module, metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from warppiece.implementations import disk_cache
from warppiece.implementations.gpu.cupy_runtime import launcher
from warppiece.implementations.gpu.probe import why_cupy_cannot_run
from warppiece.implementations.gpu.runtime import Kernel
from warppiece.implementations.gpu.sources import IMPLEMENTATIONS
from warppiece.implementations.numba.compatibility import load_numba_cuda
from warppiece.reference import hash_file

ENTRY_NAME = "encode"

_INSTALL = "install warppiece's `numba` extra, which serves CUDA 13"
_SERIES = "0.30."  # extension.py and toolchain.py use interfaces that change between series


class Bounds(NamedTuple):
    block_threads: int
    blocks_per_multiprocessor: int


class Build(NamedTuple):
    """A kernel by name, so that one found in the cache needs no import of Numba."""

    module: str
    """Its `make_kernel(*constants)` gives the kernel."""
    constants: tuple[Any, ...]
    bounds: Bounds

    def kernel(self) -> Callable[..., None]:
        load_numba_cuda()
        kernel: Callable[..., None] = import_module(self.module).make_kernel(*self.constants)
        return kernel


@cache
def why_numba_cannot_compile() -> str | None:
    try:
        version = metadata.version("numba-cuda")
    except metadata.PackageNotFoundError:
        return f"numba-cuda is not installed: {_INSTALL}"
    if not version.startswith(_SERIES):
        return f"numba-cuda is version {version}, not {_SERIES}x: {_INSTALL}"
    if os.environ.get("NUMBA_ENABLE_CUDASIM", "0") != "0":
        return "NUMBA_ENABLE_CUDASIM is set, which turns Numba's CUDA compiler off"
    return None


def why_numba_cannot_run() -> str | None:
    return why_numba_cannot_compile() or why_cupy_cannot_run()


def load_kernel(build: Build) -> Kernel:
    """On the current device. Each launch goes to the stream that is current then."""
    import cupy

    return _load_on(cupy.cuda.Device().id, build)


@cache
def _load_on(device: int, build: Build) -> Kernel:
    import cupy

    module = cupy.cuda.Module()
    module.load(machine_code(build, cupy.cuda.Device(device).compute_capability))
    return launcher(module.get_function(ENTRY_NAME))  # which keeps the module loaded


@cache
def machine_code(build: Build, capability: str) -> bytes:
    versions = sys.version, *map(metadata.version, ("numba", "numba-cuda", "cuda-bindings"))
    name = disk_cache.file_name("numba", (build, capability, versions), _sources(build))
    return disk_cache.load_or_compile(
        name, "a numba kernel", lambda: _compile(build, capability), bytes, bytes
    )


def _compile(build: Build, capability: str) -> bytes:
    load_numba_cuda()
    from warppiece.implementations.numba.toolchain import assemble

    return assemble(build.kernel(), build.bounds, capability).cubin


def _sources(build: Build) -> list[Path]:
    """The kernel's files, and those whose constants are compiled into it."""
    entry = find_spec(build.module)
    assert entry and entry.origin
    patterns = ("numba/**/*.py", "tables/*.py", "gpu/chunk.py")
    found = [path for pattern in patterns for path in sorted(IMPLEMENTATIONS.glob(pattern))]
    return [*found, Path(entry.origin), Path(hash_file.__file__)]
