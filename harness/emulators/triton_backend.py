"""The `triton` backend's own kernel and host code, run on the CPU."""

from warppiece.harness.emulators.cuda_runtime import EmulatedRuntime
from warppiece.implementations.tables import Tables
from warppiece.implementations.triton.backend import TritonBackend, why_triton_cannot_run


class EmulatedTritonBackend(TritonBackend):
    name = "triton-emulated"
    on_device = False

    def __init__(self, tables: Tables, runtime: EmulatedRuntime | None = None) -> None:
        from warppiece.harness.emulators.triton_interpreter import InterpretingLauncher

        runtime = runtime or EmulatedRuntime(keep_misalignment=True)
        super().__init__(tables, runtime)
        self._launcher = InterpretingLauncher(runtime.memory)

    @classmethod
    def unavailable_reason(cls) -> str | None:
        return EmulatedRuntime.unavailable_reason() or why_triton_cannot_run()
