"""Where the outputs go: lists, NumPy, CuPy or torch. The last two are imported when asked for."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache, lru_cache
from importlib import import_module
from itertools import pairwise
from typing import Any, Protocol

import numpy as np

from warppiece._call.job import Job
from warppiece._call.options import one_of
from warppiece.implementations.arrays import is_on_device, to_host
from warppiece.implementations.current import on_gpu, on_stream
from warppiece.implementations.interface import Backend
from warppiece.implementations.packing.layout import (
    LENGTHS,
    OFFSETS,
    SAMPLES,
    Allocate,
    Layout,
    Packed,
)
from warppiece.implementations.packing.room import require_room
from warppiece.implementations.text import Text

_KINDS = ("pt", "np", "cp")
_HOW_TO_GET = {"torch": "install PyTorch", "cupy": "install warppiece's `cupy` extra"}
_LIST_BYTES = 40  # a pointer, and an int of its own


class Runnable(Protocol):
    """What tensors are made from: a `Job`, or the cuDF interface's own."""

    @property
    def text(self) -> Text: ...

    @property
    def layout(self) -> Layout: ...

    def run(
        self, backend: Backend, rectangular: bool, allocate: Allocate | None = None
    ) -> Packed: ...


def tensor_kind(return_tensors: Any) -> str:
    if type(return_tensors) is str and return_tensors in _KINDS:
        return return_tensors
    return one_of("return_tensors", return_tensors, *_KINDS)


def run_to_lists(job: Job, backend: Backend) -> dict[str, Any]:
    packed = job.run(backend, rectangular=False)
    plan = packed.plan
    require_room(plan.elements * _LIST_BYTES, f"lists for {plan.cells:,} tokens")
    lists: dict[str, Any] = {}
    bounds = None if packed.bounds is None else to_host(packed.bounds).tolist()
    for name, array in on_host(packed).arrays().items():
        if name in (LENGTHS, SAMPLES) or (bounds is None and name != OFFSETS):
            lists[name] = array.tolist()
            continue
        if name == OFFSETS:
            flat = list(zip(*array.reshape(-1, 2).T.tolist(), strict=True))
        else:
            flat = array.tolist()
        cuts = bounds or [row * plan.width for row in range(plan.rows + 1)]
        lists[name] = [flat[begin:end] for begin, end in pairwise(cuts)]
    return lists


def run_to_tensors(job: Runnable, backend: Backend, kind: str, device: Any) -> dict[str, Any]:
    if kind == "pt":
        return _run_to_torch(job, backend, device)
    if kind == "np":
        if device is not None and str(device) != "cpu":
            raise ValueError(f"device={device!r} cannot hold NumPy arrays: ask for 'pt' or 'cp'")
        return on_host(job.run(backend, rectangular=True)).arrays()
    return _run_to_cupy(job, backend, device)


def on_host(packed: Packed) -> Packed:
    if not is_on_device(packed.buffer):
        return packed
    require_room(packed.buffer.nbytes, "the padded rows")
    return packed.moved_to(to_host(packed.buffer))


def convert(name: str, value: Any, kind: str, prepend_axis: bool) -> Any:
    """Lists, or another library's array, as an array of `kind`."""
    library = type(value).__module__.partition(".")[0]
    if kind == "pt" and library in ("torch", "cupy"):
        array = value if library == "torch" else _library("torch").from_dlpack(value)
    elif kind == "cp" and library == "cupy":
        array = value
    elif kind == "cp" and library == "torch" and value.is_cuda:
        array = _library("cupy").from_dlpack(value)
    else:
        array = _as_numpy(name, value, library)
        if kind != "np" and array.dtype.kind not in "biuf":
            raise ValueError(f"{name!r} does not hold numbers, so it cannot become a tensor")
        if kind == "cp":
            array = _library("cupy").asarray(array)
        elif kind == "pt":
            torch = _library("torch")
            # Python's floats take torch's default type, and not NumPy's.
            is_float = array.dtype.kind == "f" and not hasattr(_first_item(value), "dtype")
            array = torch.tensor(array, dtype=torch.get_default_dtype() if is_float else None)
    return array[None] if prepend_axis else array


def _first_item(value: Any) -> Any:
    while isinstance(value, list | tuple) and value:
        value = value[0]
    return value


def _as_numpy(name: str, value: Any, library: str) -> Any:
    if library == "cupy":
        return value.get()
    try:
        array = np.asarray(value.cpu() if library == "torch" else value)
    except ValueError:
        raise ValueError(f"the rows of {name!r} differ in length: pad them first") from None
    return array.astype(np.int64) if array.size == 0 and library == "builtins" else array


def _run_to_cupy(job: Runnable, backend: Backend, device: Any) -> dict[str, Any]:
    cupy = _library("cupy")
    if device is None:
        packed = job.run(backend, rectangular=True)
        return packed.moved_to(cupy.asarray(packed.buffer)).arrays()
    index = _gpu_index(device)
    with nullcontext() if index is None else on_gpu(index):
        return _run_to_cupy(job, backend, None)


def _gpu_index(device: Any) -> int | None:
    name = str(getattr(device, "id", device))  # CuPy's devices have an `id`
    if name == "cuda":
        return None
    if not name.removeprefix("cuda:").isdecimal():
        raise ValueError(f"device={device!r} cannot hold CuPy arrays: name a GPU, as in 'cuda:0'")
    return int(name.removeprefix("cuda:"))


def _run_to_torch(job: Runnable, backend: Backend, device: Any) -> dict[str, Any]:
    torch = _library("torch")
    try:
        kind, index = _torch_place(device)
    except TypeError:  # an unhashable value, which torch will name
        kind, index = _torch_place.__wrapped__(device)
    if backend.on_device and kind in (None, "cuda"):
        packed = _run_on_torch_stream(job, backend, index)
    else:
        packed = on_host(job.run(backend, rectangular=True))
    if not isinstance(packed.buffer, np.ndarray):
        return packed.arrays()
    if kind in (None, "cpu"):
        return {name: torch.from_numpy(array) for name, array in packed.arrays().items()}
    return packed.moved_to(torch.from_numpy(packed.buffer).to(torch.device(device))).arrays()


@lru_cache(maxsize=256, typed=True)
def _torch_place(device: Any) -> tuple[str | None, int | None]:
    """Its type and index, which torch takes microseconds to give."""
    if device is None:
        return None, None
    device = _library("torch").device(device)
    return device.type, device.index


def _run_on_torch_stream(job: Runnable, backend: Backend, index: int | None) -> Packed:
    """The kernel writes into torch's own memory, so the tensors live by torch's rules.

    All else is CuPy's, allocated and freed on this one stream, which is what its pool requires.
    """
    torch, cupy = _torch_with_cuda(), _library("cupy")
    current = cupy.cuda.runtime.getDevice()
    if index is not None and index != current:
        with on_gpu(index):
            return _run_on_torch_stream(job, backend, None)

    dtype = torch.int64 if job.layout.dtype is np.int64 else torch.int32

    def allocate(elements: int) -> tuple[Any, int]:
        try:
            buffer = torch.empty(elements, dtype=dtype, device=current)
        except torch.cuda.OutOfMemoryError as error:
            raise MemoryError(f"the GPU has no room for the padded rows: {error}") from None
        return buffer, buffer.data_ptr()

    # torch.cuda.current_stream() builds an object, which takes several microseconds.
    handle = torch._C._cuda_getCurrentRawStream(current)
    if handle == cupy.cuda.get_current_stream().ptr:
        return job.run(backend, True, allocate)
    with _switched(_cupy_stream(handle), is_on_device(job.text.data)):
        return job.run(backend, True, allocate)


@contextmanager
def _switched(stream: Any, shares_text: bool) -> Iterator[None]:
    """Text on the device was written, and will be freed, on the stream that was current."""
    previous = _library("cupy").cuda.get_current_stream()
    if shares_text:
        stream.wait_event(previous.record())
    try:
        with on_stream(stream):
            yield
    finally:
        if shares_text:
            previous.wait_event(stream.record())


class _ForeignStream:
    def __init__(self, handle: int) -> None:
        self._handle = handle

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self._handle


@lru_cache(maxsize=256)
def _cupy_stream(handle: int) -> Any:
    stream = _library("cupy").cuda.Stream
    return stream.from_external(_ForeignStream(handle)) if handle else stream.null


@cache
def _torch_with_cuda() -> Any:
    torch = _library("torch")
    if not torch.cuda.is_available():
        raise RuntimeError(
            "the backend runs on a GPU, but this PyTorch cannot use one: pass device='cpu', or "
            "install PyTorch with CUDA"
        )
    torch.cuda.init()
    return torch


@cache
def _library(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        raise ImportError(f"these tensors need {name}: {_HOW_TO_GET[name]}") from error
