"""Numba's CUDA simulator, with the warp calls that it lacks and a faster scheduler.

Its own scheduler gives each CUDA thread an OS thread and polls them, which takes milliseconds at
every meeting. Here each is a greenlet that runs until its next warp call or barrier, in an order
drawn anew each time. The kernel's functions are copied with other globals and otherwise unchanged.
"""

import operator
import random
import sys
from collections.abc import Callable
from types import FunctionType, SimpleNamespace
from typing import Any

import numpy as np
from greenlet import getcurrent, greenlet
from numba import cuda
from numba.cuda import libdevice
from numba.cuda.simulator.kernelapi import Dim3, FakeCUDAModule
from numpy.typing import NDArray

from warppiece.implementations import structs
from warppiece.implementations.numba import language
from warppiece.implementations.numba.common.warp import WARP
from warppiece.implementations.structs import Pointer, declared_types

from ...emulators.errors import KernelError
from ...emulators.memory import DeviceMemory
from . import values

_ALL_LANES = (1 << WARP) - 1
_BARRIER = "__syncthreads"


class _Thread(greenlet):  # type: ignore[misc]
    index: Dim3
    block: Dim3
    shared_array: Callable[..., NDArray[Any]]


def _meet(mask: int, value: int) -> list[int]:
    """Waits for the whole warp, and gives each lane's value."""
    if mask != _ALL_LANES:
        raise KernelError("only calls by a whole warp are simulated")
    site, frame = [], sys._getframe(1)
    while frame.f_back:
        site.append((frame.f_code, frame.f_lasti))
        frame = frame.f_back
    lanes: list[int] = _thread().parent.switch(site, value)
    return lanes


def _thread() -> Any:
    return getcurrent()


class _Cuda(FakeCUDAModule):  # type: ignore[misc]
    threadIdx = property(lambda self: _thread().index)
    blockIdx = property(lambda self: _thread().block)
    laneid = property(lambda self: _thread().index.x % WARP)
    shared = property(lambda self: SimpleNamespace(array=_thread().shared_array))

    def syncthreads(self) -> None:
        _thread().parent.switch(_BARRIER, 0)

    def syncwarp(self, mask: int) -> None:
        _meet(mask, 0)

    def ballot_sync(self, mask: int, vote: bool) -> int:
        return sum(bool(vote) << lane for lane, vote in enumerate(_meet(mask, vote)))

    def any_sync(self, mask: int, vote: bool) -> bool:
        return any(_meet(mask, vote))

    def all_sync(self, mask: int, vote: bool) -> bool:
        return all(_meet(mask, vote))

    def shfl_sync(self, mask: int, value: int, source: int) -> int:
        return _meet(mask, value)[source % WARP]

    def shfl_up_sync(self, mask: int, value: int, distance: int) -> int:
        lanes, source = _meet(mask, value), int(self.laneid) - distance
        return lanes[source] if source >= 0 else value


def _byte_perm(low: int, high: int, selector: int) -> int:
    eight = (high << 32 | low & 0xFFFFFFFF).to_bytes(8, "little", signed=True)
    return sum(eight[selector >> 4 * place & 7] << 8 * place for place in range(4))


_LIBDEVICE = SimpleNamespace(
    byte_perm=_byte_perm, umul64hi=lambda left, right: (left % 2**64) * (right % 2**64) >> 64
)


class SimulatedKernel:
    """A `Kernel` that works on `memory`."""

    def __init__(self, kernel: Callable[..., None], memory: DeviceMemory, seed: int = 0) -> None:
        self._memory, self._random = memory, random.Random(seed)
        *self._parameters, _ = declared_types(kernel).values()
        self._cuda = _Cuda((1, 1, 1), (1, 1, 1), 0)
        self._entry = _with_stand_ins(kernel, self._cuda)

    def __call__(self, blocks: int, threads: int, *structs: bytes) -> None:
        arguments = [self._unpack(*pair) for pair in zip(self._parameters, structs, strict=True)]
        for block in self._random.sample(range(blocks), blocks):
            self._run_block(block, threads, arguments)

    def _unpack(self, record: Any, struct: bytes) -> Any:
        fields = structs.layout_of(record).unpack(struct)
        kinds = declared_types(record).values()
        return values.constructor(record)(*map(self._field, kinds, fields))

    def _field(self, kind: Any, value: int) -> Any:
        if not isinstance(kind, Pointer):
            return value
        return values.Address(value, kind.cell, self._memory.buffer_at(value))

    def _run_block(self, block: int, count: int, arguments: list[Any]) -> None:
        shared: list[NDArray[Any]] = []

        def shared_array(size: int, dtype: Any, alignment: int) -> NDArray[Any]:
            """A kernel may have one. It starts as junk."""
            if not shared:
                shared.append(self._memory.allocate(size, np.dtype(dtype.name)))
            return shared[0]

        threads = [_Thread(lambda _: (self._entry(*arguments), 0)) for _ in range(count)]
        for index, thread in enumerate(threads):
            thread.index, thread.block = Dim3(index, 0, 0), Dim3(block, 0, 0)
            thread.shared_array = shared_array
        warps = [threads[first : first + WARP] for first in range(0, count, WARP)]
        while warps:
            self._random.shuffle(warps)
            warps = [warp for warp in warps if self._reaches_barrier(warp)]

    def _reaches_barrier(self, warp: list[_Thread]) -> bool:
        """Runs a warp until it does, or until it ends."""
        order, lanes = list(range(len(warp))), [0] * len(warp)
        while True:
            self._random.shuffle(order)
            stops = {lane: warp[lane].switch(lanes) for lane in order}
            site, lanes = stops[0][0], [stops[lane][1] for lane in range(len(warp))]
            if any(other != site for other, _ in stops.values()):
                raise KernelError("the lanes of a warp stopped at different calls")
            if site is None or site == _BARRIER:
                return site is not None


def _with_stand_ins(kernel: Any, simulated_cuda: _Cuda) -> Callable[..., None]:
    """A copy of the kernel, and of every device function, whose globals can run in Python."""
    scopes: dict[int, dict[str, Any]] = {}

    def copy(function: Any) -> Callable[..., Any]:
        scope = scopes.setdefault(id(function.__globals__), function.__globals__ | values.BUILT_INS)
        body = FunctionType(function.__code__, scope, closure=function.__closure__)
        *parameters, result = map(values.converter, declared_types(function).values())
        return lambda *arguments: result(body(*map(operator.call, parameters, arguments)))

    stand_ins = {cuda: simulated_cuda, libdevice: _LIBDEVICE, **values.FUNCTIONS}
    for declared in (*structs.RECORDS, *language.DEVICE_FUNCTIONS):
        stand_ins[declared] = (values.constructor if isinstance(declared, type) else copy)(declared)
    entry = copy(kernel)
    by_identity = {id(real): stand_in for real, stand_in in stand_ins.items()}
    for scope in scopes.values():
        scope.update({name: by_identity.get(id(value), value) for name, value in scope.items()})
    return entry
