"""The base of the GPU backends, which differ only in their encoding kernel."""

import copy
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from functools import cached_property
from typing import Self, TypeVar

from ..cpu.backend import CpuBackend, best_on_host
from ..engine import Engine
from ..explanation import Explanation
from ..models.tables import Tables
from ..packing.layout import Layout, Origins, Packed, Windows
from ..ragged import NO_FRAME, Frame, Ragged
from ..reference.backend import ReferenceBackend
from ..text import Text, ready_text
from .cupy_runtime import CupyRuntime
from .kernels import Kernels
from .loader import Loader
from .pipeline import Pipeline
from .probe import why_cupy_cannot_run
from .rare_rows import redo_rare_rows
from .runtime import Runtime
from .short_batch import MOST_BYTES, MOST_BYTES_TO_HOST, MOST_ROWS, ShortBatchEncoder

Result = TypeVar("Result")

# A tile of 1,024 bytes starts at the word that the last one left, and a segment runs on to a cut.
# These sizes leave room for both, to avoid a nearly empty tile.
_SHORT_SEGMENT = 960
_LONG_SEGMENT = 3968


class GpuBackend(Engine):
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
        "tile": 1024,
        "short segment": _SHORT_SEGMENT,
        "long segment": _LONG_SEGMENT,
        "chunk": chunk_bytes,
    }

    def __init__(self, tables: Tables, runtime: Runtime | None = None) -> None:
        super().__init__(tables)
        self._runtime = runtime or CupyRuntime()
        self._kernels: dict[Hashable, Kernels] = {}
        self._idle_encoders: dict[Hashable, list[ShortBatchEncoder]] = defaultdict(list)

    @classmethod
    def unavailable_reason(cls) -> str | None:
        return why_cupy_cannot_run()

    def encode(self, text: Text, *, spans: bool = False) -> Ragged:
        self.check_spans(spans)
        return self._encode(text, NO_FRAME, spans)

    def encode_framed(self, text: Text, frame: Frame) -> Ragged:
        return self._encode(text, frame, spans=False)

    def encode_padded(self, text: Text, layout: Layout) -> Packed:
        packed = self._if_short(ShortBatchEncoder.encode, text, MOST_BYTES, layout)
        return super().encode_padded(text, layout) if packed is None else packed

    def encode_for_layout(self, text: Text, spans: bool) -> Ragged:
        self.check_spans(spans)
        ragged = self._if_short(
            ShortBatchEncoder.encode_to_host, text, MOST_BYTES_TO_HOST, spans, self.name
        )
        return self.encode(text, spans=spans) if ragged is None else ragged

    def pack(
        self,
        ragged: Ragged,
        layout: Layout,
        windows: Windows | None = None,
        origins: Origins | None = None,
    ) -> Packed:
        with self._runtime.call() as gpu:
            return self._kernels_on(gpu).packer.pack(ragged, layout, windows, origins)

    def explain(self, text: Text) -> Explanation:
        return self._host_backend.explain(text)

    def edges_at(self, text_bytes: int) -> Mapping[str, int]:
        unused = "short segment" if text_bytes >= self.long_segments_from else "long segment"
        return {name: size for name, size in self.edges.items() if name != unused}

    def shrunk(self, chunk_bytes: int) -> Self:
        twin = copy.copy(self)  # it shares the tables on the device
        twin.chunk_bytes = twin.span_chunk_bytes = chunk_bytes
        twin.long_segments_from = self.long_segments_from * chunk_bytes // self.chunk_bytes
        twin.edges = {**self.edges, "chunk": chunk_bytes}
        return twin

    def _if_short(
        self, method: Callable[..., Result | None], text: Text, most_bytes: int, *more: object
    ) -> Result | None:
        """A short batch has fused steps. If it holds anything unusual, the caller starts again."""
        size = len(text.data)
        if size > most_bytes or len(text.offsets) > MOST_ROWS + 1 or self.tables.every_row_is_rare:
            return None
        with self._runtime.call() as gpu:
            idle = self._idle_encoders[gpu]
            try:
                encoder = idle.pop()
            except IndexError:
                encoder = ShortBatchEncoder(self._kernels_on(gpu))
            result = method(encoder, text, self._segment_bytes(size), *more)
            idle.append(encoder)
        return result

    def _segment_bytes(self, text_bytes: int) -> int:
        return _LONG_SEGMENT if text_bytes >= self.long_segments_from else _SHORT_SEGMENT

    @abstractmethod
    def _loader(self) -> Loader: ...

    def _encode(self, text: Text, frame: Frame, spans: bool) -> Ragged:
        with self._runtime.call() as gpu:
            chunk_bytes = self.span_chunk_bytes if spans else self.chunk_bytes
            placed = ready_text(self._runtime.place(text.data), self._runtime.place(text.offsets))
            pipeline = Pipeline(self._kernels_on(gpu), placed, frame, spans)
            ragged = pipeline.run(self._segment_bytes(len(text.data)), chunk_bytes, self.name)
            if pipeline.has_rare_rows or self.tables.every_row_is_rare:
                splicer = self._kernels_on(gpu).splicer
                return redo_rare_rows(self._host_backend, placed, ragged, frame, splicer)
            return ragged

    @cached_property
    def _host_backend(self) -> CpuBackend | ReferenceBackend:
        return best_on_host(self.tables)

    def _kernels_on(self, gpu: Hashable) -> Kernels:
        if gpu not in self._kernels:
            self._kernels.setdefault(gpu, Kernels(self._loader()))
        return self._kernels[gpu]
