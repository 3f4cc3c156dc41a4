"""A program's own memory, which holds its tile, and loads of 16 bytes a lane.

With INLINE_PTX that memory is shared memory, and otherwise a part of a global array that stays in
the caches. Either way its pointers are Triton's, but only the functions here may follow them. A
lane may read what another has written only after `sync_lanes()`.
"""

import triton
import triton.language as tl

from . import ptx
from .ptx import INLINE_PTX
from .warp import LANES

VECTOR_BYTES = tl.constexpr(16)


@triton.jit
def allocate(scratch: tl.tensor, size: tl.constexpr) -> tl.tensor:
    """Called once by a kernel. `size` is a multiple of VECTOR_BYTES."""
    if INLINE_PTX:
        memory = ptx.allocate_shared(size).to(tl.uint64).to(tl.pointer_type(tl.uint8))
    else:
        memory = scratch + tl.program_id(0).to(tl.int64) * size
    return memory


@triton.jit
def array_at(memory: tl.tensor, offset: tl.constexpr, cell: tl.constexpr) -> tl.tensor:
    return (memory + offset).to(tl.pointer_type(cell))


@triton.jit
def _each_lane(value: tl.tensor, kind: tl.constexpr) -> tl.tensor:
    return tl.broadcast_to(tl.cast(value, kind), (LANES,))


@triton.jit
def _address(cells: tl.tensor) -> tl.tensor:
    return _each_lane(cells.to(tl.int64), tl.uint32)


@triton.jit
def load(cells: tl.tensor, active: tl.tensor = None, other: tl.tensor = 0) -> tl.tensor:
    """Cells of `uint32` give that, and all others `int32`."""
    cell: tl.constexpr = cells.dtype.element_ty
    kind: tl.constexpr = tl.uint32 if cell == tl.uint32 else tl.int32
    if INLINE_PTX:
        if active is None:
            value = ptx.load_shared(_address(cells), cell.primitive_bitwidth)
        else:
            fallback = _each_lane(other, kind)
            value = ptx.load_shared_if(_address(cells), cell.primitive_bitwidth, active, fallback)
    elif active is None:
        value = tl.load(tl.broadcast_to(cells, (LANES,)))
    else:
        value = tl.load(tl.broadcast_to(cells, (LANES,)), mask=active).to(kind)
        value = tl.where(active, value, _each_lane(other, kind))
    return value.to(kind)


@triton.jit
def store(cells: tl.tensor, value: tl.tensor, active: tl.tensor = True) -> None:
    cell: tl.constexpr = cells.dtype.element_ty
    values, lanes = _each_lane(value, tl.uint32), _each_lane(active, tl.int1)
    if INLINE_PTX:
        ptx.store_shared(_address(cells), cell.primitive_bitwidth, values, lanes)
    else:
        tl.store(tl.broadcast_to(cells, (LANES,)), values.to(cell), mask=lanes)


@triton.jit
def set_bits(cells: tl.tensor, bits: tl.tensor, active: tl.tensor) -> None:
    """Atomically, in cells of `uint32`."""
    if INLINE_PTX:
        ptx.update_shared(_address(cells), "or", bits, active)
    else:
        tl.atomic_or(cells, bits, mask=active, sem="relaxed", scope="cta")


@triton.jit
def clear_bits(cells: tl.tensor, bits: tl.tensor, active: tl.tensor) -> None:
    if INLINE_PTX:
        ptx.update_shared(_address(cells), "and", ~bits, active)
    else:
        tl.atomic_and(cells, ~bits, mask=active, sem="relaxed", scope="cta")


@triton.jit
def _as_rows(cells: tl.tensor) -> tl.tensor:
    first = tl.multiple_of(cells.to(tl.int64).to(tl.pointer_type(tl.uint32)), VECTOR_BYTES)
    return first[:, None] + tl.arange(0, 4)[None, :]


@triton.jit
def _load_columns(cells: tl.tensor) -> tuple[tl.tensor, ...]:
    even, odd = tl.split(tl.reshape(tl.load(_as_rows(cells)), (LANES, 2, 2)))
    first, third = tl.split(even)
    second, fourth = tl.split(odd)
    return first, second, third, fourth


@triton.jit
def load_vector(cells: tl.tensor) -> tuple[tl.tensor, ...]:
    """Four `uint32` from each lane's aligned place."""
    return ptx.load_shared_vector(_address(cells)) if INLINE_PTX else _load_columns(cells)


@triton.jit
def store_vector(cells: tl.tensor, four: tl.tuple) -> None:
    if INLINE_PTX:
        ptx.store_shared_vector(_address(cells), four)
    else:
        rows = tl.join(tl.join(four[0], four[2]), tl.join(four[1], four[3]))
        tl.store(_as_rows(cells), tl.reshape(rows, (LANES, 4)))


@triton.jit
def load_entry(table: tl.tensor, index: tl.tensor) -> tuple[tl.tensor, ...]:
    """From a constant table in global memory, whose entries are four `uint32`."""
    cells = table + index.to(tl.uint32).to(tl.int64) * 4
    if len(index.shape) == 0:
        four = tl.load(cells), tl.load(cells + 1), tl.load(cells + 2), tl.load(cells + 3)
    elif INLINE_PTX:
        four = ptx.load_global_vector(cells.to(tl.int64), "nc")
    else:
        four = _load_columns(cells)
    return four


@triton.jit
def load_once(cells: tl.tensor) -> tuple[tl.tensor, ...]:
    """As `load_vector`, from global memory that is not worth a place in the caches."""
    return ptx.load_global_vector(cells.to(tl.int64), "cs") if INLINE_PTX else _load_columns(cells)
