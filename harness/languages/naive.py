"""The host code of the naive kernels, which take a row each and read the tuned kernels' tables.

They give no spans, and take no hash file and only plain added tokens of the raw text.
"""

from abc import abstractmethod
from collections.abc import Callable
from pathlib import Path

import numpy as np

from warppiece.implementations.arrays import Array, array_module
from warppiece.implementations.device.constants import Constants
from warppiece.implementations.device.cuda_source import declare_fields, read_source
from warppiece.implementations.device.cupy_runtime import CupyRuntime
from warppiece.implementations.device.loader import WARP
from warppiece.implementations.device.rare_rows import redo_rare_rows
from warppiece.implementations.device.runtime import Kernel, Runtime
from warppiece.implementations.interface import Backend
from warppiece.implementations.models.added import NEEDS_HOST, SINGLE_WORD
from warppiece.implementations.models.ids import RARE_ID
from warppiece.implementations.models.wordpiece.fields import DeviceTables
from warppiece.implementations.models.wordpiece.tables import WordPieceTables
from warppiece.implementations.ragged import NO_FRAME, Ragged
from warppiece.implementations.reference.backend import ReferenceBackend
from warppiece.implementations.structs import pack, pack_fields
from warppiece.implementations.text import Text, check_offsets, raise_invalid_utf8

THREADS = 128

EncodeRows = Callable[[Array, Array, Array, Array], None]
"""Launches a kernel on the data, the offsets, the staged tokens and the ends of cupy/naive.cu."""


def cuda_source() -> str:
    path = Path(__file__).resolve().parent / "cupy" / "naive.cu"
    return read_source(str(path), TABLE_FIELDS=declare_fields(DeviceTables), HASH_FILE=0, SPANS=0)


class NaiveBackend(Backend):
    """It keeps to the device that was current when it was made."""

    on_device = True
    tables: WordPieceTables

    def __init__(self, tables: WordPieceTables, runtime: Runtime | None = None) -> None:
        super().__init__(tables)
        added = tables.added.patterns
        if tables.hashed is not None or added.normalized or added.any_has(SINGLE_WORD | NEEDS_HOST):
            raise NotImplementedError(
                f"{self.name} takes no hash file, normalised added token or single_word token"
            )
        self._runtime = runtime or CupyRuntime()
        self._constants = Constants(self._runtime)
        self._device_tables = tables.on_device(self._constants.upload)
        self._encode_rows = self._load_encode_rows()
        self._gather_rows = self._runtime.compile(cuda_source(), "gather_rows")

    @abstractmethod
    def _load_encode_rows(self) -> EncodeRows: ...

    def _with_structs(self, kernel: Kernel) -> EncodeRows:
        """For a kernel that takes the rows and the tables."""

        def launch(*arrays: Array) -> None:
            blocks = len(arrays[1]) // THREADS + 1
            kernel(blocks, THREADS, self._rows(*arrays), pack(self._device_tables))

        return launch

    def _rows(self, data: Array, offsets: Array, staged: Array, ends: Array) -> bytes:
        addresses = map(self._runtime.address, (data, offsets, staged, ends))
        return pack_fields(len(offsets) - 1, *addresses)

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
            self._encode_rows(*arrays)
            xp = array_module(ends)
            if len(invalid := xp.flatnonzero(ends < 0)):
                raise_invalid_utf8(text, near=int(text.offsets[invalid[0] - 1]))

            ends[:] = xp.cumsum(ends)
            ids = runtime.empty(int(ends[-1]), np.int32)
            result = pack_fields(runtime.address(ids))
            self._gather_rows(count * WARP // THREADS + 1, THREADS, self._rows(*arrays), result)
            ragged = Ragged(ids, ends, backend=self.name)
            if (ids == RARE_ID).any():
                return redo_rare_rows(ReferenceBackend(self.tables), text, ragged, NO_FRAME)
            return ragged
