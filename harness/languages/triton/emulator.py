"""The `triton` backend's own kernel and host code, run on the CPU."""

from warppiece.implementations.device.loader import Loader
from warppiece.implementations.models.tables import Tables
from warppiece.implementations.triton.backend import (
    TritonBackend,
    TritonLoader,
    why_triton_cannot_run,
)

from ...emulators.cuda_runtime import EmulatedRuntime


class EmulatedTritonBackend(TritonBackend):
    name = "triton-emulated"
    on_device = False

    def __init__(self, tables: Tables, runtime: EmulatedRuntime | None = None) -> None:
        runtime = runtime or EmulatedRuntime(keep_misalignment=True)
        super().__init__(tables, runtime)
        self._memory = runtime.memory

    @classmethod
    def unavailable_reason(cls) -> str | None:
        return EmulatedRuntime.unavailable_reason() or why_triton_cannot_run()

    def _loader(self) -> Loader:
        from .interpreter import InterpretingLauncher

        return TritonLoader(self._runtime, self.tables, InterpretingLauncher(self._memory))
