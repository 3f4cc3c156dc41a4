"""`return_tensors`: the kinds of Hugging Face's call, and TensorFlow."""

from importlib import import_module
from typing import Any

import numpy as np

from warppiece._call.tensors import run_to_tensors
from warppiece._cudf.windows import WindowJob
from warppiece.implementations.arrays import Array, array_module, is_on_device
from warppiece.implementations.gpu.probe import why_cupy_cannot_run
from warppiece.implementations.interface import Backend

TENSOR_KINDS = ("cp", "np", "pt", "tf")

_TENSORFLOW_ALIGNMENT = 64  # bytes. It takes a tensor with less, and later aborts the process.


def run_to_kind(job: WindowJob, backend: Backend, kind: str | None) -> dict[str, Any]:
    if kind is None:
        return job.run(backend).arrays()
    if kind == "tf":
        return _run_to_tensorflow(job, backend)
    if kind == "cp" and not backend.on_device and (reason := why_cupy_cannot_run()):
        raise RuntimeError(f"return_tensors='cp' needs a GPU, so pass 'np' or omit it: {reason}")
    return run_to_tensors(job, backend, kind, device=None)


def _run_to_tensorflow(job: WindowJob, backend: Backend) -> dict[str, Any]:
    try:
        from_dlpack = import_module("tensorflow").experimental.dlpack.from_dlpack
    except ImportError as error:
        raise ImportError("these tensors need tensorflow: install TensorFlow") from error
    packed = job.run(backend)
    if is_on_device(packed.buffer):
        # A capsule names no stream, so TensorFlow cannot wait for ours.
        array_module(packed.buffer).cuda.get_current_stream().synchronize()
    else:
        packed = packed.moved_to(_aligned_copy(packed.buffer))
    return {name: from_dlpack(array.__dlpack__()) for name, array in packed.arrays().items()}


def _aligned_copy(buffer: Array) -> Array:
    space = np.empty(buffer.nbytes + _TENSORFLOW_ALIGNMENT, np.uint8)
    start = -space.ctypes.data % _TENSORFLOW_ALIGNMENT
    aligned = space[start : start + buffer.nbytes].view(buffer.dtype)
    aligned[:] = buffer
    return aligned
