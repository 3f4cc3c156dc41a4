"""A vocabulary on a backend: the part that every tokenizer interface shares."""

import os
from typing import Any

from warppiece.implementations.arrays import is_on_device
from warppiece.implementations.cpu.backend import CpuBackend
from warppiece.implementations.cpu.short_batch import ShortBatches
from warppiece.implementations.device.round_trip import encode_to_host
from warppiece.implementations.engine import Engine
from warppiece.implementations.models import tables_for
from warppiece.implementations.packing.layout import NO_LIMIT, Layout
from warppiece.implementations.plugins import as_engine
from warppiece.implementations.ragged import NO_FRAME, Frame, Ragged
from warppiece.implementations.registry import AUTO, choose_backend
from warppiece.implementations.text import Text
from warppiece.reference.model import Model

from .inputs import as_text

GPU_WINS_FROM = 48 << 10
"""Bytes of text, from host memory to host memory. The `call_sizes` benchmarks show why."""


class Encoder:
    """Encodes any kind of input. The backend is chosen anew in each process that uses it."""

    def __init__(self, vocabulary: Model, backend: str, hash_seed: int) -> None:
        self._requested = backend
        self._tables = tables_for(vocabulary, hash_seed)
        # By process id. A forked child keeps its parent's, as freeing it might call into CUDA.
        self._backends: dict[int, Engine] = {}
        self._for_small_calls: dict[int, Engine] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """Tables are built again, and `auto` stays `auto`."""
        return type(self), (self._tables.vocabulary, self._requested, self._tables.seed)

    @property
    def backend(self) -> Engine:
        """The backend in use. Raises if it was asked for by name and cannot run."""
        process = os.getpid()
        if process not in self._backends:
            chosen = choose_backend(self._requested, self._tables.vocabulary.model)
            self._backends[process] = as_engine(chosen(self._tables))
        return self._backends[process]

    def backend_for_host(self, text: Text) -> Engine:
        """For a result that goes to the host. Under `auto`, a small text is not worth the trip."""
        backend = self.backend
        if self._requested != AUTO or not backend.on_device:
            return backend
        if is_on_device(text.data) or len(text.data) >= GPU_WINS_FROM:
            return backend
        return self._backend_for_small_calls()

    def short_batches(self, layout: Layout, is_for_host: bool) -> ShortBatches | None:
        """None unless `cpu` would take a short batch."""
        backend, most_bytes = self.backend, NO_LIMIT
        if is_for_host and self._requested == AUTO and backend.on_device:
            backend, most_bytes = self._backend_for_small_calls(), GPU_WINS_FROM
        # A subclass may encode in a way of its own.
        return backend.short_batches(layout, most_bytes) if type(backend) is CpuBackend else None

    def encode(self, texts: Any, frame: Frame = NO_FRAME, spans: bool = False) -> Ragged:
        """The ids of `texts`: with those of `frame` round each row, or else with any `spans`."""
        backend = self.backend
        text = as_text(texts, device_allowed=backend.on_device)
        if frame.size:
            return backend.encode_framed(text, frame)
        return backend.encode(text, spans=spans)

    def encode_to_host(self, texts: Any, frame: Frame) -> Ragged:
        text = as_text(texts, device_allowed=self.backend.on_device)
        return encode_to_host(self.backend_for_host(text), text, frame)

    def _backend_for_small_calls(self) -> Engine:
        process = os.getpid()
        if process not in self._for_small_calls:
            can_run = CpuBackend.unavailable_reason() is None
            self._for_small_calls[process] = CpuBackend(self._tables) if can_run else self.backend
        return self._for_small_calls[process]
