"""Packing with one launch of pack.cu."""

from collections.abc import Hashable
from functools import cache, lru_cache

import numpy as np

from warppiece.implementations.arrays import Array, array_module
from warppiece.implementations.gpu.chunk import pack_fields
from warppiece.implementations.gpu.cupy_runtime import CupyRuntime
from warppiece.implementations.gpu.runtime import Kernel, Runtime
from warppiece.implementations.gpu.sources import read_source
from warppiece.implementations.packing.layout import (
    OUTPUTS,
    Allocate,
    Layout,
    Origins,
    Packed,
    Plan,
    Windows,
    plan_packing,
)
from warppiece.implementations.packing.room import require_room
from warppiece.implementations.ragged import Ragged

_THREADS = 256
_MOST_BLOCKS = 1 << 16
_NOT_WANTED = -1
_ADDRESS_BYTES = 8 * (3 + len(Origins._fields) + len(Windows._fields))


class DevicePacker:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._is_real = isinstance(runtime, CupyRuntime)
        self._kernels: dict[Hashable, Kernel] = {}

    def pack(
        self,
        ragged: Ragged,
        layout: Layout,
        windows: Windows | None,
        origins: Origins | None,
        allocate: Allocate | None,
    ) -> Packed:
        """Returns without waiting for the launch, which is on the current stream."""
        runtime = self._runtime
        with runtime.call() as device:
            plan = plan_packing(ragged.offsets, layout, windows)
            arrays = [ragged.ids, ragged.offsets]
            for group, kind in ((origins, Origins), (windows, Windows)):
                arrays += map(_dense, group or [None] * len(kind._fields))
            # `placed` keeps any copies alive until the launch is queued.
            placed = [None if array is None else runtime.place(array) for array in arrays]
            inputs = tuple(0 if array is None else runtime.address(array) for array in placed)
            packed = self.launch(device, inputs, plan, layout, allocate)
            return packed._replace(bounds=windows and windows.bounds)

    def launch(
        self,
        device: Hashable,
        inputs: tuple[int, ...],
        plan: Plan,
        layout: Layout,
        allocate: Allocate | None,
    ) -> Packed:
        """`inputs` are as for `prepare`."""
        buffer, job = self.prepare(inputs, plan, layout, allocate)
        if plan.rows:
            kernel = self._kernels.get(device) or self._compile(device)
            blocks = min(-(-max(plan.cells, plan.rows) // _THREADS), _MOST_BLOCKS)
            kernel(blocks, _THREADS, job)
        return Packed(buffer, plan)

    def prepare(
        self, inputs: tuple[int, ...], plan: Plan, layout: Layout, allocate: Allocate | None
    ) -> tuple[Array, bytes]:
        """A new buffer, and the `Job` of cells.cuh that fills it.

        `inputs` are the addresses in its `Tokens` and `Windows`. Null ones may be cut.
        """
        size = plan.elements * (8 if layout.dtype is np.int64 else 4)
        require_room(size, "the padded rows", on_device=self._is_real)
        if allocate is None:
            buffer = self._runtime.empty(plan.elements, layout.dtype)
            address = self._runtime.address(buffer)
        else:
            buffer, address = allocate(plan.elements)
        addresses = pack_fields(address, *inputs).ljust(_ADDRESS_BYTES, b"\0")
        return buffer, _fixed_fields(plan, layout) + addresses  # type: ignore[arg-type]

    def _compile(self, device: Hashable) -> Kernel:
        kernel = self._runtime.compile(read_source("packing/pack.cu"), "pack")
        return self._kernels.setdefault(device, kernel)


@cache
def cupy_packer() -> DevicePacker:
    """For another package's backend that returns CuPy arrays."""
    return DevicePacker(CupyRuntime())


def _dense(array: Array | None) -> Array | None:
    return None if array is None else array_module(array).ascontiguousarray(array, np.int64)


@lru_cache(maxsize=1024)
def _fixed_fields(plan: Plan, layout: Layout) -> bytes:
    """`Job` of cells.cuh, up to its addresses."""
    starts = {section.name: section.start for section in plan.sections}
    first_between, second_between, *_ = *layout.between, 0, 0
    return pack_fields(
        plan.rows,
        plan.width,
        plan.cells,
        layout.keep,
        layout.keep_end,
        layout.frame is not None,
        *(layout.frame or (0, 0)),
        len(layout.between),
        first_between,
        second_between,
        layout.second_type_id,
        layout.pad_id,
        layout.pad_left,
        layout.dtype is np.int64,
        *(starts.get(name, _NOT_WANTED) for name in OUTPUTS),
    )
