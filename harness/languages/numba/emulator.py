"""The numba backend's own kernel and host code, run on the CPU."""

from functools import partial
from importlib.util import find_spec

from warppiece.implementations.device.loader import Loader
from warppiece.implementations.device.runtime import Runtime
from warppiece.implementations.models.tables import Tables
from warppiece.implementations.numba.backend import NumbaBackend, NumbaLoader
from warppiece.implementations.numba.compatibility import load_numba_cuda
from warppiece.implementations.numba.launcher import why_numba_cannot_compile

from ...emulators.cuda_runtime import EmulatedRuntime


class EmulatedNumbaBackend(NumbaBackend):
    """It is fast once it has compiled the kernel, which it must do in every process."""

    name = "numba-emulated"
    on_device = False

    def __init__(self, tables: Tables, runtime: Runtime | None = None) -> None:
        super().__init__(tables, runtime or EmulatedRuntime(keep_misalignment=True))

    @classmethod
    def unavailable_reason(cls) -> str | None:
        return why_numba_cannot_compile() or EmulatedRuntime.unavailable_reason()

    def _loader(self) -> Loader:
        load_numba_cuda()
        from .compiled import load_kernel

        return NumbaLoader(self._runtime, self.tables, partial(load_kernel, runtime=self._runtime))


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

    def _loader(self) -> Loader:
        load_numba_cuda()
        from .simulator import SimulatedKernel

        memory = self._memory
        return NumbaLoader(
            self._runtime, self.tables, lambda build: SimulatedKernel(build.kernel(), memory)
        )
