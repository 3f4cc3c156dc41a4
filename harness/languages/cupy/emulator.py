"""The GPU backends' own kernels and host code, run on the CPU."""

from warppiece.implementations.cupy.backend import CupyBackend
from warppiece.implementations.device.runtime import Runtime
from warppiece.implementations.models.tables import Tables

from ...emulators.cuda_runtime import EmulatedRuntime


class EmulatedCupyBackend(CupyBackend):
    name = "cupy-emulated"
    on_device = False

    def __init__(self, tables: Tables, runtime: Runtime | None = None) -> None:
        super().__init__(tables, runtime or EmulatedRuntime(keep_misalignment=True))

    @classmethod
    def unavailable_reason(cls) -> str | None:
        return EmulatedRuntime.unavailable_reason()
