"""The `cpu` backend: it divides a text into chunks, and joins what the kernel makes of them."""

import numpy as np
from numpy.typing import NDArray

from ..engine import Engine
from ..explanation import NOT_ADDED, Explanation
from ..host.loading import why_numba_cannot_compile
from ..host.threads import OrderedTasks, thread_count
from ..models.tables import Tables
from ..packing.host import pack_on_host
from ..packing.layout import NO_LIMIT, Layout, Packed
from ..packing.origins import Spanned
from ..ragged import NO_FRAME, Frame, Ragged
from ..reference.backend import ReferenceBackend
from ..sources import models_of
from ..text import Text
from .common.chunk import ROW_UNITS
from .common.output import COUNTED, EXPLANATION, IDS, NO_TOKEN, SPANS
from .launcher import Encoded, Launcher, Tokens, new_tokens
from .short_batch import ShortBatches, tokens_needed

CHUNK_BYTES = 32 << 10
"""Waking a thread for less would cost more than it saves."""
_LARGEST_MULTIPLE = 16
_TESTED_THREADS = 3
_CHUNKS_PER_THREAD = 2
"""Few, since between chunks the threads queue for the GIL."""


class CpuBackend(Engine):
    """Chunks are `chunk_bytes` long, or a multiple of that if the text is large."""

    name = "cpu"
    models = models_of(name)
    pack = staticmethod(pack_on_host)

    def __init__(
        self, tables: Tables, *, threads: int | None = None, chunk_bytes: int = CHUNK_BYTES
    ) -> None:
        super().__init__(tables)
        self.threads = thread_count() if threads is None else threads
        if self.threads < 1 or chunk_bytes < 1:
            raise ValueError("threads and chunk_bytes must be at least 1")
        self._chunk_bytes = chunk_bytes
        self._launcher = Launcher(tables, chunk_bytes * _LARGEST_MULTIPLE, self.threads)
        self.edges = {**self._launcher.edges, "chunk": chunk_bytes}

    @classmethod
    def unavailable_reason(cls) -> str | None:
        return why_numba_cannot_compile()

    def encode(self, text: Text, *, spans: bool = False) -> Ragged:
        return self._encode(text, NO_FRAME, SPANS if spans else IDS)

    def encode_framed(self, text: Text, frame: Frame) -> Ragged:
        return self._encode(text, frame, IDS)

    def encode_padded(self, text: Text, layout: Layout) -> Packed:
        return self.pack(self._encode(text, NO_FRAME, IDS, tokens_needed(layout)), layout)

    def short_batches(self, layout: Layout, most_bytes: int = NO_LIMIT) -> ShortBatches:
        return ShortBatches(self._launcher, layout, most_bytes)

    def explain(self, text: Text) -> Explanation:
        ragged = self._encode(text, NO_FRAME, EXPLANATION)
        offsets, words = Spanned(ragged, text).origins()
        counts = np.flatnonzero(ragged.ids <= COUNTED)
        spaces = np.full(offsets.shape, NOT_ADDED, np.int64)
        spaces[counts[::2]] = COUNTED - ragged.ids[counts].reshape(-1, 2)
        is_token = ragged.ids != NO_TOKEN
        is_token[counts[1::2]] = False
        return Explanation(offsets[is_token], words[is_token], spaces[is_token])

    def shrunk(self, chunk_bytes: int) -> "CpuBackend":
        return type(self)(self.tables, threads=_TESTED_THREADS, chunk_bytes=chunk_bytes)

    def _encode(self, text: Text, frame: Frame, detail: int, keep: int = NO_LIMIT) -> Ragged:
        offsets = np.zeros(len(text.offsets), np.int64)
        units = text.offsets.item(-1) - text.offsets.item(0) + ROW_UNITS * (len(offsets) - 1)
        if units < 2 * self._chunk_bytes:
            tokens = self._launcher.encode(text, 0, units, frame, detail, offsets, keep).tokens
        else:
            tokens = self._encode_in_chunks(text, units, frame, detail, offsets, keep)
        if detail != IDS:
            ids, ranges, starts = tokens
            return Ragged(ids, offsets, backend=self.name, spans=ranges, word_starts=starts)
        return Ragged(tokens[0], offsets, backend=self.name)

    def _encode_in_chunks(
        self,
        text: Text,
        units: int,
        frame: Frame,
        detail: int,
        offsets: NDArray[np.int64],
        keep: int,
    ) -> Tokens:
        multiple = -(-units // (self._chunk_bytes * self.threads * _CHUNKS_PER_THREAD))
        size = self._chunk_bytes * min(multiple, _LARGEST_MULTIPLE)
        chunks = -(-units // size)

        def encode(index: int) -> Encoded:
            first = index * size
            return self._launcher.encode(text, first, first + size, frame, detail, offsets, keep)

        def store(chunk: Encoded, place: int) -> None:
            for whole, part in zip(tokens, chunk.tokens, strict=True):
                whole[place : place + len(part)] = part
            offsets[chunk.first_row + 1 : chunk.end_row + 1] += place

        # Room for the most tokens there can be is only address space until it is written, and
        # shrinking it copies nothing. Where even that is refused, the tokens are counted first.
        most, spans = units * self.tables.tokens_per_byte, detail != IDS
        try:
            tokens = new_tokens(
                most * (2 if detail == EXPLANATION else 1) + frame.size * len(text), spans
            )
        except MemoryError:
            counting = OrderedTasks(chunks, encode, _count_tokens, lambda _chunk, _place: None)
            tokens = new_tokens(counting.run(self.threads), spans)
        total = OrderedTasks(chunks, encode, _count_tokens, store).run(self.threads)
        for array in tokens:
            array.resize((total, *array.shape[1:]), refcheck=False)
        return tokens


def best_on_host(tables: Tables) -> CpuBackend | ReferenceBackend:
    """For the rows that another backend leaves. Only a broken Numba makes it the reference."""
    return ReferenceBackend(tables) if CpuBackend.unavailable_reason() else CpuBackend(tables)


def _count_tokens(chunk: Encoded) -> int:
    return len(chunk.tokens[0])
