"""One encoding call on a GPU: plan, encode and gather, a chunk at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from warppiece.implementations.arrays import Array, to_host
from warppiece.implementations.gpu.chunk import GROUP_SEGMENTS, Chunk, Result, Status, as_struct
from warppiece.implementations.gpu.runtime import Kernel, Runtime
from warppiece.implementations.ragged import Frame, Ragged
from warppiece.implementations.text import Text, check_offsets, raise_invalid_utf8

Outcome = TypeVar("Outcome")

_WARP = 32
_THREADS = 256
_ROWS_PER_CHECKING_THREAD = 16
_STATUS_FIELDS = len(Status._fields)

# A result of several chunks is allocated by estimate, and copied if it has too much to spare.
_ESTIMATE_MARGIN = 1 / 32
_MOST_SPARE = 1 / 16


EncodeKernel = Callable[[NDArray[Any], int], None]
"""Launches a backend's kernel, given a `Chunk` and how many segments it must report."""


@dataclass(frozen=True)
class Kernels:
    plan: Kernel
    characters: NDArray[Any]
    """The second argument of `plan`."""
    encode: EncodeKernel
    gather: Kernel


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

    def run_ahead(self, segment_bytes: int, use: Callable[[Ragged], Outcome]) -> Outcome:
        """For a short text: lets `use` queue its own kernels before the one wait for the device.

        It gets ids with room to spare, and only empty rows if the text turns out to be bad.
        """
        size = max(len(self._text.data), 1)
        self._start_chunk(0, 0, _divide(size, segment_bytes), segment_bytes)
        self._result = self._allocate(size + self._frame_tokens)
        self._gather()
        outcome = use(Ragged(self._result[0], self._offsets))
        self._wait_for_status()
        return outcome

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
        self._totals = runtime.zeros(_STATUS_FIELDS + _divide(cuts, GROUP_SEGMENTS), np.int64)
        self._per_cut = runtime.empty(3 * cuts, np.int64)
        totals, per_cut = runtime.address(self._totals), runtime.address(self._per_cut)
        chunk = Chunk(
            runtime.address(text.data),
            size,
            runtime.address(text.offsets),
            rows,
            byte,
            row,
            segment_bytes,
            segments,
            totals,
            totals + 8 * _STATUS_FIELDS,
            per_cut,
            per_cut + 8 * cuts,
            runtime.address(self._offsets),
            *map(runtime.address, self._staged),
        )
        self._chunk, self._segments = as_struct(chunk), segments
        planners = max(cuts, rows // _ROWS_PER_CHECKING_THREAD if row == 0 else 0)
        kernels.plan(_divide(planners, _THREADS), _THREADS, self._chunk, kernels.characters)
        kernels.encode(self._chunk, cuts)

    def _wait_for_status(self) -> Status:
        status = Status(*to_host(self._totals)[:_STATUS_FIELDS].tolist())
        if status.bad_offsets:
            check_offsets(self._text)
            raise RuntimeError("the offsets changed while the text was being encoded")
        if status.invalid_byte:
            raise_invalid_utf8(self._text, near=~status.invalid_byte)
        self.has_rare_rows |= bool(status.has_rare_rows)
        return status

    def _gather(self) -> None:
        first_id, last_id = self._frame or (0, 0)
        addresses = map(self._runtime.address, self._result)
        result = Result(self._tokens, self._frame is not None, first_id, last_id, *addresses)
        blocks = _divide(self._segments * _WARP, _THREADS)
        self._kernels.gather(blocks, _THREADS, self._chunk, as_struct(result))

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
