"""The naive kernel in Numba, twice: as Numba is usually written, and in the backend's dialect."""

from typing import Any, cast

from warppiece.implementations.arrays import Array
from warppiece.implementations.device.runtime import Kernel
from warppiece.implementations.models.tables import Upload
from warppiece.implementations.numba.build import Bounds, Build
from warppiece.implementations.numba.compatibility import load_numba_cuda
from warppiece.implementations.numba.launcher import load_kernel, why_numba_cannot_run

from ..naive import THREADS, EncodeRows, NaiveBackend

BUILD = Build("wordpiece", f"{__package__}.naive_dialect", (THREADS,), Bounds(THREADS, 1))

_FEWEST_BLOCKS = 128  # Numba warns of a smaller grid


class NaiveNumbaBackend(NaiveBackend):
    """naive_kernel.py, which Numba itself compiles and launches."""

    name = "numba-naive"

    @classmethod
    def unavailable_reason(cls) -> str | None:
        return why_numba_cannot_run()

    def _load_encode_rows(self) -> EncodeRows:
        load_numba_cuda()
        from .naive_kernel import Tables

        host: Any = self.tables.on_device(cast(Upload, lambda array: array))
        arrays = map(self._runtime.place, (host.characters, host.expansions, host.edges))
        numbers = host.edge_multiplier, host.edge_shift, host.unknown_id, host.max_word_chars
        tables = Tables._make((*map(self._for_numba, arrays), *numbers))
        self._runtime.wait()  # other streams will read them too
        return lambda *rows: self._launch(tables, *map(self._for_numba, rows))

    def _for_numba(self, array: Array) -> Any:
        from numba import cuda

        return cuda.as_cuda_array(array, sync=False)

    def _launch(self, tables: Any, data: Any, offsets: Any, staged: Any, ends: Any) -> None:
        import cupy
        from numba import cuda

        from .naive_kernel import encode_rows

        blocks = max(len(offsets) // THREADS + 1, _FEWEST_BLOCKS)
        stream = cuda.external_stream(cupy.cuda.get_current_stream().ptr)
        encode_rows[blocks, THREADS, stream](tables, data, offsets, staged, ends)


class NaiveDialectBackend(NaiveBackend):
    """naive_dialect.py. Beside the other, it shows what the dialect buys."""

    name = "numba-dialect-naive"

    @classmethod
    def unavailable_reason(cls) -> str | None:
        return why_numba_cannot_run()

    def _load_encode_rows(self) -> EncodeRows:
        return self._with_structs(self._load(BUILD))

    def _load(self, build: Build) -> Kernel:
        return load_kernel(build)
