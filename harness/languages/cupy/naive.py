"""The naive kernel in CUDA C++, which is in naive.cu."""

from warppiece.implementations.device.probe import why_cupy_cannot_run

from ..naive import EncodeRows, NaiveBackend, cuda_source


class NaiveCupyBackend(NaiveBackend):
    name = "cupy-naive"

    @classmethod
    def unavailable_reason(cls) -> str | None:
        return why_cupy_cannot_run()

    def _load_encode_rows(self) -> EncodeRows:
        return self._with_structs(self._runtime.compile(cuda_source(), "encode_rows"))
