"""Compiling the kernel, or loading it from a cache on disk.

Numba's own cache will not do. It misses changes to any file but the entry point's, runs damaged
code, and raises if it finds nowhere to write.
"""

import pickle
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

import llvmlite
import numba
from numba.core import serialize
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from warppiece.implementations import disk_cache
from warppiece.implementations.cpu.kernel import chunk, strings
from warppiece.implementations.cpu.kernel.machine import OPTIONS
from warppiece.implementations.tables import characters, trie
from warppiece.reference import hash_file

Kernel = Callable[..., tuple[int, int, int, bool]]
Result = TypeVar("Result")

_CONSTANTS_FROM = (characters, trie, hash_file)
"""The modules outside the kernel's folder whose constants are compiled into it."""


@cache
def load_kernel() -> Kernel:
    return _machine_code(chunk.encode_chunk, "the cpu backend", nogil=True)


def load_string_writer() -> Callable[..., int]:
    return _machine_code(strings.write_rows, "the reader of strings", nogil=False)


def _machine_code(
    function: Callable[..., Result], title: str, nogil: bool
) -> Callable[..., Result]:
    """Calls skip Numba's dispatch, so they never compile again."""
    with global_compiler_lock:
        result = disk_cache.load_or_compile(
            _file_name(function), title, lambda: _compile(function, nogil), _to_bytes, _from_bytes
        )
    entry_point: Callable[..., Result] = result.entry_point
    return entry_point


def _file_name(function: Callable[..., Any]) -> str:
    sources = [Path(__file__), *sorted(Path(chunk.__file__).parent.glob("*.py"))]
    sources += [Path(str(module.__file__)) for module in _CONSTANTS_FROM]
    versions = sys.version, numba.__version__, llvmlite.__version__
    processor = cpu_target.target_context.codegen().magic_tuple()
    settings = bool(numba.config.BOUNDSCHECK), int(numba.config.OPT)
    return disk_cache.file_name(function.__name__, (versions, processor, settings), sources)


def _compile(function: Callable[..., Any], nogil: bool) -> Any:
    hints = get_type_hints(function, include_extras=True)
    signature = tuple(_numba_type(hint) for name, hint in hints.items() if name != "return")
    return numba.njit(signature, nogil=nogil, **OPTIONS)(function).overloads[signature]


def _numba_type(hint: Any) -> Any:
    if hint is int:
        return numba.int64
    if hasattr(hint, "__metadata__"):
        return hint.__metadata__[0]
    fields = get_type_hints(hint, include_extras=True).values()
    return numba.types.NamedTuple([_numba_type(field) for field in fields], hint)


def _to_bytes(result: Any) -> bytes:
    return bytes(serialize.dumps(result._reduce()))


def _from_bytes(payload: bytes) -> Any:
    return CompileResult._rebuild(cpu_target.target_context, *pickle.loads(payload))
