"""The naive kernel in CUDA C++, which is in naive.cu."""

from warppiece.implementations.device.probe import why_cupy_cannot_run
from warppiece.implementations.device.runtime import Kernel

from ..naive import NaiveBackend, cuda_source


class NaiveCupyBackend(NaiveBackend):
    name = "cupy-naive"

    @classmethod
    def unavailable_reason(cls) -> str | None:
        return why_cupy_cannot_run()

    def _load_kernel(self) -> Kernel:
        return self._runtime.compile(cuda_source(), "encode_rows")
