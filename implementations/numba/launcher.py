"""Loads a Numba kernel from a cache on disk, compiling it if need be, and launches it with CuPy.

Numba's own launch takes several times as long, and has its own idea of the current device and
stream. Its cache misses a change to any file but the kernel's.
"""

import os
import sys
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from ..device.cupy_runtime import capability, launcher, load_function
from ..device.probe import why_cupy_cannot_run
from ..device.runtime import Kernel
from ..host import disk_cache
from ..sources import source_files
from .build import ENTRY_NAME, Build, has_line_info
from .compatibility import load_numba_cuda

_INSTALL = "install warppiece's `numba` extra, or `numba-cuda12` for CUDA 12"
_SERIES = "0.30."  # extension.py and toolchain.py use interfaces that change between series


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
    return launcher(load_function(machine_code(build, capability()), ENTRY_NAME))


@cache
def machine_code(build: Build, capability: str) -> bytes:
    versions = sys.version, *map(metadata.version, ("numba", "numba-cuda", "cuda-bindings"))
    facts = build, capability, versions, has_line_info()
    name = disk_cache.file_name("numba", facts, _sources(build))
    return disk_cache.load_or_compile(
        name, "a numba kernel", lambda: _compile(build, capability), bytes, bytes
    )


def _compile(build: Build, capability: str) -> bytes:
    load_numba_cuda()
    from .toolchain import assemble

    return assemble(build.kernel(), build.bounds, capability).cubin


def _sources(build: Build) -> list[Path]:
    """The kernel's files, and those whose constants are compiled into it."""
    entry = find_spec(build.module)
    assert entry and entry.origin
    return [*source_files(build.model, "numba", "device"), Path(entry.origin)]
