"""The naive kernels in CUDA C++ and in Numba: a thread a row, over the tuned kernels' tables.

They give no spans, and take no hash file and no normalised added token.
"""

from abc import abstractmethod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warppiece.implementations.arrays import array_module
from warppiece.implementations.cupy import backend as cupy_backend
from warppiece.implementations.gpu.chunk import pack_fields
from warppiece.implementations.gpu.cupy_runtime import CupyRuntime
from warppiece.implementations.gpu.probe import why_cupy_cannot_run
from warppiece.implementations.gpu.runtime import Kernel, Runtime
from warppiece.implementations.gpu.sources import read_source
from warppiece.implementations.interface import Backend
from warppiece.implementations.numba import backend as numba_backend
from warppiece.implementations.numba.arguments import WARP
from warppiece.implementations.numba.launch import Bounds, Build, load_kernel, why_numba_cannot_run
from warppiece.implementations.ragged import Ragged
from warppiece.implementations.rare_rows import redo_rare_rows
from warppiece.implementations.tables import Tables
from warppiece.implementations.tables.trie import RARE_ID
from warppiece.implementations.text import Text, check_offsets, raise_invalid_utf8

THREADS = 128
NUMBA_BUILD = Build("warppiece.harness.ladder.numba_rows", (THREADS,), Bounds(THREADS, 1))


def cuda_source() -> str:
    path = Path(__file__).resolve().with_name("cuda_rows.cu")
    return read_source(str(path), HASH_FILE=0, SPANS=0)


class _ThreadPerRow(Backend):
    """It keeps to the device that was current when it was made."""

    on_device = True

    def __init__(self, tables: Tables, runtime: Runtime | None = None) -> None:
        super().__init__(tables)
        if tables.hashed is not None or tables.added.normalized or tables.added.every_row_is_rare:
            raise NotImplementedError(f"{self.name} takes no hash file or normalised added token")
        self._runtime = runtime or CupyRuntime()
        self._uploaded: list[Any] = []
        self._encode_rows, self._tables_struct = self._load_kernel()
        self._gather_rows = self._runtime.compile(cuda_source(), "gather_rows")
        self._runtime.wait()

    @abstractmethod
    def _load_kernel(self) -> tuple[Kernel, bytes]:
        """The kernel, and its second argument."""

    def encode(self, text: Text, *, spans: bool = False) -> Ragged:
        if spans:
            raise NotImplementedError(f"{self.name} gives no spans")
        runtime, count = self._runtime, len(text)
        with runtime.call():
            check_offsets(text)
            text = Text(runtime.place(text.data), runtime.place(text.offsets))
            staged, ends = (
                runtime.empty(len(text.data), np.int32),
                runtime.zeros(count + 1, np.int64),
            )
            arrays = (text.data, text.offsets, staged, ends)
            rows = pack_fields(count, *map(runtime.address, arrays))
            self._encode_rows(count // THREADS + 1, THREADS, rows, self._tables_struct)
            xp = array_module(ends)
            if len(invalid := xp.flatnonzero(ends < 0)):
                raise_invalid_utf8(text, near=int(text.offsets[invalid[0] - 1]))

            ends[:] = xp.cumsum(ends)
            ids = runtime.empty(int(ends[-1]), np.int32)
            result = pack_fields(runtime.address(ids))
            self._gather_rows(count * WARP // THREADS + 1, THREADS, rows, result)
            ragged = Ragged(ids, ends, backend=self.name)
            if (ids == RARE_ID).any():
                return redo_rare_rows(self.tables, text, ragged, None)
            return ragged

    def _upload(self, table: NDArray[Any]) -> int:
        self._uploaded.append(placed := self._runtime.place(table))
        return self._runtime.address(placed)


class NaiveCupyBackend(_ThreadPerRow):
    name = "cupy-naive"

    @classmethod
    def unavailable_reason(cls) -> str | None:
        return why_cupy_cannot_run()

    def _load_kernel(self) -> tuple[Kernel, bytes]:
        kernel = self._runtime.compile(cuda_source(), "encode_rows")
        return kernel, cupy_backend._tables_struct(self.tables, self._upload)


class NaiveNumbaBackend(_ThreadPerRow):
    name = "numba-naive"

    @classmethod
    def unavailable_reason(cls) -> str | None:
        return why_numba_cannot_run()

    def _load_kernel(self) -> tuple[Kernel, bytes]:
        return self._load(NUMBA_BUILD), numba_backend.tables_struct(self.tables, self._upload)

    def _load(self, build: Build) -> Kernel:
        return load_kernel(build)
