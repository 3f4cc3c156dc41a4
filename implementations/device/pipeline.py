"""One encoding call on a GPU: plan, encode and gather, a chunk at a time."""

import numpy as np

from ..arrays import Array, to_host
from ..ragged import Frame, Ragged
from ..structs import packer
from ..text import Text
from .chunk import GROUP_SEGMENTS, Chunk, Result, Status
from .kernels import Kernels

_STATUS_FIELDS = len(Status._fields)
_RESULT_COLUMNS = ("ids", "spans", "word_starts")
_STAGED_COLUMNS = tuple(f"staged_{name}" for name in _RESULT_COLUMNS)
_pack_chunk, _pack_result = packer(Chunk), packer(Result)

# A result of several chunks is allocated by estimate, and copied if it has too much to spare.
ESTIMATE_MARGIN = 1 / 32
_MOST_SPARE = 1 / 16


class Pipeline:
    """Encodes `text`, which is in the runtime's memory."""

    def __init__(self, kernels: Kernels, text: Text, frame: Frame, spans: bool) -> None:
        self._runtime, self._kernels, self._text = kernels.runtime, kernels, text
        self._frame, self._has_spans = frame, spans
        # The columns of a token: their type, and how many of it.
        self._columns = [(np.int32, 1), (np.int64, 2), (np.bool_, 1)][: 3 if spans else 1]
        self._frame_tokens = frame.size * len(text)
        self._offsets = self._runtime.empty(len(text) + 1, np.int64)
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
        self._segments = segments
        self._chunk = _pack_chunk(
            data=runtime.address(text.data),
            size=size,
            offsets=runtime.address(text.offsets),
            rows=rows,
            start_byte=byte,
            start_row=row,
            segment_bytes=segment_bytes,
            segments=segments,
            status=totals,
            group_tokens=totals + 8 * _STATUS_FIELDS,
            segment_tokens=per_cut,
            cuts=per_cut + 8 * cuts,
            row_offsets=runtime.address(self._offsets),
            narrow=kernels.narrow,
            **self._addresses(_STAGED_COLUMNS, self._staged),
        )
        kernels.plan_and_encode(self._chunk, segments, rows if row == 0 else 0, self._has_spans)

    def _wait_for_status(self) -> Status:
        status = Status._make(to_host(self._totals[:_STATUS_FIELDS]).tolist())
        status.check(self._text)
        self.has_rare_rows |= bool(status.has_rare_rows)
        return status

    def _gather(self) -> None:
        before, after = self._frame
        result = _pack_result(
            earlier_tokens=self._tokens,
            frame=self._kernels.constants.upload_ids(before + after),
            frame_before=len(before),
            frame_after=len(after),
            **self._addresses(_RESULT_COLUMNS, self._result),
        )
        self._kernels.gather_into(result, self._chunk, self._segments)

    def _addresses(self, names: tuple[str, ...], arrays: list[Array]) -> dict[str, int]:
        return dict(zip(names, map(self._runtime.address, arrays), strict=False))

    def _make_room(self, status: Status) -> None:
        """Make the result hold this chunk, and by estimate the rest of the text."""
        needed = self._tokens + status.tokens + self._frame_tokens
        if self._result and needed <= len(self._result[0]):
            return
        density = status.tokens / max(status.next_byte - status.first_byte, 1)
        expected = (status.text_end - status.next_byte) * density * (1 + ESTIMATE_MARGIN)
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
