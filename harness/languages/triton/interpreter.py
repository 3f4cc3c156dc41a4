"""Runs a Triton kernel unchanged under Triton's interpreter, on an emulated device's memory.

`TRITON_INTERPRET` would have to be set before Triton is imported, and would then stop the process
from compiling. So the interpreter is switched on here for one launch at a time, through internals
of Triton 3.6: no other thread may compile meanwhile. It gains libdevice's bit functions, a
model of our inline PTX (ptx.py), and checks on memory accesses and shifts.

What it cannot see:
- Programs run one after another, the last first. They never race.
- It accepts code that the compiler rejects, so every kernel is compiled too.
- The text of the inline PTX runs only on a GPU.
- A tensor whose layout is not an element a lane may race unseen.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np
import triton.language as tl
from numpy.typing import NDArray
from triton.language.extra.cuda import libdevice
from triton.runtime import interpreter
from triton.runtime.jit import JITFunction

from warppiece.implementations.triton.launcher import Kernel, Launch

from ...emulators.errors import KernelError
from ...emulators.memory import DeviceMemory
from .memory import AccessChecker
from .ptx import Warp

_NUMPY_TYPES = {"i32": np.int32, "u32": np.uint32, "i64": np.int64, "u64": np.uint64}

_ANY_CAPABILITY = 90

_lock = threading.Lock()


class InterpretingLauncher:
    def __init__(self, memory: DeviceMemory) -> None:
        self._memory = memory

    def multiprocessors(self) -> int:
        return 1

    def load(self, kernel: Kernel, fixed: Sequence[int]) -> Launch:
        def launch(programs: int, leading: Sequence[int]) -> None:
            values = zip(kernel.argument_types(), (*leading, *fixed), strict=True)
            tensors = iter([_scalar(kind, value) for kind, value in values])
            arguments = [_fill(kind, tensors) for kind in kernel.signature.values()]
            live = (reference() for reference in self._memory.allocations.copy().values())
            checker = AccessChecker((one.address, one.address + one.size) for one in live if one)
            with _lock, _asking_the_compiler(kernel), _interpreting(checker):
                interpreter.interpreter_builder.set_grid_dim(programs, 1, 1)
                for program in reversed(range(programs)):
                    interpreter.interpreter_builder.set_grid_idx(program, 0, 0)
                    kernel.function(*arguments)
                    checker.barrier()

        return launch


@contextmanager
def _asking_the_compiler(kernel: Kernel) -> Iterator[None]:
    """The interpreter meets a misspelt name only on the way, and would blame the input for it."""
    try:
        yield
    except KernelError:
        raise
    except Exception:
        kernel.compile(_ANY_CAPABILITY)
        raise


def _scalar(kind: str, value: int) -> Any:
    dtype = tl.str_to_ty(kind, None)
    data = np.array([value], _NUMPY_TYPES.get(kind, np.uint64))
    return tl.tensor(interpreter.TensorHandle(data, dtype), dtype)


def _fill(kind: Any, tensors: Iterator[Any]) -> Any:
    if isinstance(kind, tuple):
        return type(kind)(*(_fill(field, tensors) for field in kind))
    return next(tensors) if isinstance(kind, str) else kind


@cache
def _rewritten(function: Callable[..., Any]) -> Any:
    return interpreter.InterpretedFunction(function).rewrite()


@contextmanager
def _interpreting(checker: AccessChecker) -> Iterator[None]:
    builder, warp = interpreter.interpreter_builder, Warp(checker)

    def call(function: Any, /, *arguments: Any, **keywords: Any) -> Any:
        if function.fn.__module__.endswith(".common.ptx"):
            return warp.run(function.fn.__name__, arguments)
        return _rewritten(function.fn)(*arguments, **keywords)

    patches = interpreter._patch_lang(SimpleNamespace(__globals__={"tl": tl, "core": tl.core}))
    try:
        patches.set_attr(JITFunction, "__call__", call)
        # On a GPU these checks are compiled only for debugging.
        patches.set_attr(builder, "options", replace(builder.options, sanitize_overflow=False))
        patches.set_attr(builder, "get_all_ones_value", _all_ones)
        patches.set_attr(builder, "create_splat", _splat)
        patches.set_attr(tl.block_type, "__init__", _make_block_type)
        patches.set_attr(tl.tensor, "__init__", _make_tensor)
        patches.set_attr(interpreter, "_get_np_dtype", _numpy_type)
        for name, function in _LIBDEVICE.items():
            patches.set_attr(libdevice, name, _on_tensors(function))
        for name, method in _checked_methods(builder, checker, warp).items():
            patches.set_attr(builder, name, method)
        yield
    finally:
        patches.restore()


def _all_ones(dtype: Any) -> Any:
    """For `~`. The interpreter's own fails on unsigned types under NumPy 2."""
    return interpreter.TensorHandle(~np.zeros(1, interpreter._get_np_dtype(dtype)), dtype.scalar)


def _splat(block: Any, scalar: Any) -> Any:
    """The interpreter's own spreads a comparison's result in the type of what was compared."""
    cell = block.scalar
    return interpreter.TensorHandle(np.full(block.shape, scalar.data, _numpy_type(cell)), cell)


# The interpreter spends half of its time describing the same few types. These remember them.
_BLOCK_TYPE_INIT, _TENSOR_INIT = tl.block_type.__init__, tl.tensor.__init__
_GET_NUMPY_TYPE = interpreter._get_np_dtype
_block_types: dict[tuple[str, tuple[int, ...]], dict[str, Any]] = {}
_tensors: dict[str, dict[str, Any]] = {}
_numpy_types: dict[str, Any] = {}


def _make_block_type(self: Any, element: Any, shape: Sequence[int]) -> None:
    key = element.name, tuple(map(int, shape))
    if key not in _block_types:
        _BLOCK_TYPE_INIT(self, element, shape)
        _block_types[key] = vars(self).copy()
    vars(self).update(_block_types[key])


def _make_tensor(self: Any, handle: Any, dtype: Any) -> None:
    if dtype.name not in _tensors:
        _TENSOR_INIT(self, None, dtype)
        _tensors[dtype.name] = vars(self).copy()
    vars(self).update(_tensors[dtype.name], handle=handle)


def _numpy_type(dtype: Any) -> Any:
    if dtype.name not in _numpy_types:
        _numpy_types[dtype.name] = _GET_NUMPY_TYPE(dtype)
    return _numpy_types[dtype.name]


def _checked_methods(
    builder: Any, checker: AccessChecker, warp: Warp
) -> dict[str, Callable[..., Any]]:
    def access(check: Callable[..., None], pointers: Any, mask: Any) -> None:
        check(pointers.data, mask.data, pointers.get_element_ty().primitive_bitwidth // 8)

    def shift(values: Any, counts: Any) -> None:
        if counts.data.min() < 0 or counts.data.max() >= 8 * values.data.itemsize:
            raise KernelError("a shift is out of range, which is undefined on a GPU")

    def after(check: Callable[..., None], name: str) -> Callable[..., Any]:
        method = getattr(builder, name)

        def checked(*arguments: Any, **keywords: Any) -> Any:
            check(*arguments)
            return method(*arguments, **keywords)

        return checked

    checks: dict[str, Callable[..., None]] = {
        "create_masked_load": lambda at, mask, *_: access(checker.load, at, mask),
        "create_masked_store": lambda at, _value, mask, *_: access(checker.store, at, mask),
        "create_atomic_rmw": lambda _op, at, _value, mask, *_: access(checker.atomic, at, mask),
        "create_barrier": warp.sync_lanes,
        "create_shl": shift,
        "create_lshr": shift,
        "create_ashr": shift,
    }
    return {name: after(check, name) for name, check in checks.items()}


def _on_tensors(function: Callable[..., NDArray[Any]]) -> Callable[..., Any]:
    def apply(*tensors: Any) -> Any:
        if any(tensor.dtype != tl.int32 for tensor in tensors):
            raise KernelError("libdevice's bit functions are emulated only for int32")
        result = function(*(tensor.handle.data.astype(np.uint32) for tensor in tensors))
        handle = interpreter.TensorHandle(result.astype(np.int32), tl.int32)
        return tl.tensor(handle, tensors[0].type)

    return apply


def _count_leading_zeros(bits: NDArray[Any]) -> NDArray[Any]:
    _, length = np.frexp(bits)
    return np.asarray(32 - length)


def _permute_bytes(low: NDArray[Any], high: NDArray[Any], selector: NDArray[Any]) -> NDArray[Any]:
    eight = high.astype(np.uint64) << 32 | low
    chosen = [(eight >> 8 * (selector >> 4 * i & 7) & 0xFF) << 8 * i for i in range(4)]
    return np.asarray(sum(chosen))


_LIBDEVICE: dict[str, Callable[..., NDArray[Any]]] = {
    "popc": np.bitwise_count,
    "clz": _count_leading_zeros,
    "byte_perm": _permute_bytes,
}
