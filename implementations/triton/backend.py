"""The backend written in Triton."""

from functools import cache

import numpy as np

from ..device.backend import GpuBackend
from ..device.loader import EncodeKernel, Loader
from ..device.probe import why_cupy_cannot_run
from ..device.runtime import Runtime
from ..models.tables import Tables, Upload
from ..sources import models_of
from .launcher import CupyLauncher, Launcher

_LEAST_CAPABILITY = 80
_INSTALL = "install warppiece's `triton` extra, or `triton-cuda12` for CUDA 12; both need Linux"


class TritonBackend(GpuBackend):
    name = "triton"
    models = models_of(name)

    @classmethod
    def unavailable_reason(cls) -> str | None:
        if reason := why_cupy_cannot_run(_LEAST_CAPABILITY):  # first: Triton is slow to import
            return reason
        return why_triton_cannot_run()

    def _loader(self) -> Loader:
        return TritonLoader(self._runtime, self.tables, CupyLauncher())


class TritonLoader(Loader):
    def __init__(self, runtime: Runtime, tables: Tables, launcher: Launcher) -> None:
        super().__init__(runtime, tables, __package__)
        self._launcher = launcher

    def encode(self, upload: Upload, spans: bool) -> EncodeKernel:
        kernel, runtime = self.model.kernel_for(self.tables, spans), self.runtime
        run = self._launcher.load(kernel, self.tables.on_device(upload))
        most_programs = self._launcher.multiprocessors() * kernel.programs_per_sm

        def launch(chunk: bytes, segments: int) -> None:
            programs, address = min(segments, most_programs), 0
            if kernel.scratch_bytes:
                # Calls on other streams may overlap this one, so each has its own. Freeing it at
                # once is safe: CuPy lends it again only to later work on the same stream.
                scratch = runtime.empty(programs * kernel.scratch_bytes, np.uint8)
                address = runtime.address(scratch)
            run(programs, (*memoryview(chunk).cast("q"), address))

        return launch


@cache
def why_triton_cannot_run() -> str | None:
    try:
        import triton
    except ImportError as error:
        missing = error.name == "triton"
        return f"Triton {'is not installed' if missing else 'cannot be imported'}: {_INSTALL}"
    if triton.knobs.runtime.interpret:
        return "TRITON_INTERPRET is set, and with it Triton compiles nothing: unset it"
    return None
