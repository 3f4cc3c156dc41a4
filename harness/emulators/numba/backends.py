"""The numba backend's own kernel and host code, run on the CPU."""

from importlib.util import find_spec

from warppiece.harness.emulators.cuda_runtime import EmulatedRuntime
from warppiece.implementations.gpu.runtime import Kernel, Runtime
from warppiece.implementations.numba.backend import NumbaBackend
from warppiece.implementations.numba.compatibility import load_numba_cuda
from warppiece.implementations.numba.launch import Build, why_numba_cannot_compile
from warppiece.implementations.tables import Tables


class EmulatedNumbaBackend(NumbaBackend):
    """It is fast once it has compiled the kernel, which it must do in every process."""

    name = "numba-emulated"
    on_device = False

    def __init__(self, tables: Tables, runtime: Runtime | None = None) -> None:
        super().__init__(tables, runtime or EmulatedRuntime(keep_misalignment=True))

    @classmethod
    def unavailable_reason(cls) -> str | None:
        return why_numba_cannot_compile() or EmulatedRuntime.unavailable_reason()

    def _load(self, build: Build) -> Kernel:
        load_numba_cuda()
        from warppiece.harness.emulators.numba.compiled import load_kernel

        return load_kernel(build, self._runtime)


class SimulatedNumbaBackend(EmulatedNumbaBackend):
    name = "numba-simulated"

    def __init__(self, tables: Tables, runtime: EmulatedRuntime | None = None) -> None:
        runtime = runtime or EmulatedRuntime(keep_misalignment=True)
        super().__init__(tables, runtime)
        self._memory = runtime.memory

    @classmethod
    def unavailable_reason(cls) -> str | None:
        if find_spec("greenlet") is None:
            return "greenlet is not installed: install the `test` extra"
        return super().unavailable_reason()

    def _load(self, build: Build) -> Kernel:
        load_numba_cuda()
        from warppiece.harness.emulators.numba.simulator import SimulatedKernel

        return SimulatedKernel(build.kernel(), self._memory)
