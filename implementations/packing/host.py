"""Packing in host memory."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from ..host.frozen import Frozen
from ..host.loading import CompiledWhenWorthIt
from ..ragged import Ragged
from . import host_kernel
from .layout import Layout, Origins, Packed, Windows, plan_packing, plan_stack
from .room import ALWAYS_FITS, require_room

_NO_INT32S, _NO_INT64S = np.empty(0, np.int32), np.empty(0, np.int64)
_INT64 = np.dtype(np.int64)
_NO_ORIGINS = (_NO_INT64S,) * len(Origins._fields)
_NO_WINDOWS = host_kernel.Windows(*[_NO_INT64S] * len(Windows._fields))
_FROZEN_WINDOWS = Frozen(_NO_WINDOWS)

_compiled = CompiledWhenWorthIt(
    lambda: host_kernel.pack_rows, "the packing of rows", Path(__file__).parent, nogil=True
)


def pack_on_host(
    ragged: Ragged, layout: Layout, windows: Windows | None = None, origins: Origins | None = None
) -> Packed:
    plan = plan_packing(ragged.offsets, layout, windows)
    geometry = plan.geometry
    rows, cells = geometry.rows, geometry.cells
    size = plan.elements * (8 if geometry.is_wide else 4)
    if size > ALWAYS_FITS:
        require_room(size, f"{rows:,} rows with {cells:,} tokens in all")
    buffer = np.zeros(plan.elements, layout.dtype)
    out = (buffer, _NO_INT32S) if geometry.is_wide else (_NO_INT64S, buffer.view(np.int32))
    tokens = np.ascontiguousarray(ragged.ids, np.int32), _flat(ragged.offsets)

    packed_rows = (_compiled.for_job(cells) or host_kernel.pack_rows)(
        geometry,
        host_kernel.Buffer(*out),
        _as_array(plan.template),
        host_kernel.Tokens(*tokens, *(map(_flat, origins) if origins else _NO_ORIGINS)),
        host_kernel.Windows._make(map(_flat, windows)) if windows else _NO_WINDOWS,
    )
    if packed_rows < rows:
        raise RuntimeError(f"the backend {ragged.backend!r} gave bad offsets for row {packed_rows}")
    return Packed(buffer, plan, windows and windows.bounds)


class Stacker:
    """`pack_on_host` of whatever two arrays hold at the time, for a caller that has loaded Numba.

    The outputs must each have an int64 a cell. They come as one array of (outputs, rows, width).
    """

    def __init__(self, ids: Any, offsets: Any, layout: Layout) -> None:
        self._layout, self._pack_rows = layout, cast(Any, _compiled.load(True))
        self._tokens = Frozen(host_kernel.Tokens(ids, offsets, *_NO_ORIGINS))

    def for_shape(self, rows: int, width: int) -> Callable[[], NDArray[np.int64]]:
        plan, pack_rows = plan_stack(self._layout, rows, width), self._pack_rows
        geometry, template, tokens = Frozen(plan.geometry), _as_array(plan.template), self._tokens
        shape = len(plan.sections), rows, width

        def pack() -> NDArray[np.int64]:
            stack = np.zeros(shape, _INT64)
            pack_rows(geometry, (stack.ravel(), _NO_INT32S), template, tokens, _FROZEN_WINDOWS)
            return stack

        return pack


def _flat(array: NDArray[Any] | None) -> NDArray[np.int64]:
    return _NO_INT64S if array is None else np.asarray(array, np.int64).ravel()


@lru_cache(maxsize=256)
def _as_array(ids: tuple[int, ...]) -> NDArray[np.int32]:
    return np.array(ids, np.int32)
