"""The GPU backends' own kernels and host code, run on the CPU."""

from warppiece.harness.emulators.cuda_runtime import EmulatedRuntime
from warppiece.implementations.cupy.backend import CupyBackend
from warppiece.implementations.gpu.runtime import Runtime
from warppiece.implementations.tables import Tables


class EmulatedCupyBackend(CupyBackend):
    name = "cupy-emulated"
    on_device = False

    def __init__(self, tables: Tables, runtime: Runtime | None = None) -> None:
        super().__init__(tables, runtime or EmulatedRuntime(keep_misalignment=True))

    @classmethod
    def unavailable_reason(cls) -> str | None:
        return EmulatedRuntime.unavailable_reason()
