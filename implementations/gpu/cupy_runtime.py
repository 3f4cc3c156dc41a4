"""A real GPU, through CuPy."""

import ctypes
import os
import sys
import tempfile
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from warppiece.implementations import disk_cache, transfer
from warppiece.implementations.arrays import Array
from warppiece.implementations.gpu.runtime import Kernel

_INSTALL = "install warppiece's `cupy` extra, which serves CUDA 13, or CuPy for your CUDA"
# The runtime and the driver number these errors alike.
_CUDA_ERROR_OUT_OF_MEMORY = 2
_CUDA_ERROR_INITIALIZATION = 3
_FORKED = "a forked process cannot use its parent's CUDA: start workers with `spawn`"

_Pointers = ctypes.c_char_p * 2  # to a kernel's arguments, of which none has more

_answers: dict[int, str | None] = {}  # by process, since a forked child's may differ


def why_cupy_cannot_run() -> str | None:
    process = os.getpid()
    if process not in _answers:
        _answers[process] = _FORKED if None in _answers.values() else _probe()
    return _answers[process]


def _avoid_unwritable_cache() -> None:
    """CuPy raises if it cannot write its cache, and is not even imported without the folder."""
    try:
        folder = Path(os.environ.get("CUPY_CACHE_DIR") or Path.home() / ".cupy" / "kernel_cache")
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except (OSError, RuntimeError):  # the second if there is no home
        os.environ.update(CUPY_CACHE_IN_MEMORY="1", CUPY_CACHE_DIR=sys.prefix)


def _probe() -> str | None:
    try:
        if "cupy" in sys.modules or find_spec("cupy"):
            _avoid_unwritable_cache()
        import cupy
    except ImportError as error:
        missing = error.name == "cupy"
        return f"CuPy {'is not installed' if missing else 'cannot be imported'}: {_INSTALL}"
    try:
        cupy.cuda.runtime.getDeviceCount()
        cupy.cuda.driver.ctxGetCurrent()  # the runtime may answer from what a parent found
    except (cupy.cuda.runtime.CUDARuntimeError, cupy.cuda.driver.CUDADriverError) as error:
        if error.status == _CUDA_ERROR_INITIALIZATION:
            return _FORKED
        return f"no usable NVIDIA GPU and driver were found ({error})"
    try:
        cupy.cuda.nvrtc.getVersion()
    except (ImportError, OSError, RuntimeError):
        return f"NVRTC, the CUDA compiler library, was not found: {_INSTALL}"
    return None


class CupyRuntime:
    """A small batch spends most of its time here, so this keeps to CuPy's cheapest calls."""

    def __init__(self) -> None:
        import cupy

        self._cupy = cupy
        self._cuda = cupy.cuda.runtime
        self._current_context = cupy.cuda.driver.ctxGetCurrent

    def call(self) -> Self:
        return self

    def __enter__(self) -> int:
        device: int = self._cuda.getDevice()
        if not self._current_context():  # a new thread has none, and `launcher` needs one
            self._cuda.setDevice(device)
        return device

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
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
        return np.frombuffer(self._cupy.cuda.alloc_pinned_memory(size), np.uint8, size)

    def send(self, array: Array, pinned_address: int, size: int) -> None:
        array.data.copy_from_host_async(pinned_address, size)

    def address(self, array: Array) -> int:
        return int(array.data.ptr)

    def wait(self) -> None:
        self._cupy.cuda.get_current_stream().synchronize()

    def compile(self, source: str, name: str) -> Kernel:
        return _load_on(self._cuda.getDevice(), source, name)


@cache
def _load_on(device: int, source: str, name: str) -> Kernel:
    import cupy

    kernel = cupy.RawKernel(source, name, options=("--std=c++17",))

    def compile() -> bytes:
        kernel.compile()
        return b""

    # CuPy compiles in silence, so an empty entry in our cache says that it has done so before.
    facts = source, cupy.__version__, cupy.cuda.Device(device).compute_capability
    marker = disk_cache.file_name("cuda", facts, [])
    disk_cache.load_or_compile(marker, f"the `{name}` kernel", compile, bytes, bytes)
    return launcher(kernel.kernel)


def launcher(function: Any) -> Kernel:
    """Calls the driver itself, since CuPy's look at the arguments takes as long as the launch."""
    import cupy

    start, current_stream = cupy.cuda.driver.launchKernel, cupy.cuda.get_current_stream

    def launch(blocks: int, threads: int, *structs: bytes) -> None:
        pointers = _Pointers(*structs)
        stream = current_stream().ptr
        start(function.ptr, blocks, 1, 1, threads, 1, 1, 0, stream, ctypes.addressof(pointers), 0)

    return launch
