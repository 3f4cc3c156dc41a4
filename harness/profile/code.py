"""A backend's machine code, from its own compilers. It needs no GPU."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

from warppiece.implementations.device.backend import GpuBackend
from warppiece.implementations.device.cupy_runtime import NVRTC_OPTIONS
from warppiece.implementations.device.kernels import Kernels
from warppiece.implementations.device.loader import Loader
from warppiece.implementations.models.tables import Tables
from warppiece.implementations.numba import launcher as numba
from warppiece.implementations.numba.build import ENTRY_NAME, Build
from warppiece.implementations.numba.compatibility import load_numba_cuda
from warppiece.implementations.triton.backend import why_triton_cannot_run
from warppiece.implementations.triton.launcher import Kernel

from ..emulators import nvrtc
from ..targets import Mode, Target

_ADDED_BY_CUPY = ("-ftz=true", "--device-as-default-execution-space")


class NoCodeError(Exception):
    """The compiler is missing, or the backend does not show its kernels."""


@dataclass(frozen=True)
class Code:
    name: str
    cubin: bytes
    ptx: str
    """Numba and Triton must compile again for it, so theirs is empty unless it was asked for."""


def machine_code(backend: str, tables: Tables, capability: str, with_ptx: bool) -> list[Code]:
    """Of the kernels that encoding without spans launches, for a capability such as "90"."""
    compilers = _Compilers(capability, with_ptx)
    loader = stand_in_loader(backend, tables, compilers.cuda)
    stand_ins = {"_load": compilers.numba, "_launcher": compilers}
    vars(loader).update({name: stand_ins[name] for name in own_compilers(loader)})
    loader.encode(Kernels(loader).constants.upload, False)
    plan, gather, *encoding = compilers.made
    return [plan, *encoding, gather]


def own_compilers(loader: Loader) -> set[str]:
    """The attributes through which Numba's and Triton's loaders compile, past the runtime."""
    return vars(loader).keys() & {"_load", "_launcher"}


def stand_in_loader(backend: str, tables: Tables, compile: Callable[[str, str], Any]) -> Loader:
    """The backend's own, on a runtime that has no memory and gives CUDA C++ to `compile`."""
    target = Target(backend, Mode.GPU)
    engine = target.make(tables, runtime=_NoDevice(compile)) if target.takes_runtime else None
    if not isinstance(engine, GpuBackend):
        raise NoCodeError(f"{backend} is not built on warppiece's planning and gathering")
    return engine._loader()


@dataclass(frozen=True)
class _NoDevice:
    compile: Callable[[str, str], Any]

    def place(self, array: object) -> object:
        return array

    def address(self, array: object) -> int:
        return 0

    def wait(self) -> None:
        pass


class _Compilers:
    """Stands in for what each language loads its kernels with."""

    def __init__(self, capability: str, with_ptx: bool) -> None:
        self._capability, self._with_ptx = capability, with_ptx
        self.made: list[Code] = []

    def cuda(self, source: str, name: str) -> Any:
        _require(nvrtc.unavailable_reason())
        options = [*NVRTC_OPTIONS[1:], *_ADDED_BY_CUPY]  # it states the standard itself
        compiled = nvrtc.compile_cubin(source, f"sm_{self._capability}", options)
        self.made.append(Code(name, compiled.cubin, compiled.ptx))

    def numba(self, build: Build) -> Any:
        _require(numba.why_numba_cannot_compile())
        if not self._with_ptx:
            return self.made.append(
                Code(ENTRY_NAME, numba.machine_code(build, self._capability), "")
            )
        load_numba_cuda()
        from warppiece.implementations.numba.toolchain import assemble

        compiled = assemble(build.kernel(), build.bounds, self._capability)
        return self.made.append(Code(ENTRY_NAME, compiled.cubin, compiled.ptx))

    def load(self, kernel: Kernel, fixed: object) -> Any:
        """As Triton's `Launcher`."""
        _require(why_triton_cannot_run())
        binary = kernel.binary(int(self._capability))
        ptx = kernel.compile(int(self._capability)).asm["ptx"] if self._with_ptx else ""
        self.made.append(Code(binary.name, binary.cubin, cast("str", ptx)))

    def multiprocessors(self) -> int:
        return 1


def _require(obstacle: str | None) -> None:
    if obstacle:
        raise NoCodeError(obstacle)
