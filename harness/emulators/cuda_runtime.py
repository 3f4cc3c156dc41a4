"""Runs CUDA C++ unchanged on the CPU, behind the same `Runtime` as a real GPU.

Each CUDA thread is a fiber that runs until its next warp call or barrier. The seed chooses the
order of lanes, warps and blocks, and the junk in fresh memory: a correct kernel gives the same
answer for every seed.

What it cannot see:
- Lanes change places only at warp calls, so `*p += 1` works where an atomic is needed.
- Every warp call orders memory here. On a GPU only `__syncwarp` promises to.
- Blocks run one at a time: they never race, and one cannot wait for another.
- A call is known by its place in the source, so two divergent paths into one function look alike.
- `__shared__` memory declared inside a template may not be filled with junk.
- `__launch_bounds__` and the size of shared memory are not checked.
"""

import ctypes
import functools
import itertools
import os
import threading
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import DTypeLike, NDArray

from warppiece.implementations.arrays import Array
from warppiece.implementations.device.runtime import Kernel

from . import compiler, sanitizer
from .errors import KernelError
from .memory import DeviceMemory

_MAX_BLOCKS = 2**31 - 1
_MAX_THREADS = 1024

# The scheduler and shared memory are static. A fork waits, so as not to copy a launch half done.
_launch_lock = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_launch_lock.acquire,
        after_in_parent=_launch_lock.release,
        after_in_child=_launch_lock.release,
    )


class EmulatedRuntime:
    """A GPU whose memory is NumPy arrays, and whose launches finish before they return.

    sanitize: check every access with AddressSanitizer and UBSan, in a process started by
        `sanitizer.run_python`. Otherwise only writes beside a buffer are seen, by guard bytes.
    memory_limit: the bytes that may be in use at once, beyond which allocating is a MemoryError.
    keep_misalignment: `place` keeps a uint8 array's address mod 16, like a slice of a buffer.
    time_limit: the processor seconds after which a block counts as hung. 0 is no limit.
    ucontext: switch fibers the slow, portable way even on x86-64.
    """

    def __init__(
        self,
        sanitize: bool = False,
        seed: int = 0,
        *,
        memory_limit: int | None = None,
        keep_misalignment: bool = False,
        time_limit: float = 10.0,
        ucontext: bool = False,
    ) -> None:
        if reason := self.unavailable_reason():
            raise RuntimeError(reason)
        if sanitize and not sanitizer.is_active():
            raise RuntimeError(
                "sanitize=True needs a Python started under AddressSanitizer: "
                "see warppiece.harness.emulators.sanitizer.run_python"
            )
        self.memory = DeviceMemory(sanitize=sanitize, seed=seed, limit=memory_limit)
        self.keep_misalignment = keep_misalignment
        self.time_limit = time_limit
        self._mode = (sanitize, ucontext)
        self._random = np.random.default_rng(seed)

    @staticmethod
    def unavailable_reason() -> str | None:
        return compiler.unavailable_reason()

    @contextmanager
    def call(self) -> Iterator[Hashable]:
        try:
            yield self.memory  # each runtime is a device of its own
        finally:
            self.memory.check_guards()

    def empty(self, count: int, dtype: DTypeLike) -> Array:
        return self.memory.allocate(count, dtype)

    def zeros(self, count: int, dtype: DTypeLike) -> Array:
        array = self.memory.allocate(count, dtype)
        array.view(np.uint8).fill(0)
        return array

    def place(self, array: Array) -> Array:
        if self.memory.holds(array):
            return array
        skew = array.ctypes.data % 16 if self.keep_misalignment and array.dtype == np.uint8 else 0
        copy = self.memory.allocate(array.size, array.dtype, skew).reshape(array.shape)
        copy[...] = array
        return copy

    def pinned(self, size: int) -> NDArray[np.uint8]:
        array: NDArray[np.uint8] = self.memory.allocate(size, np.uint8)
        return array

    def send(self, array: Array, pinned_address: int, size: int) -> None:
        ctypes.memmove(self.address(array), pinned_address, size)

    def address(self, array: Array) -> int:
        if not self.memory.holds(array):
            raise KernelError("this array is not in the device's memory: `place` it first")
        return int(array.ctypes.data)

    def wait(self) -> None:
        self.memory.check_guards()

    def compile(self, source: str, name: str) -> Kernel:
        return functools.partial(self._launch, _load_kernel(source, name, *self._mode))

    def _launch(self, kernel: "_LoadedKernel", blocks: int, threads: int, *structs: bytes) -> None:
        if not (1 <= blocks <= _MAX_BLOCKS and 1 <= threads <= _MAX_THREADS):
            raise KernelError(f"{kernel.name}: cannot launch {blocks} blocks of {threads} threads")
        arguments = kernel.pack(structs)
        launch = _load_scheduler(*self._mode).launch
        with _launch_lock:
            order = self._random.permutation(blocks).astype(np.uint32).tobytes()
            seed = self._random.bit_generator.random_raw()
            failure = launch(kernel.entry, arguments, order, blocks, threads, seed, self.time_limit)
        if failure:
            raise KernelError(f"{kernel.name}: {failure.decode(errors='replace')}")


class _LoadedKernel:
    def __init__(self, name: str, library: ctypes.CDLL) -> None:
        self.name = name
        self.entry = ctypes.addressof(ctypes.c_char.in_dll(library, "emulated_kernel"))
        sizes = map(library.emulated_parameter_size, itertools.count())
        self.sizes: list[int] = list(itertools.takewhile(bool, sizes))

    def pack(self, structs: tuple[bytes, ...]) -> bytes:
        if len(structs) != len(self.sizes):
            raise TypeError(f"{self.name} takes {len(self.sizes)} arguments, not {len(structs)}")
        for index, (struct, size) in enumerate(zip(structs, self.sizes, strict=True)):
            if not isinstance(struct, bytes):
                raise TypeError(f"argument {index} of {self.name} is not bytes")
            if len(struct) != size:
                raise TypeError(
                    f"argument {index} of {self.name} has {len(struct)} bytes, "
                    f"but the kernel's parameter has {size}"
                )
        return b"".join(structs)


@functools.cache
def _load_kernel(source: str, name: str, sanitize: bool, ucontext: bool) -> _LoadedKernel:
    path = compiler.build_kernel(source, name, sanitize=sanitize, ucontext=ucontext)
    return _LoadedKernel(name, ctypes.CDLL(str(path)))


@functools.cache
def _load_scheduler(sanitize: bool, ucontext: bool) -> ctypes.CDLL:
    library = ctypes.CDLL(str(compiler.build_scheduler(sanitize=sanitize, ucontext=ucontext)))
    library.launch.restype = ctypes.c_char_p
    library.launch.argtypes = [
        ctypes.c_void_p,
        ctypes.c_char_p,
        ctypes.c_char_p,
        ctypes.c_uint32,
        ctypes.c_uint32,
        ctypes.c_uint64,
        ctypes.c_double,
    ]
    return library
