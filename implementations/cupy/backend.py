"""The backend written in CUDA C++."""

from ..device.backend import GpuBackend
from ..device.loader import EncodeKernel, Loader, PaddedRowsKernel
from ..models.tables import Upload
from ..sources import models_of


class CupyBackend(GpuBackend):
    name = "cupy"
    models = models_of(name)

    def _loader(self) -> Loader:
        return _CudaLoader(self._runtime, self.tables, __package__)


class _CudaLoader(Loader):
    def encode(self, upload: Upload, spans: bool) -> EncodeKernel:
        kernel: EncodeKernel = self.model.load_encode(self.runtime, self.tables, upload, spans)
        return kernel

    def padded_rows(self, upload: Upload) -> PaddedRowsKernel | None:
        kernel: PaddedRowsKernel | None = self.model.load_padded_rows(
            self.runtime, self.tables, upload
        )
        return kernel
