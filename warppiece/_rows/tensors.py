"""Where a call's results go: lists, NumPy, CuPy, torch or TensorFlow.

A destination is chosen before the first step, since it decides the GPU, the stream and the memory
that the steps use. Its library is imported then.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import lru_cache, partial
from importlib import import_module
from itertools import pairwise
from typing import Any

import numpy as np

from warppiece.implementations.arrays import Array, array_module, is_on_device, to_host
from warppiece.implementations.arrays.current import on_gpu, on_stream
from warppiece.implementations.packing.layout import (
    ALIGNMENT,
    LENGTHS,
    OFFSETS,
    SAMPLES,
    Allocate,
    Packed,
)
from warppiece.implementations.packing.room import require_room

LISTS = "lists"

_HOW_TO_GET = {
    "torch": "install PyTorch",
    "cupy": "install warppiece's `cupy` extra",
    "tensorflow": "install TensorFlow",
}
LIST_BYTES = 40  # a pointer, and an int of its own
_TENSORFLOW_ALIGNMENT = 64  # bytes. It takes a tensor with less, and later aborts the process.
_AS_IT_IS = nullcontext()

Unstack = Callable[[Any], Iterable[Any]]
"""Converts each output of a stack, which is a small array of (outputs, rows, width) on the host."""


class Destination:
    """This one leaves the backend's own arrays as they are."""

    allocate: Allocate | None = None
    """For `Layout.allocate`."""
    is_on_host = False
    """Whether the result ends there, wherever it was made."""
    unstack: Unstack | None = None

    def working_on(self, source: Array) -> AbstractContextManager[None]:
        """Encloses all the steps from `source` on, which is the text or its ids."""
        return _AS_IT_IS

    def convert(self, packed: Packed) -> dict[str, Any]:
        return packed.arrays()


def choose_destination(kind: str | None, device: Any, from_gpu: bool) -> Destination:
    """`kind` is `LISTS`, "np", "cp", "pt", "tf", or None for the backend's own arrays."""
    try:
        return _choose(kind, device, from_gpu)
    except TypeError:  # an unhashable device, which its library will name
        return _choose.__wrapped__(kind, device, from_gpu)


def on_host(packed: Packed) -> Packed:
    if not is_on_device(packed.buffer):
        return packed
    require_room(packed.buffer.nbytes, "the padded rows")
    return packed.moved_to(to_host(packed.buffer))


def library(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        raise ImportError(f"these tensors need {name}: {_HOW_TO_GET[name]}") from error


@lru_cache(maxsize=256, typed=True)
def _choose(kind: str | None, device: Any, from_gpu: bool) -> Destination:
    if kind == "pt":
        place = None if device is None else library("torch").device(device)
        if from_gpu and (place is None or place.type == "cuda"):
            return _TorchOnGpu(place)
        return _Torch(place)
    if kind == "cp":
        return _Cupy(device)
    if kind == LISTS and device is not None:
        raise ValueError(f"device={device!r} needs return_tensors, since lists have no device")
    if device is not None and str(device) != "cpu":
        raise ValueError(f"device={device!r} cannot hold NumPy arrays: ask for 'pt' or 'cp'")
    return {None: Destination, LISTS: _Lists, "np": _Numpy, "tf": _TensorFlow}[kind]()


class _Lists(Destination):
    is_on_host = True
    unstack = staticmethod(np.ndarray.tolist)

    def convert(self, packed: Packed) -> dict[str, Any]:
        rows, width, cells, *_ = packed.plan.geometry
        require_room(packed.plan.elements * LIST_BYTES, f"lists for {cells:,} tokens")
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
            starts = bounds or [row * width for row in range(rows + 1)]
            lists[name] = [flat[begin:end] for begin, end in pairwise(starts)]
        return lists


class _Numpy(Destination):
    is_on_host = True
    unstack = staticmethod(iter)

    def convert(self, packed: Packed) -> dict[str, Any]:
        return on_host(packed).arrays()


class _Cupy(Destination):
    def __init__(self, device: Any) -> None:
        self._cupy = library("cupy")
        name = "cuda" if device is None else str(getattr(device, "id", device))  # as CuPy's have
        if name != "cuda" and not name.removeprefix("cuda:").isdecimal():
            raise ValueError(
                f"device={device!r} cannot hold CuPy arrays: name a GPU, as in 'cuda:0'"
            )
        self._gpu = None if name == "cuda" else int(name.removeprefix("cuda:"))

    def working_on(self, source: Array) -> AbstractContextManager[None]:
        return _AS_IT_IS if self._gpu is None else on_gpu(self._gpu)

    def convert(self, packed: Packed) -> dict[str, Any]:
        return packed.moved_to(self._cupy.asarray(packed.buffer)).arrays()


class _TensorFlow(Destination):
    def __init__(self) -> None:
        library("tensorflow")

    def convert(self, packed: Packed) -> dict[str, Any]:
        if is_on_device(packed.buffer):
            # A capsule names no stream, so TensorFlow cannot wait for ours.
            array_module(packed.buffer).cuda.get_current_stream().synchronize()
        else:
            packed = packed.moved_to(_aligned_copy(packed.buffer))
        from_dlpack = library("tensorflow").experimental.dlpack.from_dlpack
        return {name: from_dlpack(array.__dlpack__()) for name, array in packed.arrays().items()}


def _aligned_copy(buffer: Array) -> Array:
    space = np.empty(buffer.nbytes + _TENSORFLOW_ALIGNMENT, np.uint8)
    start = -space.ctypes.data % _TENSORFLOW_ALIGNMENT
    aligned = space[start : start + buffer.nbytes].view(buffer.dtype)
    aligned[:] = buffer
    return aligned


class _Torch(Destination):
    """By way of the host."""

    def __init__(self, place: Any) -> None:
        self._torch = library("torch")
        self._place = None if place is None or place.type == "cpu" else place
        self.is_on_host = self._place is None
        self.unstack = partial(map, self._torch.from_numpy) if self.is_on_host else self._send_stack

    def convert(self, packed: Packed) -> dict[str, Any]:
        packed, from_numpy = on_host(packed), self._torch.from_numpy
        if self._place is None:
            return {name: from_numpy(array) for name, array in packed.arrays().items()}
        return packed.moved_to(from_numpy(packed.buffer).to(self._place)).arrays()

    def _send_stack(self, stack: Any) -> Iterable[Any]:
        """In one copy, with each output aligned as in any other result."""
        outputs, rows, width = stack.shape
        cells = rows * width
        if gap := -cells % ALIGNMENT:
            stack = np.hstack(
                (stack.reshape(outputs, cells), np.zeros((outputs, gap), stack.dtype))
            )
        view = self._torch.from_numpy(stack).to(self._place).as_strided
        return [view((rows, width), (width, 1), at * (cells + gap)) for at in range(outputs)]


class _TorchOnGpu(_Torch):
    """The kernel writes into torch's own memory, so the tensors live by torch's rules.

    All else is CuPy's, allocated and freed on torch's stream, which is what its pool requires.
    """

    def __init__(self, place: Any) -> None:
        super().__init__(place)
        self._cuda, self._gpu = library("cupy").cuda, place and place.index
        if not self._torch.cuda.is_available():
            raise RuntimeError(
                "the backend runs on a GPU, but this PyTorch cannot use one: pass device='cpu', "
                "or install PyTorch with CUDA"
            )
        self._torch.cuda.init()
        self.allocate, self.is_on_host, self.unstack = self._allocate, False, None

    def working_on(self, source: Array) -> AbstractContextManager[None]:
        current = self._cuda.runtime.getDevice()
        if self._gpu is not None and self._gpu != current:
            return self._on_its_gpu(source)
        # torch.cuda.current_stream() builds an object, which takes several microseconds.
        handle = self._torch._C._cuda_getCurrentRawStream(current)
        if handle == self._cuda.get_current_stream().ptr:
            return _AS_IT_IS
        return _switched(_cupy_stream(handle), is_on_device(source))

    def convert(self, packed: Packed) -> dict[str, Any]:
        is_on_host = isinstance(packed.buffer, np.ndarray)  # as a plug-in may leave it
        return super().convert(packed) if is_on_host else packed.arrays()

    @contextmanager
    def _on_its_gpu(self, source: Array) -> Iterator[None]:
        with on_gpu(self._gpu), self.working_on(source):
            yield

    def _allocate(self, elements: int, dtype: type) -> tuple[Any, int]:
        torch = self._torch
        kind = torch.int64 if dtype is np.int64 else torch.int32
        try:
            buffer = torch.empty(elements, dtype=kind, device=self._cuda.runtime.getDevice())
        except torch.cuda.OutOfMemoryError as error:
            raise MemoryError(f"the GPU has no room for the padded rows: {error}") from None
        return buffer, buffer.data_ptr()


@contextmanager
def _switched(stream: Any, shares_source: bool) -> Iterator[None]:
    """A source on the device was written, and will be freed, on the stream that was current."""
    previous = library("cupy").cuda.get_current_stream()
    if shares_source:
        stream.wait_event(previous.record())
    try:
        with on_stream(stream):
            yield
    finally:
        if shares_source:
            previous.wait_event(stream.record())


class _ForeignStream:
    def __init__(self, handle: int) -> None:
        self._handle = handle

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self._handle


@lru_cache(maxsize=256)
def _cupy_stream(handle: int) -> Any:
    stream = library("cupy").cuda.Stream
    return stream.from_external(_ForeignStream(handle)) if handle else stream.null
