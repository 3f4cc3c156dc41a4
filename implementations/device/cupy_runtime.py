"""A real GPU, through CuPy."""

import ctypes
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from contextvars import ContextVar
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ..arrays import Array, transfer
from ..host import disk_cache
from .runtime import Kernel

_CUDA_ERROR_OUT_OF_MEMORY = 2  # the runtime and the driver number it alike

_Pointers = ctypes.c_char_p * 2  # to a kernel's arguments, of which none has more

_loading = threading.Lock()

NVRTC_OPTIONS = ("--std=c++17", "--generate-line-info")

Watcher = Callable[["Function", int, int, int], AbstractContextManager[object]]
"""Encloses a launch, given its blocks, its threads and its bytes of dynamic shared memory."""
WATCHER: ContextVar[Watcher | None] = ContextVar("watcher", default=None)
"""The profiler sets it, to see the launches of every language."""


class CupyRuntime:
    """A small batch spends most of its time here, so this keeps to CuPy's cheapest calls."""

    def __init__(self) -> None:
        import cupy

        self._cupy = cupy
        self._cuda = cupy.cuda.runtime
        self._current_context = cupy.cuda.driver.ctxGetCurrent
        self._nvtx = cupy.cuda.nvtx if cupy.cuda.nvtx.available else None

    def call(self) -> Self:
        return self

    def __enter__(self) -> int:
        device: int = self._cuda.getDevice()
        if not self._current_context():  # a new thread has none, and `launcher` needs one
            self._cuda.setDevice(device)
        if self._nvtx:
            self._nvtx.RangePush("warppiece")
        return device

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self._nvtx:
            self._nvtx.RangePop()
        if error is not None and self._is_out_of_memory(error):
            raise MemoryError(
                f"the GPU ran out of memory ({error}) Encode fewer rows at a time, free other "
                "arrays on the device, or use backend='cpu'."
            ) from None

    def _is_out_of_memory(self, error: BaseException) -> bool:
        """Making a context or loading a kernel takes memory too, but not from CuPy's pool."""
        cuda = self._cupy.cuda
        if isinstance(error, (cuda.runtime.CUDARuntimeError, cuda.driver.CUDADriverError)):
            return bool(error.status == _CUDA_ERROR_OUT_OF_MEMORY)
        return isinstance(error, cuda.memory.OutOfMemoryError)

    def empty(self, count: int, dtype: DTypeLike) -> Array:
        return self._cupy.ndarray(count, dtype)

    def zeros(self, count: int, dtype: DTypeLike) -> Array:
        array = self._cupy.ndarray(count, dtype)
        array.data.memset_async(0, array.nbytes)
        return array

    def place(self, array: Array) -> Array:
        if isinstance(array, np.ndarray):
            return self._upload(np.ascontiguousarray(array))
        current = self._cuda.getDevice()
        if array.size and array.data.device_id != current:
            raise ValueError(
                f"the text is on GPU {array.data.device_id} but the current one is {current}: "
                f"call inside `with cupy.cuda.Device({array.data.device_id}):`"
            )
        return array

    def _upload(self, host: NDArray[Any]) -> Array:
        """CUDA reads ordinary memory before this returns, and pinned memory by the next wait."""
        array = self._cupy.ndarray(host.shape, host.dtype)
        if host.nbytes >= transfer.LARGE_BYTES:
            transfer.upload(host, array)
        else:
            array.data.copy_from_host_async(host.ctypes.data, host.nbytes)
        return array

    def pinned(self, size: int) -> NDArray[np.uint8]:
        return transfer.pinned_bytes(size)

    def send(self, array: Array, pinned_address: int, size: int) -> None:
        array.data.copy_from_host_async(pinned_address, size)

    def address(self, array: Array) -> int:
        return int(array.data.ptr)

    def wait(self) -> None:
        self._cupy.cuda.get_current_stream().synchronize()

    def compile(self, source: str, name: str) -> Kernel:
        with _loading:  # or threads that start together would each compile it
            return load_source(self._cuda.getDevice(), source, name)


@cache
def load_source(device: int, source: str, name: str) -> Kernel:
    """`device` is the current one."""
    import cupy

    kernel = cupy.RawKernel(source, name, options=NVRTC_OPTIONS)

    def compile() -> bytes:
        kernel.compile()
        return b""

    # CuPy compiles in silence, so an empty entry in our cache says that it has done so before.
    facts = source, NVRTC_OPTIONS, cupy.__version__, capability()
    marker = disk_cache.file_name("cuda", facts, [])
    disk_cache.load_or_compile(marker, f"the `{name}` kernel", compile, bytes, bytes)
    return launcher(Function(name, kernel.kernel))


def capability() -> str:
    """The current GPU's, such as "90"."""
    import cupy

    return str(cupy.cuda.Device().compute_capability)


class Function(NamedTuple):
    """A kernel on one GPU."""

    name: str
    loaded: Any
    """CuPy's function, which keeps its module loaded."""

    def __call__(
        self, grid: tuple[int], block: tuple[int], arguments: tuple[Any, ...], shared_mem: int
    ) -> None:
        """CuPy's own launch, for a kernel whose arguments are not structs."""
        if watcher := WATCHER.get():
            with watcher(self, grid[0], block[0], shared_mem):
                self.loaded(grid, block, arguments, shared_mem=shared_mem)
        else:
            self.loaded(grid, block, arguments, shared_mem=shared_mem)


def load_function(cubin: bytes, name: str) -> Function:
    """On the current GPU."""
    import cupy

    module = cupy.cuda.Module()
    module.load(cubin)
    return Function(name, module.get_function(name))


def launcher(function: Function) -> Kernel:
    """Calls the driver itself, since CuPy's look at the arguments takes as long as the launch."""
    import cupy

    start, current_stream = cupy.cuda.driver.launchKernel, cupy.cuda.get_current_stream

    def launch(blocks: int, threads: int, *structs: bytes) -> None:
        pointers = _Pointers(*structs)
        kernel, stream = function.loaded.ptr, current_stream().ptr
        arguments = kernel, blocks, 1, 1, threads, 1, 1, 0, stream, ctypes.addressof(pointers), 0
        if watcher := WATCHER.get():
            with watcher(function, blocks, threads, 0):
                start(*arguments)
        else:
            start(*arguments)

    return launch
