"""`cupy` with one idea taken out."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from warppiece.implementations.device.cupy_runtime import CupyRuntime, load_source
from warppiece.implementations.device.kernels import Kernels
from warppiece.implementations.engine import Engine
from warppiece.implementations.host.threads import core_count
from warppiece.implementations.models.tables import Tables

from ..mutants import patched_cuda
from ..mutants.planting import PlantingError
from ..profile.code import stand_in_loader
from ..targets import Target
from ..workloads import as_text
from .catalogue import Idea


def without(idea: Idea, target: Target, tables: Tables) -> Engine:
    with patched_cuda(*idea.patches):
        engine = target.make(tables)
        engine.encode(as_text(["compile"]))
    return engine


def sources_without(idea: Idea, tables: Tables) -> dict[str, str]:
    """The CUDA C++ of each kernel of a call, by name."""
    sources: dict[str, str] = {}
    with patched_cuda(*idea.patches):
        loader = stand_in_loader("cupy", tables, lambda text, name: sources.update({name: text}))
        loader.encode(Kernels(loader).constants.upload, False)
    return sources


def compile_all(wanted: Iterable[tuple[Idea, Tables]]) -> None:
    """On every core, for the current GPU. `without` then finds them, or meets their errors."""
    import cupy

    kernels: set[tuple[str, str]] = set()
    for idea, tables in wanted:
        with suppress(PlantingError):
            kernels |= sources_without(idea, tables).items()
    device = cupy.cuda.Device().id

    def compile(name: str, source: str) -> None:
        with cupy.cuda.Device(device), CupyRuntime().call():
            load_source(device, source, name)

    with ThreadPoolExecutor(core_count()) as pool:
        for kernel in kernels:
            pool.submit(compile, *kernel)
