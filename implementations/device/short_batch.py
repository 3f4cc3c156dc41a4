"""A short batch, where the time goes to the host and not to the kernels.

The buffers are kept from call to call, and the host waits a single time. If the backend has a
kernel that also packs, that is the only launch, and it reads the text where the host left it.
Otherwise the text goes up in one copy, and four kernels are queued at once. Rows that need
laying out stop after three, which write the tokens straight into the host's memory.
"""

from collections.abc import Callable
from functools import cached_property, partial
from struct import Struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..packing.layout import Layout, Packed, plan_packing
from ..ragged import Ragged
from ..structs import pack_fields, packer
from ..text import Text
from .chunk import GROUP_SEGMENTS, Chunk, Result, Status
from .kernels import Kernels
from .loader import PaddedRowsKernel

MOST_BYTES = 1 << 20
MOST_BYTES_TO_HOST = 1 << 18
"""Each takes 21 bytes of pinned memory."""
MOST_ROWS = 1 << 14

# For one launch, which gives each row a warp. Longer rows end sooner if warps share them.
_MOST_MEAN_ROW_BYTES = 2048
_MOST_WIDTH = 2048

_LEAST_SEGMENT_BYTES = 64
_MOST_CUTS = MOST_BYTES // _LEAST_SEGMENT_BYTES + 1
_BOX_BYTES = 8 * (MOST_ROWS + 1) + MOST_BYTES
_STATUS = Struct(f"{len(Status._fields)}q")


class ShortBatchEncoder:
    """Serves one call at a time, on one device and on any stream. Drop it after an error."""

    def __init__(self, kernels: Kernels) -> None:
        runtime = kernels.runtime
        self._runtime, self._kernels, self._packer = runtime, kernels, kernels.packer
        outbox, status, is_unusual = map(runtime.pinned, (_BOX_BYTES, _STATUS.size, 4))
        self._outbox, self._status, self._is_unusual = outbox.data, status.data, is_unusual.data
        self._outbox_address, self._is_unusual_address = outbox.ctypes.data, is_unusual.ctypes.data
        self._inbox = runtime.empty(_BOX_BYTES, np.uint8)
        self._row_offsets = runtime.empty(MOST_ROWS + 1, np.int64)
        self._scratch = (
            runtime.zeros(len(Status._fields) + _MOST_CUTS // GROUP_SEGMENTS + 1, np.int64),
            runtime.empty(_MOST_CUTS, np.int64),
            runtime.empty(2 * _MOST_CUTS, np.int64),
            runtime.empty(MOST_BYTES, np.int32),
            runtime.empty(MOST_BYTES, np.int32),
        )
        totals, segment_tokens, cuts, staged, ids = map(runtime.address, self._scratch)
        self._tokens = ids, runtime.address(self._row_offsets)

        # The fields that no call changes.
        self._chunk_with = partial(
            packer,
            Chunk,
            status=totals,
            group_tokens=totals + _STATUS.size,
            segment_tokens=segment_tokens,
            cuts=cuts,
            staged_ids=staged,
            narrow=kernels.narrow,
        )
        self._planned_chunk = self._chunk_with(row_offsets=self._tokens[1])
        self._unplanned_chunk = packer(Chunk, status=totals, staged_ids=ids)
        self._result_with = packer(Result, status_copy=status.ctypes.data)
        self._result = self._result_with(ids=ids)

    def encode(self, text: Text, segment_bytes: int, layout: Layout) -> Packed | None:
        """None if the batch holds something that needs the general path."""
        has_short_rows = len(text.data) < (len(text.offsets) - 1) * _MOST_MEAN_ROW_BYTES
        is_narrow = layout.width is not None and layout.width <= _MOST_WIDTH
        try:
            if has_short_rows and is_narrow and (kernel := self._kernels.padded_rows):
                return self._in_one_launch(kernel, text, layout)
            return self._in_four_launches(text, layout, segment_bytes)
        except BaseException:
            self._runtime.wait()  # a kernel may still be using the buffers
            raise

    def encode_to_host(
        self, text: Text, segment_bytes: int, spans: bool, backend: str
    ) -> Ragged | None:
        """None if the batch holds something that needs the general path."""
        try:
            self._queue(text, segment_bytes, *self._to_host_with[spans], spans)
        finally:
            self._runtime.wait()
        if not self._is_usual(text):
            return None
        offsets, ids, ranges, starts = self._host_arrays
        offsets = offsets[: len(text.offsets)].copy()
        count = offsets.item(-1)
        if not spans:
            return Ragged(ids[:count].copy(), offsets, backend=backend)
        ranges, starts = ranges.reshape(-1, 2)[:count].copy(), starts[:count].copy()
        return Ragged(
            ids[:count].copy(), offsets, backend=backend, spans=ranges, word_starts=starts
        )

    @cached_property
    def _host_arrays(self) -> list[NDArray[Any]]:
        """The row offsets, the ids, the spans and the word starts."""
        tokens = MOST_BYTES_TO_HOST
        shapes = (
            (MOST_ROWS + 1, np.int64),
            (tokens, np.int32),
            (2 * tokens, np.int64),
            (tokens, np.bool_),
        )
        return [self._runtime.pinned(size * kind().itemsize).view(kind) for size, kind in shapes]

    @cached_property
    def _to_host_with(self) -> list[tuple[Callable[..., bytes], bytes]]:
        """What makes the chunk, and the result: without spans, and with."""
        runtime, tokens = self._runtime, MOST_BYTES_TO_HOST
        self._staged = runtime.empty(2 * tokens, np.int64), runtime.empty(tokens, np.bool_)
        staged_spans, staged_starts = map(runtime.address, self._staged)
        offsets, ids, spans, starts = (array.ctypes.data for array in self._host_arrays)
        chunk = self._chunk_with(
            row_offsets=offsets, staged_spans=staged_spans, staged_word_starts=staged_starts
        )
        return [
            (chunk, self._result_with(ids=ids)),
            (chunk, self._result_with(ids=ids, spans=spans, word_starts=starts)),
        ]

    def _in_one_launch(self, kernel: PaddedRowsKernel, text: Text, layout: Layout) -> Packed | None:
        size, rows = len(text.data), len(text.offsets) - 1
        data, offsets = self._place(text, send=False)
        readable = MOST_BYTES if isinstance(text.data, np.ndarray) else size
        chunk = self._unplanned_chunk(data=data, size=readable, offsets=offsets, rows=rows)
        plan = plan_packing(text.offsets, layout, None, rows)
        buffer, packing = self._packer.prepare(plan, layout, *self._tokens)
        self._is_unusual[0] = 0
        kernel(pack_fields(size, self._is_unusual_address) + chunk + packing, rows)
        packed = Packed(buffer, plan).with_views()
        self._runtime.wait()
        return None if self._is_unusual[0] else packed

    def _in_four_launches(self, text: Text, layout: Layout, segment_bytes: int) -> Packed | None:
        self._queue(text, segment_bytes, self._planned_chunk, self._result, False)
        # Only the longest row's length makes this wait. After bad text all rows are empty.
        plan = plan_packing(self._row_offsets, layout, None, len(text.offsets) - 1)
        buffer, packing = self._packer.prepare(plan, layout, *self._tokens)
        self._packer.launch(plan, packing)
        packed = Packed(buffer, plan).with_views()
        self._runtime.wait()
        return packed if self._is_usual(text) else None

    def _queue(
        self, text: Text, segment_bytes: int, make: Callable[..., bytes], result: bytes, spans: bool
    ) -> None:
        """Planning, encoding and gathering."""
        size, rows = len(text.data), len(text.offsets) - 1
        # The GPU is mostly idle, so shorter segments end sooner.
        segment_bytes = max(segment_bytes // 4, _LEAST_SEGMENT_BYTES)
        segments = (size - 1) // segment_bytes + 1 or 1
        data, offsets = self._place(text, send=True)
        chunk = make(
            data=data,
            size=size,
            offsets=offsets,
            rows=rows,
            segment_bytes=segment_bytes,
            segments=segments,
        )
        self._kernels.plan_and_encode(chunk, segments, rows, spans)
        self._kernels.gather_into(result, chunk, segments)

    def _is_usual(self, text: Text) -> bool:
        status = Status._make(_STATUS.unpack(self._status))
        status.check(text)
        return not status.has_rare_rows

    def _place(self, text: Text, send: bool) -> tuple[int, int]:
        """Where kernels can read the data and the offsets. Unless sent, they stay on the host."""
        runtime = self._runtime
        if not isinstance(text.data, np.ndarray):
            return runtime.address(runtime.place(text.data)), runtime.address(text.offsets)
        middle = text.offsets.nbytes
        end = middle + len(text.data)
        self._outbox[:middle] = text.offsets.data.cast("B")
        self._outbox[middle:end] = text.data.data
        box = self._outbox_address
        if send:
            runtime.send(self._inbox, box, end)
            box = runtime.address(self._inbox)
        return box + middle, box
