"""The right answer for a batch, worked out once for each distinct row."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

import numpy as np

from warppiece.implementations.interface import Backend
from warppiece.implementations.models import tables_for
from warppiece.implementations.models.tables import Tables
from warppiece.implementations.plugins import as_engine
from warppiece.implementations.ragged import Ragged, add_frame
from warppiece.implementations.reference.backend import ReferenceBackend
from warppiece.implementations.text import InvalidUtf8Error, Text, text_from_bytes

from .case import Answer, Batch, Call, Output, Spec
from .packing import pack


class _QuickReference(Backend):
    """The reference backend, host packing and all, but with the oracle's memory of rows."""

    name = ReferenceBackend.name

    def __init__(self, tables: Tables, encode: Callable[[Batch], Ragged]) -> None:
        super().__init__(tables)
        self._encode = encode

    def encode(self, text: Text, *, spans: bool = False) -> Ragged:
        data, offsets = text.data.tobytes(), text.offsets.tolist()
        rows = tuple(data[begin:end] for begin, end in pairwise(offsets))
        call = Call(Output.SPANS if spans else Output.IDS)
        return self._encode(Batch(rows, len(rows), before=data[: offsets[0]], call=call))


class Oracle:
    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        vocabulary = spec.with_strings()
        self.added_ids = set(vocabulary.added_tokens.values()) - {vocabulary.unknown_id}
        self.names = {token: piece for piece, token in vocabulary.pieces.items()}
        self.names |= {token: added.content for added, token in vocabulary.added_tokens.items()}
        self._reference = ReferenceBackend(tables_for(spec.for_oracle()))
        self._has_rare_tokens = spec.has_rare_tokens()
        self.encode_row = lru_cache(maxsize=256)(self._encode_row)
        self.expect = lru_cache(maxsize=8)(self._expect)  # a batch and its reruns

    def _encode_row(self, row: bytes) -> Ragged:
        encoded = self._reference.encode(text_from_bytes([row]), spans=True)
        return replace(
            encoded, slow_rows=self._has_rare_tokens or self.spec.is_rare_row(str(row, "utf-8"))
        )

    def _expect(self, batch: Batch) -> Answer:
        """The answer to `batch.call`. Its `slow_rows` is the most that a backend may report."""
        try:
            if batch.call.is_packed:
                reference = _QuickReference(self._reference.tables, self._encode)
                return pack(as_engine(reference), batch.text(), batch.call)
            return self._encode(batch)
        except ValueError as refusal:
            if batch.call.is_packed or isinstance(refusal, InvalidUtf8Error):
                return refusal
            raise

    def _encode(self, batch: Batch) -> Ragged:
        rows = []
        for index, row in enumerate(batch.rows):
            try:
                rows.append(self.encode_row(row))
            except InvalidUtf8Error as error:
                raise InvalidUtf8Error(index, error.byte, error.reason) from None
        rows = rows or [self.encode_row(b"")]
        turns = -(-batch.count // len(rows))

        lengths = np.tile([len(row.ids) for row in rows], turns)[: batch.count]
        offsets = np.cumsum(np.append(0, lengths))
        total = offsets[-1]
        ids = np.tile(np.concatenate([row.ids for row in rows]), turns)[:total]
        slow_rows = int(np.tile([row.slow_rows for row in rows], turns)[: batch.count].sum())
        bare = Ragged(ids, offsets, slow_rows=slow_rows)
        if batch.call.output is not Output.SPANS:
            return add_frame(bare, batch.call.frame) if batch.call.output is Output.FRAMED else bare

        spans = np.tile(np.vstack([np.asarray(row.spans) for row in rows]), (turns, 1))[:total]
        spans += np.repeat(batch.text().offsets[:-1], lengths)[:, None]
        starts = np.tile(np.concatenate([row.word_starts for row in rows]), turns)[:total]
        return replace(bare, spans=spans, word_starts=starts)
