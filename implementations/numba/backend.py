"""The backend written in Numba."""

from collections.abc import Callable

from ..device.backend import GpuBackend
from ..device.loader import WARP, EncodeKernel, Loader, by_warps
from ..device.runtime import Kernel, Runtime
from ..models.tables import Tables, Upload
from ..sources import models_of
from ..structs import pack
from .build import Build
from .launcher import load_kernel, why_numba_cannot_run


class NumbaBackend(GpuBackend):
    name = "numba"
    models = models_of(name)

    @classmethod
    def unavailable_reason(cls) -> str | None:
        return why_numba_cannot_run()

    def _loader(self) -> Loader:
        return NumbaLoader(self._runtime, self.tables, load_kernel)


class NumbaLoader(Loader):
    def __init__(self, runtime: Runtime, tables: Tables, load: Callable[[Build], Kernel]) -> None:
        super().__init__(runtime, tables, __package__)
        self._load = load

    def encode(self, upload: Upload, spans: bool) -> EncodeKernel:
        build: Build = self.model.build_for(self.tables, spans)
        tables = pack(self.tables.on_device(upload))
        return by_warps(self._load(build), tables, build.bounds.block_threads // WARP)
