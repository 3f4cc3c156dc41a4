"""Another package's GPU backend, on an emulator or on a runtime that the harness chooses.

`warppiece.harness.subclasses:module:Class` names the emulated form of `module:Class`.
"""

import inspect
from functools import cache
from typing import Any

from warppiece.implementations.device.backend import GpuBackend
from warppiece.implementations.device.plugin import CudaBackend
from warppiece.implementations.device.runtime import Runtime
from warppiece.implementations.interface import Backend
from warppiece.implementations.models.tables import Tables
from warppiece.implementations.registry import backend_class, backend_names

from .emulators.cuda_runtime import EmulatedRuntime
from .languages import LANGUAGES

_OURS = {base for each in LANGUAGES.values() for base in (each.backend, each.emulated)}


class _EmulatedCudaBackend(CudaBackend):
    def __init__(self, tables: Tables) -> None:
        super().__init__(tables)
        self._runtime = EmulatedRuntime(keep_misalignment=True)

    @classmethod
    def unavailable_reason(cls) -> str | None:
        return EmulatedRuntime.unavailable_reason()


def __getattr__(name: str) -> type[Backend]:
    is_backend = ":" in name or name in backend_names()
    if not (is_backend and (emulated := emulated_class(name))):
        raise AttributeError(f"{name} has no emulated form")
    return emulated


def emulated_class(name: str) -> type[Backend] | None:
    """The same kernels and host code as the backend `name` has, run on the CPU."""
    return _emulated(name, backend_class(name))


@cache
def _emulated(name: str, real: type[Backend]) -> type[Backend] | None:
    bases: dict[type, Any] = {CudaBackend: _EmulatedCudaBackend}
    bases |= {each.backend: each.emulated for each in LANGUAGES.values()}
    base: type[Backend] | None = next((bases[x] for x in real.__mro__ if x in bases), None)
    if real in bases:
        return base
    if base is None or issubclass(real, base):
        return None
    # What the subclass overrides comes first, and its `super()` is then the emulator.
    fields = {
        "__module__": __name__,
        "name": f"{real.name}-emulated",
        "on_device": False,
        "unavailable_reason": base.unavailable_reason,
    }
    return type(name, (real, base), fields)


def with_runtime(kind: type[Backend], tables: Tables, runtime: Runtime) -> Backend:
    """A subclass's `__init__` may take the tables alone, as the public interface has it."""
    if issubclass(kind, CudaBackend):
        backend = kind(tables)
        backend._runtime = runtime
        return backend
    if "runtime" in inspect.signature(kind).parameters:
        return kind(tables, runtime=runtime)  # type: ignore[call-arg]
    ours: Any = next((base for base in kind.__mro__ if base in _OURS), GpuBackend)

    def start(self: Backend, tables: Tables, *_: object) -> None:
        ours.__init__(self, tables, runtime)

    lender = type("Lender", (ours,), {"__init__": start})
    borrower: type[Backend] = type(kind.__name__, (kind, lender), {})
    return borrower(tables)
