"""Packing with one launch of pack.cu."""

from collections.abc import Hashable
from functools import cache

import numpy as np

from warppiece.implementations.arrays import array_module, is_on_device
from warppiece.implementations.gpu.chunk import as_struct
from warppiece.implementations.gpu.cupy_runtime import CupyRuntime
from warppiece.implementations.gpu.runtime import Kernel, Runtime
from warppiece.implementations.gpu.sources import read_source
from warppiece.implementations.packing.layout import (
    OUTPUTS,
    Allocate,
    Layout,
    Origins,
    Packed,
    Windows,
    plan_packing,
)
from warppiece.implementations.packing.room import require_room
from warppiece.implementations.ragged import Ragged

_THREADS = 256
_MOST_BLOCKS = 1 << 16
_OPTIONAL_ARRAYS = len(Origins._fields) + len(Windows._fields)
_OUTPUT_INDEX = {name: index for index, name in enumerate(OUTPUTS)}


class DevicePacker:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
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
            element_bytes = 8 if layout.dtype is np.int64 else 4
            size = plan.elements * element_bytes
            require_room(size, "the padded rows", on_device=is_on_device(ragged.ids))
            if allocate is None:
                buffer = runtime.empty(plan.elements, layout.dtype)
                address = runtime.address(buffer)
            else:
                buffer, address = allocate(plan.elements)
            packed = Packed(buffer, plan, windows and windows.bounds)
            if plan.rows == 0:
                return packed

            # `placed` keeps any copies alive until the launch is queued.
            placed = [runtime.place(ragged.ids), runtime.place(ragged.offsets)]
            tokens = [runtime.address(placed[0]), runtime.address(placed[1])] + [
                0
            ] * _OPTIONAL_ARRAYS
            for first, arrays in ((2, origins), (4, windows)):
                for index, array in enumerate(arrays or (), first):
                    if array is not None:
                        dense = array_module(array).ascontiguousarray(array, np.int64)
                        placed.append(runtime.place(dense))
                        tokens[index] = runtime.address(placed[-1])
            outputs = [0] * len(OUTPUTS)
            for section in plan.sections:
                outputs[_OUTPUT_INDEX[section.name]] = address + section.start * element_bytes
            job = (plan.rows, plan.width, plan.cells, *_layout_fields(layout), *tokens, *outputs)

            kernel = self._kernels.get(device) or self._compile(device)
            blocks = min(-(-max(plan.cells, plan.rows) // _THREADS), _MOST_BLOCKS)
            kernel(blocks, _THREADS, as_struct(job))
            return packed

    def _compile(self, device: Hashable) -> Kernel:
        kernel = self._runtime.compile(read_source("packing/pack.cu"), "pack")
        return self._kernels.setdefault(device, kernel)


@cache
def cupy_packer() -> DevicePacker:
    """For another package's backend that returns CuPy arrays."""
    return DevicePacker(CupyRuntime())


def _layout_fields(layout: Layout) -> tuple[int, ...]:
    """`Layout` of pack.cu."""
    first_between, second_between, *_ = *layout.between, 0, 0
    return (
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
    )
