"""Padded rows for a short batch, where the time goes to the host and not to the kernels.

The buffers are kept from call to call, and the host waits a single time. If the backend has a
kernel that also packs, that is the only launch, and it reads the text where the host left it.
Otherwise the text goes up in one copy, and four kernels are queued at once.
"""

from collections.abc import Hashable
from struct import Struct

import numpy as np

from warppiece.implementations.gpu.chunk import GROUP_SEGMENTS, Chunk, Result, Status, pack_fields
from warppiece.implementations.gpu.kernels import Kernels
from warppiece.implementations.gpu.runtime import Runtime
from warppiece.implementations.packing.device import DevicePacker
from warppiece.implementations.packing.layout import Allocate, Layout, Packed, plan_packing
from warppiece.implementations.text import Text

MOST_BYTES = 1 << 20
MOST_ROWS = 1 << 14

# For one launch, which gives each row a warp. Longer rows end sooner if warps share them.
_MOST_MEAN_ROW_BYTES = 2048
_MOST_WIDTH = 2048

_LEAST_SEGMENT_BYTES = 64
_MOST_CUTS = MOST_BYTES // _LEAST_SEGMENT_BYTES + 1
_BOX_BYTES = 8 * (MOST_ROWS + 1) + MOST_BYTES
_STATUS = Struct(f"{len(Status._fields)}q")
_TEXT_FIELDS = Chunk._fields.index("start_byte")


class ShortBatchEncoder:
    """Serves one call at a time, on one device and on any stream. Drop it after an error."""

    def __init__(
        self, runtime: Runtime, device: Hashable, kernels: Kernels, packer: DevicePacker
    ) -> None:
        self._runtime, self._device, self._kernels, self._packer = runtime, device, kernels, packer
        outbox, status, is_unusual = map(runtime.pinned, (_BOX_BYTES, _STATUS.size, 4))
        self._outbox, self._status, self._is_unusual = outbox.data, status.data, is_unusual.data
        self._outbox_address = outbox.ctypes.data
        self._inbox = runtime.empty(_BOX_BYTES, np.uint8)
        self._row_offsets = runtime.empty(MOST_ROWS + 1, np.int64)
        self._scratch = (
            runtime.zeros(len(Status._fields) + _MOST_CUTS // GROUP_SEGMENTS + 1, np.int64),
            runtime.empty(_MOST_CUTS, np.int64),
            runtime.empty(2 * _MOST_CUTS, np.int64),
            runtime.empty(MOST_BYTES, np.int32),
            runtime.empty(MOST_BYTES, np.int32),
        )

        # The fields of `Chunk` and `Result` that no call changes are packed once.
        totals, segment_tokens, cuts, staged, ids = map(runtime.address, self._scratch)
        row_offsets = runtime.address(self._row_offsets)
        buffers = (totals, totals + _STATUS.size, segment_tokens, cuts, row_offsets, staged, 0, 0)
        self._after_segments = pack_fields(kernels.narrow, *buffers)
        self._tokens = ids, row_offsets
        self._result = pack_fields(*Result(status.ctypes.data, 0, 0, 0, 0, ids))
        unplanned = Chunk._make([0] * len(Chunk._fields))._replace(status=totals, staged_ids=ids)
        self._after_text = pack_fields(*unplanned[_TEXT_FIELDS:], is_unusual.ctypes.data)

    def encode(
        self, text: Text, layout: Layout, allocate: Allocate | None, segment_bytes: int
    ) -> Packed | None:
        """None if a row is rare, and so needs the general path."""
        try:
            packed = self._in_one_launch(text, layout, allocate)
            return packed or self._in_four_launches(text, layout, allocate, segment_bytes)
        except BaseException:
            self._runtime.wait()  # a kernel may still be using the buffers
            raise

    def _in_one_launch(
        self, text: Text, layout: Layout, allocate: Allocate | None
    ) -> Packed | None:
        """None if the batch does not suit it, or the kernel met something unusual."""
        size, rows = len(text.data), len(text.offsets) - 1
        if (kernel := self._kernels.padded_rows) is None or size >= rows * _MOST_MEAN_ROW_BYTES:
            return None
        if layout.width is None or layout.width > _MOST_WIDTH:
            return None
        data, offsets = self._place(text, send=False)
        readable = MOST_BYTES if isinstance(text.data, np.ndarray) else size
        plan = plan_packing(text.offsets, layout, None, rows)
        buffer, job = self._packer.prepare(self._tokens, plan, layout, allocate)
        # `ShortBatch` of cupy/padded_rows.cu.
        batch = pack_fields(size, data, readable, offsets, rows) + self._after_text + job
        self._is_unusual[0] = 0
        kernel(batch, rows)
        packed = Packed(buffer, plan).with_views()
        self._runtime.wait()
        return None if self._is_unusual[0] else packed

    def _in_four_launches(
        self, text: Text, layout: Layout, allocate: Allocate | None, segment_bytes: int
    ) -> Packed | None:
        size, rows = len(text.data), len(text.offsets) - 1
        # The GPU is mostly idle, so shorter segments end sooner.
        segment_bytes = max(segment_bytes // 4, _LEAST_SEGMENT_BYTES)
        segments = (size - 1) // segment_bytes + 1 or 1
        data, offsets = self._place(text, send=True)
        chunk = pack_fields(data, size, offsets, rows, 0, 0, segment_bytes, segments)
        chunk += self._after_segments
        self._kernels.plan_and_encode(chunk, segments, unchecked_rows=rows)
        self._kernels.gather_into(self._result, chunk, segments)
        # Only the longest row's length makes this wait. After bad text all rows are empty.
        plan = plan_packing(self._row_offsets, layout, None, rows)
        packed = self._packer.launch(self._device, self._tokens, plan, layout, allocate)
        packed = packed.with_views()
        self._runtime.wait()
        status = Status._make(_STATUS.unpack(self._status))
        status.check(text)
        return None if status.has_rare_rows else packed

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
