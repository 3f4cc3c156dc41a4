"""The base of the GPU backends, which differ only in their encoding kernel."""

import copy
import threading
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from functools import cache, partial
from typing import Any, Self

from numpy.typing import NDArray

from warppiece.implementations.gpu.chunk import fits_narrow, pack_fields
from warppiece.implementations.gpu.cupy_runtime import CupyRuntime
from warppiece.implementations.gpu.kernels import EncodeKernel, Kernels, PaddedRowsKernel
from warppiece.implementations.gpu.pipeline import Pipeline
from warppiece.implementations.gpu.probe import why_cupy_cannot_run
from warppiece.implementations.gpu.runtime import Kernel, Runtime
from warppiece.implementations.gpu.short_batch import MOST_BYTES, MOST_ROWS, ShortBatchEncoder
from warppiece.implementations.gpu.sources import read_source
from warppiece.implementations.interface import Backend
from warppiece.implementations.packing.device import DevicePacker
from warppiece.implementations.packing.layout import Allocate, Layout, Origins, Packed, Windows
from warppiece.implementations.ragged import Frame, Ragged
from warppiece.implementations.rare_rows import redo_rare_rows
from warppiece.implementations.tables import Tables
from warppiece.implementations.text import Text, ready_text

Upload = Callable[[NDArray[Any]], int]
"""Gives the address of a table on the current device."""

LONGEST_WORD = 1 << 30
"""A greater `max_word_chars` is cut to this, which keeps a kernel's counts within 32 bits."""

# A window of 1,024 bytes starts at the word that the last one cut, and a segment runs on to a cut.
# These sizes leave room for both, to avoid a nearly empty window.
_SHORT_SEGMENT = 960
_LONG_SEGMENT = 3968


class GpuBackend(Backend):
    on_device = True

    chunk_bytes = 256 << 20
    """Each byte of a chunk takes 4 of scratch memory."""
    span_chunk_bytes = 32 << 20
    """With spans each takes 21."""
    long_segments_from = 32 << 20
    """A smaller text needs short segments to occupy the whole GPU."""

    edges: Mapping[str, int] = {
        "vector": 16,
        "lane": 32,
        "window": 1024,
        "short segment": _SHORT_SEGMENT,
        "long segment": _LONG_SEGMENT,
        "chunk": chunk_bytes,
    }

    def __init__(self, tables: Tables, runtime: Runtime | None = None) -> None:
        super().__init__(tables)
        self._runtime = runtime or CupyRuntime()
        self._packer = DevicePacker(self._runtime)
        self._lock = threading.Lock()
        self._uploaded: dict[tuple[Hashable, int], Any] = {}
        self._kernels: dict[tuple[Hashable, bool], Kernels] = {}
        self._idle_encoders: dict[Hashable, list[ShortBatchEncoder]] = defaultdict(list)

    @classmethod
    def unavailable_reason(cls) -> str | None:
        return why_cupy_cannot_run()

    def encode(self, text: Text, *, spans: bool = False) -> Ragged:
        return self._encode(text, None, spans)

    def _encode_framed(self, text: Text, frame: Frame) -> Ragged:
        return self._encode(text, frame, spans=False)

    def _encode_padded(
        self, text: Text, layout: Layout, allocate: Allocate | None = None
    ) -> Packed:
        size = len(text.data)
        is_short = size <= MOST_BYTES and len(text.offsets) <= MOST_ROWS + 1
        if is_short and not self.tables.added.every_row_is_rare:
            with self._runtime.call() as device:
                idle = self._idle_encoders[device]
                try:
                    encoder = idle.pop()
                except IndexError:
                    kernels = self._kernels_for(device, spans=False)
                    encoder = ShortBatchEncoder(self._runtime, device, kernels, self._packer)
                packed = encoder.encode(text, layout, allocate, self._segment_bytes(size))
                idle.append(encoder)
            if packed is not None:
                return packed
        return super()._encode_padded(text, layout, allocate)

    def _pack(
        self,
        ragged: Ragged,
        layout: Layout,
        windows: Windows | None = None,
        origins: Origins | None = None,
        allocate: Allocate | None = None,
    ) -> Packed:
        return self._packer.pack(ragged, layout, windows, origins, allocate)

    def _edges_at(self, text_bytes: int) -> Mapping[str, int]:
        unused = "short segment" if text_bytes >= self.long_segments_from else "long segment"
        return {name: size for name, size in self.edges.items() if name != unused}

    def _shrunk(self, chunk_bytes: int) -> Self:
        twin = copy.copy(self)  # it shares the tables on the device
        twin.chunk_bytes = twin.span_chunk_bytes = chunk_bytes
        twin.long_segments_from = self.long_segments_from * chunk_bytes // self.chunk_bytes
        twin.edges = {**self.edges, "chunk": chunk_bytes}
        return twin

    def _segment_bytes(self, text_bytes: int) -> int:
        return _LONG_SEGMENT if text_bytes >= self.long_segments_from else _SHORT_SEGMENT

    @abstractmethod
    def _load_kernel(self, upload: Upload, spans: bool) -> EncodeKernel:
        """The encoding kernel for the current device."""

    def _load_padded_rows_kernel(self, upload: Upload) -> PaddedRowsKernel | None:
        """A backend may have one, to save a short batch three launches."""
        return None

    def _encode(self, text: Text, frame: Frame | None, spans: bool) -> Ragged:
        with self._runtime.call() as device:
            chunk_bytes = self.span_chunk_bytes if spans else self.chunk_bytes
            placed = ready_text(self._runtime.place(text.data), self._runtime.place(text.offsets))
            kernels = self._kernels_for(device, spans)
            pipeline = Pipeline(self._runtime, kernels, placed, frame, spans)
            ragged = pipeline.run(self._segment_bytes(len(text.data)), chunk_bytes, self.name)
            if pipeline.has_rare_rows or self.tables.added.every_row_is_rare:
                return redo_rare_rows(self.tables, placed, ragged, frame)
            return ragged

    def _kernels_for(self, device: Hashable, spans: bool) -> Kernels:
        return self._kernels.get((device, spans)) or self._prepare(device, spans)

    def _prepare(self, device: Hashable, spans: bool) -> Kernels:
        def upload(table: NDArray[Any]) -> int:
            if (device, id(table)) not in self._uploaded:
                self._uploaded[device, id(table)] = table, self._runtime.place(table)
            return self._runtime.address(self._uploaded[device, id(table)][1])

        with self._lock:
            kernels = Kernels(
                self._compile("gpu/plan.cu", "plan"),
                pack_fields(upload(self.tables.characters.entries)),
                self._load_kernel(upload, spans),
                self._compile("gpu/gather.cu", "gather"),
                None if spans else self._load_padded_rows_kernel(upload),
                narrow=fits_narrow(self.tables.highest_id),
            )
            self._runtime.wait()  # other streams will read the tables too
            return self._kernels.setdefault((device, spans), kernels)

    def _compile(self, file: str, kernel: str, **switches: int) -> Kernel:
        return self._compile_later(file, kernel, **switches)()

    def _compile_later(self, file: str, kernel: str, **switches: int) -> Callable[[], Kernel]:
        return cache(partial(self._runtime.compile, _cached_source(file, **switches), kernel))


_cached_source = cache(read_source)
