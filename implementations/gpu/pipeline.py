"""One encoding call on a GPU: plan, encode and gather, a chunk at a time."""

import numpy as np

from warppiece.implementations.arrays import Array, to_host
from warppiece.implementations.gpu.chunk import (
    GROUP_SEGMENTS,
    Chunk,
    Result,
    Status,
    pack_fields,
)
from warppiece.implementations.gpu.kernels import Kernels
from warppiece.implementations.gpu.runtime import Runtime
from warppiece.implementations.ragged import Frame, Ragged
from warppiece.implementations.text import Text

_STATUS_FIELDS = len(Status._fields)

# A result of several chunks is allocated by estimate, and copied if it has too much to spare.
_ESTIMATE_MARGIN = 1 / 32
_MOST_SPARE = 1 / 16


class Pipeline:
    """Encodes `text`, which is in the runtime's memory."""

    def __init__(
        self, runtime: Runtime, kernels: Kernels, text: Text, frame: Frame | None, spans: bool
    ) -> None:
        self._runtime, self._kernels, self._text, self._frame = runtime, kernels, text, frame
        # The columns of a token: their type, and how many of it.
        self._columns = [(np.int32, 1), (np.int64, 2), (np.bool_, 1)][: 3 if spans else 1]
        self._frame_tokens = 2 * len(text) if frame else 0
        self._offsets = runtime.empty(len(text) + 1, np.int64)
        self._staged: list[Array] = []
        self._result: list[Array] = []
        self._tokens = 0
        self.has_rare_rows = False

    def run(self, segment_bytes: int, chunk_bytes: int, backend: str) -> Ragged:
        """`chunk_bytes` bounds the scratch memory, unless a longer stretch of text has no cut."""
        byte, row, end = 0, 0, len(self._text.data)
        try:
            while row <= len(self._text):
                remaining = max(end - byte, 1)
                size = _divide(remaining, _divide(remaining, chunk_bytes))  # chunks of equal size
                self._start_chunk(byte, row, _divide(size, segment_bytes), segment_bytes)
                status = self._wait_for_status()
                self._make_room(status)
                self._gather()
                self._tokens += status.tokens
                if status.next_row == row and status.next_byte == status.first_byte:
                    chunk_bytes *= 2
                byte, row, end = status.next_byte, status.next_row, status.text_end
            self._staged = []
            return self._finish(backend)
        finally:
            self._staged, self._result = [], []  # a traceback must not keep device memory

    def _finish(self, backend: str) -> Ragged:
        count = self._tokens + self._frame_tokens
        if len(self._result[0]) > count * (1 + _MOST_SPARE):
            self._resize_result(count)
        ids, *more = (
            array if len(array) == count * width else array[: count * width]
            for array, (_, width) in zip(self._result, self._columns, strict=True)
        )
        spans, word_starts = (more[0].reshape(-1, 2), more[1]) if more else (None, None)
        return Ragged(ids, self._offsets, backend=backend, spans=spans, word_starts=word_starts)

    def _start_chunk(self, byte: int, row: int, segments: int, segment_bytes: int) -> None:
        """Launch the planning and the encoding."""
        runtime, kernels, text = self._runtime, self._kernels, self._text
        rows, size, cuts = len(text), len(text.data), segments + 1
        reach = min(cuts * segment_bytes, size)
        if not self._staged or len(self._staged[0]) < reach:
            self._staged = []
            self._staged = self._allocate(reach)
        counters = _STATUS_FIELDS + _divide(cuts, GROUP_SEGMENTS)
        self._totals = runtime.zeros(counters + 3 * cuts, np.int64)
        totals = runtime.address(self._totals)
        per_cut = totals + 8 * counters
        chunk = Chunk(
            runtime.address(text.data),
            size,
            runtime.address(text.offsets),
            rows,
            byte,
            row,
            segment_bytes,
            segments,
            kernels.narrow,
            totals,
            totals + 8 * _STATUS_FIELDS,
            per_cut,
            per_cut + 8 * cuts,
            runtime.address(self._offsets),
            *map(runtime.address, self._staged),
        )
        self._chunk, self._segments = pack_fields(*chunk), segments
        kernels.plan_and_encode(self._chunk, segments, unchecked_rows=rows if row == 0 else 0)

    def _wait_for_status(self) -> Status:
        status = Status._make(to_host(self._totals[:_STATUS_FIELDS]).tolist())
        status.check(self._text)
        self.has_rare_rows |= bool(status.has_rare_rows)
        return status

    def _gather(self) -> None:
        first_id, last_id = self._frame or (0, 0)
        addresses = map(self._runtime.address, self._result)
        result = Result(0, self._tokens, self._frame is not None, first_id, last_id, *addresses)
        self._kernels.gather_into(pack_fields(*result), self._chunk, self._segments)

    def _make_room(self, status: Status) -> None:
        """Make the result hold this chunk, and by estimate the rest of the text."""
        needed = self._tokens + status.tokens + self._frame_tokens
        if self._result and needed <= len(self._result[0]):
            return
        density = status.tokens / max(status.next_byte - status.first_byte, 1)
        expected = (status.text_end - status.next_byte) * density * (1 + _ESTIMATE_MARGIN)
        self._resize_result(needed + int(expected))

    def _resize_result(self, count: int) -> None:
        resized = self._allocate(count)
        for old, new in zip(self._result, resized, strict=False):
            kept = min(len(old), len(new))
            new[:kept] = old[:kept]
        self._result = resized

    def _allocate(self, tokens: int) -> list[Array]:
        return [self._runtime.empty(tokens * width, dtype) for dtype, width in self._columns]


def _divide(total: int, part: int) -> int:
    """Division that rounds up."""
    return -(-total // part)
