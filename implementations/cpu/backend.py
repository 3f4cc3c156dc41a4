"""The `cpu` backend: it divides a text into chunks, and joins what the kernel makes of them."""

import numpy as np

from ..engine import Engine
from ..explanation import NOT_ADDED, Explanation
from ..host.loading import why_numba_cannot_compile
from ..host.threads import thread_count
from ..models.tables import Tables
from ..packing.host import pack_on_host
from ..packing.layout import NO_LIMIT, Layout, Packed
from ..packing.origins import Spanned
from ..ragged import NO_FRAME, Frame, Ragged
from ..reference.backend import ReferenceBackend
from ..sources import models_of
from ..text import Text
from .common.chunk import ROW_UNITS, Chunk
from .common.output import COUNTED, EXPLANATION, IDS, NO_TOKEN, SPANS
from .launcher import Launcher, Tokens, new_tokens
from .short_batch import ShortBatches, tokens_needed
from .teamwork import Teamwork

CHUNK_BYTES = 32 << 10
"""Waking a thread for less would cost more than it saves."""
_TESTED_THREADS = 3


class CpuBackend(Engine):
    """Chunks are about `chunk_bytes` long."""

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
        self._launcher = Launcher(tables, chunk_bytes, self.threads)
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
        is_short = units < 2 * self._chunk_bytes
        size = units if is_short else self._chunk_bytes
        chunk = self._launcher.divide(text, size, frame, detail, offsets, keep)
        if is_short:
            tokens = self._launcher.encode_alone(text, chunk, detail)
        else:
            tokens = self._encode_in_chunks(text, chunk, units, detail)
        if detail != IDS:
            ids, ranges, starts = tokens
            return Ragged(ids, offsets, backend=self.name, spans=ranges, word_starts=starts)
        return Ragged(tokens[0], offsets, backend=self.name)

    def _encode_in_chunks(self, text: Text, chunk: Chunk, units: int, detail: int) -> Tokens:
        def encode_into(result: Tokens) -> int:
            count = -(-units // self._chunk_bytes)
            return Teamwork(self._launcher, chunk, count, detail, result).run(text, self.threads)

        # Room for the most tokens there can be is only address space until it is written, and
        # shrinking it copies nothing. Where even that is refused, the tokens are counted first.
        most, spans = units * self.tables.tokens_per_byte, detail != IDS
        try:
            tokens = new_tokens(
                most * (2 if detail == EXPLANATION else 1) + len(chunk.frame) * len(text), spans
            )
        except MemoryError:
            tokens = new_tokens(encode_into(new_tokens(0, spans)), spans)
        total = encode_into(tokens)
        for array in tokens:
            array.resize((total, *array.shape[1:]), refcheck=False)
        return tokens


def best_on_host(tables: Tables) -> CpuBackend | ReferenceBackend:
    """For the rows that another backend leaves. Only a broken Numba makes it the reference."""
    return ReferenceBackend(tables) if CpuBackend.unavailable_reason() else CpuBackend(tables)
