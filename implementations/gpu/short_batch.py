"""Padded rows for a short batch, where the time goes to the host and not to the kernels.

The buffers are kept from call to call, the text goes up in one copy, all four kernels are queued
at once, and the host waits a single time.
"""

from collections.abc import Hashable
from struct import Struct

import numpy as np

from warppiece.implementations.gpu.chunk import GROUP_SEGMENTS, Result, Status, as_struct
from warppiece.implementations.gpu.kernels import Kernels
from warppiece.implementations.gpu.runtime import Runtime
from warppiece.implementations.packing.device import DevicePacker
from warppiece.implementations.packing.layout import Allocate, Layout, Packed, plan_packing
from warppiece.implementations.text import Text

MOST_BYTES = 1 << 20
MOST_ROWS = 1 << 14

_LEAST_SEGMENT_BYTES = 64
_MOST_CUTS = MOST_BYTES // _LEAST_SEGMENT_BYTES + 1
_STATUS = Struct(f"{len(Status._fields)}q")


class ShortBatchEncoder:
    """Serves one call at a time, on one device and on any stream. Drop it after an error."""

    def __init__(
        self, runtime: Runtime, device: Hashable, kernels: Kernels, packer: DevicePacker
    ) -> None:
        self._runtime, self._device, self._kernels, self._packer = runtime, device, kernels, packer
        size = 8 * (MOST_ROWS + 1) + MOST_BYTES
        pinned = runtime.pinned(size + _STATUS.size)
        self._outbox, self._status = pinned[:size].data, pinned[size:].data
        self._outbox_address = pinned.ctypes.data
        self._inbox = runtime.empty(size, np.uint8)
        self._row_offsets = runtime.empty(MOST_ROWS + 1, np.int64)
        self._totals = runtime.zeros(
            len(Status._fields) + _MOST_CUTS // GROUP_SEGMENTS + 1, np.int64
        )
        self._scratch = (
            runtime.empty(_MOST_CUTS, np.int64),
            runtime.empty(2 * _MOST_CUTS, np.int64),
            self._row_offsets,
            runtime.empty(MOST_BYTES, np.int32),
        )
        self._ids = runtime.empty(MOST_BYTES, np.int32)

        self._inbox_address, totals = runtime.address(self._inbox), runtime.address(self._totals)
        self._buffers = (totals, totals + _STATUS.size, *map(runtime.address, self._scratch), 0, 0)
        self._tokens = runtime.address(self._ids), runtime.address(self._row_offsets)
        self._result = as_struct(Result(self._outbox_address + size, 0, 0, 0, 0, self._tokens[0]))

    def encode(
        self, text: Text, layout: Layout, allocate: Allocate | None, segment_bytes: int
    ) -> Packed | None:
        """None if a row is rare, and so needs the general path."""
        runtime, kernels = self._runtime, self._kernels
        size, rows = len(text.data), len(text.offsets) - 1
        # The GPU is mostly idle, so shorter segments end sooner.
        segment_bytes = max(segment_bytes // 4, _LEAST_SEGMENT_BYTES)
        segments = (size - 1) // segment_bytes + 1 or 1
        try:
            data, offsets = self._send(text)
            whole_text = (data, size, offsets, rows, 0, 0, segment_bytes, segments)  # as in `Chunk`
            chunk = as_struct(whole_text + self._buffers)
            kernels.plan_and_encode(chunk, segments, unchecked_rows=rows)
            kernels.gather_into(self._result, chunk, segments)
            # Only the longest row's length makes this wait. After bad text all rows are empty.
            plan = plan_packing(self._row_offsets, layout, None, rows)
            packed = self._packer.launch(self._device, self._tokens, plan, layout, allocate)
            packed = Packed(packed.buffer, plan, None, packed.arrays())
        finally:
            runtime.wait()  # the next call may be on another stream
        status = Status._make(_STATUS.unpack(self._status))
        status.check(text)
        return None if status.has_rare_rows else packed

    def _send(self, text: Text) -> tuple[int, int]:
        """Where the data and the offsets are on the device."""
        runtime = self._runtime
        if not isinstance(text.data, np.ndarray):
            return runtime.address(runtime.place(text.data)), runtime.address(text.offsets)
        middle = text.offsets.nbytes
        end = middle + len(text.data)
        self._outbox[:middle] = text.offsets.data.cast("B")
        self._outbox[middle:end] = text.data.data
        runtime.send(self._inbox, self._outbox_address, end)
        return self._inbox_address + middle, self._inbox_address
