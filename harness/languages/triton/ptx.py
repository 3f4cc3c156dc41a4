"""What each function of implementations/triton/common/ptx.py does, for Triton's interpreter."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import triton.language as tl
from numpy.typing import NDArray
from triton.runtime import interpreter

from ...emulators.errors import KernelError
from .memory import LANES, AccessChecker

Lanes: TypeAlias = NDArray[Any]

_SHARED_START = 1024  # as on a GPU, where the system keeps what lies below
_VECTOR_BYTES = 16
_ALL = np.ones(LANES, np.bool_)
_TYPES = {np.dtype(np.uint32): tl.uint32, np.dtype(np.int32): tl.int32, np.dtype(np.bool_): tl.int1}


class Warp:
    """A method has the name of its function, and takes and gives arrays in place of tensors."""

    def __init__(self, global_checker: AccessChecker) -> None:
        self._global_checker = global_checker
        self._checker = AccessChecker([])
        self._shared = np.empty(0, np.uint8)

    def run(self, name: str, arguments: Sequence[Any]) -> Any:
        return _to_tensor(getattr(self, name)(*map(_to_array, arguments)))

    def sync_lanes(self) -> None:
        self._global_checker.barrier()
        self._checker.barrier()

    def as_scalar(self, same: Lanes) -> Lanes:
        if (same != same[0]).any():
            raise KernelError("lanes differ on what is taken as a scalar")
        return same[:1]

    def ballot(self, condition: Lanes) -> Lanes:
        return np.packbits(condition, bitorder="little").view(np.uint32).repeat(LANES)

    def vote_any(self, condition: Lanes) -> Lanes:
        return np.full(LANES, condition.any())

    def shuffle(self, values: Lanes, lanes: Lanes) -> Lanes:
        return np.asarray(values[lanes % LANES])

    def add_earlier_lane(self, values: Lanes, distance: Lanes) -> Lanes:
        earlier = np.arange(LANES) - distance
        return np.where(earlier >= 0, values + values[earlier], values)

    def highest_bit(self, bits: Lanes) -> Lanes:
        return np.asarray(np.frexp(bits.astype(np.uint32))[1] - 1, np.int32)

    def low_bits(self, count: Lanes) -> Lanes:
        width = np.minimum(count.astype(np.uint32), 32).astype(np.int64)
        return np.asarray((1 << width) - 1).astype(np.uint32)

    def allocate_shared(self, size: int) -> Lanes:
        """It holds noise, as it does on a GPU."""
        end = _SHARED_START + size
        self._shared = np.random.default_rng(size).integers(256, size=end, dtype=np.uint8)
        self._checker = AccessChecker([(_SHARED_START, end)])
        return np.array([_SHARED_START], np.uint32)

    def load_shared(self, address: Lanes, bits: int) -> Lanes:
        return self.load_shared_if(address, bits, _ALL, np.zeros(LANES, np.uint32))

    def load_shared_if(self, address: Lanes, bits: int, active: Lanes, other: Lanes) -> Lanes:
        size, values = bits // 8, other.astype(np.uint32)
        self._checker.load(address, active, size)
        values[active] = self._shared.view(f"u{size}")[address[active] // size]
        return values

    def store_shared(self, address: Lanes, bits: int, value: Lanes, active: Lanes) -> None:
        size = bits // 8
        self._checker.store(address, active, size)
        self._shared.view(f"u{size}")[address[active] // size] = value[active]

    def update_shared(self, address: Lanes, operation: str, value: Lanes, active: Lanes) -> None:
        self._checker.atomic(address, active, 4)
        update = {"or": np.bitwise_or, "and": np.bitwise_and}[operation]
        update.at(self._shared.view(np.uint32), address[active] // 4, value[active])

    def load_shared_vector(self, address: Lanes) -> tuple[Lanes, ...]:
        self._checker.load(address, _ALL, _VECTOR_BYTES)
        return tuple(self._shared.view(np.uint32)[address // 4 + i] for i in range(4))

    def store_shared_vector(self, address: Lanes, four: Sequence[Lanes]) -> None:
        self._checker.store(address, _ALL, _VECTOR_BYTES)
        for i, value in enumerate(four):
            self._shared.view(np.uint32)[address // 4 + i] = value

    def load_global_vector(self, address: Lanes, _cache: str) -> tuple[Lanes, ...]:
        self._global_checker.load(address, _ALL, _VECTOR_BYTES)
        read, zeros = interpreter._interpreter.load, np.zeros(LANES, np.uint32)
        cells = [(address + 4 * i).astype(np.uint64) for i in range(4)]
        return tuple(read(cell, _ALL, zeros, zeros.dtype) for cell in cells)


def _to_array(value: Any) -> Any:
    if isinstance(value, tl.tensor):
        return value.handle.data
    if isinstance(value, tl.constexpr):
        return value.value
    return value if isinstance(value, int | str) else [_to_array(item) for item in value]


def _to_tensor(value: Any) -> Any:
    if not isinstance(value, np.ndarray):
        return value and tuple(map(_to_tensor, value))
    cell = _TYPES[value.dtype]
    kind = tl.block_type(cell, [LANES]) if value.size > 1 else cell
    return tl.tensor(interpreter.TensorHandle(value, cell), kind)
