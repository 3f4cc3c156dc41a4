"""Runs batches on one backend, in memory that shows what it should not have touched."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from warppiece.implementations.arrays import Array
from warppiece.implementations.device.backend import GpuBackend
from warppiece.implementations.device.cupy_runtime import CupyRuntime
from warppiece.implementations.device.runtime import Runtime
from warppiece.implementations.engine import Engine
from warppiece.implementations.models.tables import Tables
from warppiece.implementations.plugins import unadapted
from warppiece.implementations.ragged import Ragged
from warppiece.implementations.registry import backend_class
from warppiece.implementations.text import Text

from ..emulators import sanitizer
from ..emulators.cuda_runtime import EmulatedRuntime
from ..targets import Mode, Target
from .batches import Edge
from .case import Answer, Batch, Output
from .guards import GUARD_BYTES, GuardedMemory, GuardedRuntime
from .host_memory import aligned_empty, fenced, junk_from_malloc
from .models import spec_class
from .packing import pack

# As text: a continuation byte, a letter, a lead byte, a space. As integers: huge, -1 and 0.
_JUNK_BYTES = (0xA5, 0x61, 0xFF, 0xE4, 0x00, 0x20, 0x01)
_EMULATED_BLOCK_SECONDS = 3.0

_SMALL_CHUNK = 256
_NEAR_EDGE = 16 << 10
_FARTHEST_EDGE = 1 << 20


class WrongTypeError(TypeError):
    """A backend's answer is not made of what the interface says."""


class DeclinedError(Exception):
    """Another package's backend says that it does not take a vocabulary."""


class Runner:
    """`seed` starts the emulator's order of threads."""

    def __init__(self, target: Target, tables: Tables, seed: int = 0) -> None:
        self._mode = target.mode
        if target.mode is Mode.HOST:
            self._memory = GuardedMemory(aligned_empty, lambda array: array)
            backend = _make(target, tables)
        else:
            sanitize = sanitizer.is_active()
            runtime: Runtime
            if target.mode is Mode.EMULATED:
                runtime = EmulatedRuntime(sanitize, seed, time_limit=_EMULATED_BLOCK_SECONDS)
            else:
                runtime = CupyRuntime()
            # Guards would hide a stray read from the sanitizer.
            self._memory = GuardedMemory(
                runtime.empty, runtime.place, 0 if sanitize else GUARD_BYTES
            )
            if target.takes_runtime:
                backend = _make(target, tables, runtime=GuardedRuntime(runtime, self._memory))
            else:
                backend = _make(target, tables)
        self._backends = {0: backend}

    def backend(self, chunk_bytes: int) -> Engine:
        if chunk_bytes not in self._backends:
            self._backends[chunk_bytes] = self._backends[0].shrunk(chunk_bytes)
        return self._backends[chunk_bytes]

    def edges(self, batch: Batch) -> Mapping[str, int]:
        size = len(batch.before) + batch.size + len(batch.after)
        return _edges_at(self.backend(batch.chunk_bytes), size)

    def start(
        self, batch: Batch, result_sizes: Iterable[int] = (), *, fence: bool = False
    ) -> Callable[[], Answer]:
        """Runs the batch. The function waits for the answer, on the host, or the refusal.

        `fence` puts host text beside a closed page.
        """
        backend, text = self.backend(batch.chunk_bytes), batch.text()
        junk_byte = _JUNK_BYTES[batch.junk % len(_JUNK_BYTES)]
        on_host = self._mode is Mode.HOST
        self._memory.start(junk_byte)
        if fence and on_host:
            at_end = batch.junk % 4 > 0
            text = Text(fenced(text.data, at_end=at_end), fenced(text.offsets, at_end=at_end))
        elif on_host or not batch.call.host_text:
            data = self._memory.copy_in(text.data, batch.skew)
            text = Text(data, self._memory.copy_in(text.offsets))

        result: Ragged | dict[str, Array] | ValueError
        try:
            with junk_from_malloc(junk_byte, result_sizes) if on_host else nullcontext():
                if batch.call.is_packed:
                    result = pack(backend, text, batch.call)
                elif batch.call.output is Output.FRAMED:
                    result = backend.encode_framed(text, batch.call.frame)
                else:  # the adapter would mend some of a plug-in's faults
                    spans = batch.call.output is Output.SPANS
                    result = unadapted(backend).encode(text, spans=spans)
        except ValueError as refusal:
            result = refusal.with_traceback(None)  # whose frames would keep the buffers
        arrays = _arrays_of(result)
        collect = self._memory.finish(list(arrays.values()))

        def answer() -> Answer:
            fetched: dict[str, Any] = dict(zip(arrays, collect(), strict=True))
            if isinstance(result, ValueError):
                return result
            return fetched if isinstance(result, dict) else replace(result, **fetched)

        return answer


def _make(target: Target, tables: Tables, **options: Any) -> Engine:
    try:
        return target.make(tables, **options)
    except NotImplementedError as refusal:
        if backend_class(target.name).__module__.startswith("warppiece.implementations."):
            raise
        raise DeclinedError(str(refusal) or "it does not take the vocabulary") from None


def _arrays_of(result: Ragged | dict[str, Array] | ValueError) -> dict[str, Array]:
    if isinstance(result, dict):
        return result
    if isinstance(result, ValueError):
        return {}
    if not isinstance(result, Ragged):
        raise WrongTypeError(f"encode should return a Ragged, not {type(result).__name__}")
    arrays = {name: getattr(result, name) for name in ("ids", "offsets", "spans", "word_starts")}
    arrays = {name: array for name, array in arrays.items() if array is not None}
    for name, array in arrays.items():
        if not isinstance(array, np.ndarray) and type(array).__module__ != "cupy":
            kind = type(array).__name__
            raise WrongTypeError(f"{name} should be a NumPy or CuPy array, not {kind}")
    return arrays


def _edges_at(backend: Engine, text_bytes: int) -> Mapping[str, int]:
    edges = dict(backend.edges_at(text_bytes))
    if isinstance(backend, GpuBackend) and "chunk" in edges:
        # However small it is told to be, a chunk holds a whole segment.
        edges["chunk"] = max(edges["chunk"], backend._segment_bytes(text_bytes))
    return edges


@cache
def find_edges(target: Target, model: str) -> tuple[list[Edge], list[str]]:
    """The ways to reach each edge that the backend declares, and the names of those too far off."""
    runner = Runner(target, spec_class(model)().build_tables(0))
    declared = runner.backend(0).edges
    # Chunks end where smaller units do, so the largest of those is a good size for them.
    largest = max([size for size in declared.values() if size <= _NEAR_EDGE] + [_SMALL_CHUNK])
    found = []
    for chunk_bytes in sorted({0, _SMALL_CHUNK, largest}):
        backend = runner.backend(chunk_bytes)
        if chunk_bytes and backend is runner.backend(0):
            continue
        for name, size in backend.edges.items():
            if 1 < size <= _FARTHEST_EDGE and _edges_at(backend, size).get(name) == size:
                found.append(Edge(name, size, chunk_bytes))
    near = {edge.name for edge in found if edge.size <= _NEAR_EDGE}
    edges = [edge for edge in found if edge.size <= _NEAR_EDGE or edge.name not in near]
    return edges, sorted(declared.keys() - {edge.name for edge in edges})
