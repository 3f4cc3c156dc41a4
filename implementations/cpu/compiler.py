"""Compiling the kernel, or loading it from a cache on disk.

Numba's own cache will not do. It misses changes to any file but the entry point's, runs damaged
code, and raises if it finds nowhere to write.
"""

import hashlib
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

import llvmlite
import numba
from numba.core import serialize
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from warppiece.implementations.cpu.kernel import chunk, strings
from warppiece.implementations.cpu.kernel.machine import OPTIONS
from warppiece.implementations.tables import characters, trie
from warppiece.reference import hash_file

Kernel = Callable[..., tuple[int, int, int, bool]]
Result = TypeVar("Result")

_CHECKSUM_BYTES = hashlib.sha256().digest_size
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
        name = f"{function.__name__}-{_fingerprint()}.bin"
        result = _load(name)
        if result is None:
            result = _compile(function, title, nogil)
            _save(name, result)
    entry_point: Callable[..., Result] = result.entry_point
    return entry_point


def _cache_folder() -> Path:
    base = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME")
    return Path(base or Path.home() / ".cache") / "warppiece"


def _fingerprint() -> str:
    """A hash of everything that the machine code depends on."""
    sources = [Path(__file__), *sorted(Path(chunk.__file__).parent.glob("*.py"))]
    sources += [Path(str(module.__file__)) for module in _CONSTANTS_FROM]
    versions = sys.version, numba.__version__, llvmlite.__version__
    processor = cpu_target.target_context.codegen().magic_tuple()
    settings = bool(numba.config.BOUNDSCHECK), int(numba.config.OPT)
    facts = versions, processor, settings, [source.read_bytes() for source in sources]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:32]


def _compile(function: Callable[..., Any], title: str, nogil: bool) -> Any:
    if sys.stderr is not None:
        with suppress(OSError, ValueError):
            print(f"warppiece: compiling {title} for first use", file=sys.stderr, flush=True)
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


def _load(name: str) -> Any:
    with suppress(Exception):  # whatever is wrong with the cache, compiling mends it
        stored = (_cache_folder() / name).read_bytes()
        checksum, payload = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if checksum == _checksum(name, payload):
            return CompileResult._rebuild(cpu_target.target_context, *pickle.loads(payload))
    return None


def _save(name: str, result: Any) -> None:
    # The checksum makes a half-written file as harmless as a damaged one.
    with suppress(Exception):
        payload = serialize.dumps(result._reduce())
        path = _cache_folder() / name
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.write_bytes(_checksum(name, payload) + payload)


def _checksum(name: str, payload: bytes) -> bytes:
    return hashlib.sha256(name.encode() + payload).digest()
