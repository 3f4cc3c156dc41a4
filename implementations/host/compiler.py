"""Compiling a kernel for the host, or loading it from a cache on disk.

Numba's own cache will not do. It misses changes to any file but the entry point's, runs damaged
code, and raises if it finds nowhere to write.
"""

import pickle
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

import llvmlite
import numba
from numba.core import serialize
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from . import disk_cache
from .extension import OPTIONS, CellsType, RecordType, register_functions

Result = TypeVar("Result")


def machine_code(
    function: Callable[..., Result], title: str, sources: Iterable[Path], nogil: bool
) -> Callable[..., Result]:
    """Its signature is read from its annotations. Calls skip Numba's dispatch, so never compile.

    `sources` are the files outside this folder whose code or constants are compiled into it.
    """
    name = _file_name(function, sources)
    with global_compiler_lock:
        result = disk_cache.load_or_compile(
            name, title, lambda: _compile(function, nogil), _to_bytes, _from_bytes
        )
    entry_point: Callable[..., Result] = result.entry_point
    return entry_point


def _file_name(function: Callable[..., Any], sources: Iterable[Path]) -> str:
    versions = sys.version, numba.__version__, llvmlite.__version__
    processor = cpu_target.target_context.codegen().magic_tuple()
    settings = bool(numba.config.BOUNDSCHECK), int(numba.config.OPT)
    files = [*sorted(Path(__file__).parent.glob("*.py")), *sources]
    return disk_cache.file_name(function.__name__, (versions, processor, settings), files)


def _compile(function: Callable[..., Any], nogil: bool) -> Any:
    register_functions()
    hints = get_type_hints(function, include_extras=True)
    signature = tuple(_numba_type(hint) for name, hint in hints.items() if name != "return")
    return numba.njit(signature, nogil=nogil, **OPTIONS)(function).overloads[signature]


def _numba_type(hint: Any) -> Any:
    if hint is int:
        return numba.int64
    if hasattr(hint, "__metadata__"):
        kind = hint.__metadata__[0]
        return CellsType(numba.from_dtype(kind)) if isinstance(kind, type) else kind
    fields = get_type_hints(hint, include_extras=True).values()
    return RecordType([_numba_type(field) for field in fields], hint)


def _to_bytes(result: Any) -> bytes:
    return bytes(serialize.dumps(result._reduce()))


def _from_bytes(payload: bytes) -> Any:
    return CompileResult._rebuild(cpu_target.target_context, *pickle.loads(payload))
