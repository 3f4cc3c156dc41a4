"""Packing on one GPU, with one launch of pack.cu."""

from functools import cached_property

import numpy as np

from ..arrays import Array, array_module
from ..packing.layout import Layout, Origins, Packed, Plan, Windows, plan_packing
from ..packing.room import require_room
from ..ragged import Ragged
from ..structs import pack_fields
from .constants import Constants
from .cuda_source import read_source
from .cupy_runtime import CupyRuntime
from .runtime import Kernel, Runtime

_INT64 = np.dtype(np.int64)
_THREADS = 256
_MOST_BLOCKS = 1 << 16
_NO_ORIGINS, _NO_WINDOWS = (None,) * len(Origins._fields), (None,) * len(Windows._fields)
_NULLS = (0,) * (len(Origins._fields) + len(Windows._fields))


class DevicePacker:
    """Call it inside `Runtime.call`. It launches on the current stream, and does not wait."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._templates = runtime, Constants(runtime)
        self._is_real = isinstance(runtime, CupyRuntime)

    def pack(
        self, ragged: Ragged, layout: Layout, windows: Windows | None, origins: Origins | None
    ) -> Packed:
        plan = plan_packing(ragged.offsets, layout, windows)
        tables = map(_dense, (ragged.offsets, *(origins or _NO_ORIGINS), *(windows or _NO_WINDOWS)))
        # The ids come last, since they alone could leave the next array unaligned.
        _kept_until_launch, (offsets, *more, ids) = self._place([*tables, ragged.ids])
        buffer, packing = self.prepare(plan, layout, ids, offsets, tuple(more))
        self.launch(plan, packing)
        return Packed(buffer, plan, windows and windows.bounds)

    def prepare(
        self, plan: Plan, layout: Layout, ids: int, offsets: int, more: tuple[int, ...] = _NULLS
    ) -> tuple[Array, bytes]:
        """A new buffer, and the `Packing` of cells.cuh that fills it from these addresses."""
        size = plan.elements * (8 if plan.geometry.is_wide else 4)
        require_room(size, "the padded rows", on_device=self._is_real)
        if layout.allocate is None:
            buffer = self._runtime.empty(plan.elements, layout.dtype)
            address = self._runtime.address(buffer)
        else:
            buffer, address = layout.allocate(plan.elements, layout.dtype)
        template = self._templates.upload_ids(plan.template)
        return buffer, pack_fields(*plan.geometry, address, template, ids, offsets, *more)

    def launch(self, plan: Plan, packing: bytes) -> None:
        if rows := plan.geometry.rows:
            threads = max(plan.geometry.cells, rows)
            self._kernel(min(-(-threads // _THREADS), _MOST_BLOCKS), _THREADS, packing)

    def _place(self, arrays: list[Array | None]) -> tuple[list[Array], list[int]]:
        """What keeps them on the GPU, and their addresses. Those on the host go up in one copy."""
        runtime, addresses = self._runtime, []
        on_host: list[Array] = [
            np.ascontiguousarray(a) for a in arrays if isinstance(a, np.ndarray)
        ]
        kept = [runtime.place(np.frombuffer(b"".join(on_host), np.uint8))] if on_host else []
        next_address = runtime.address(kept[0]) if kept else 0
        for array in arrays:
            if array is None:
                addresses.append(0)
            elif isinstance(array, np.ndarray):
                addresses.append(next_address)
                next_address += array.nbytes
            else:
                kept.append(runtime.place(array))
                addresses.append(runtime.address(array))
        return kept, addresses

    @cached_property
    def _kernel(self) -> Kernel:
        return self._runtime.compile(read_source("device/pack.cu"), "pack")


def _dense(array: Array | None) -> Array | None:
    if array is None or (array.dtype is _INT64 and array.flags.c_contiguous):
        return array
    return array_module(array).ascontiguousarray(array, np.int64)
