"""The naive kernel in Numba, which is in naive_kernel.py."""

from warppiece.implementations.device.runtime import Kernel
from warppiece.implementations.numba.build import Bounds, Build
from warppiece.implementations.numba.launcher import load_kernel, why_numba_cannot_run

from ..naive import THREADS, NaiveBackend

BUILD = Build("wordpiece", f"{__package__}.naive_kernel", (THREADS,), Bounds(THREADS, 1))


class NaiveNumbaBackend(NaiveBackend):
    name = "numba-naive"

    @classmethod
    def unavailable_reason(cls) -> str | None:
        return why_numba_cannot_run()

    def _load_kernel(self) -> Kernel:
        return self._load(BUILD)

    def _load(self, build: Build) -> Kernel:
        return load_kernel(build)
