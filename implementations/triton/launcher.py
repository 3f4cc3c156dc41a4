"""Compiles a Triton kernel ahead of time, and launches it through CuPy.

Triton's own launcher needs PyTorch and a C compiler, uses PyTorch's stream, and compiles again
when an integer's divisibility changes. This way there is one binary, in our cache on disk.
"""

import pickle
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, Protocol

import numpy as np

from ..device.chunk import Chunk
from ..device.cupy_runtime import capability, load_function
from ..host import disk_cache
from ..structs import Integer, Pointer, declared_types
from . import tuning

THREADS = 32

_SCALARS = {"i32": np.int32, "u32": np.uint32, "i64": np.int64, "u64": np.uint64}
_UNUSED_SCRATCH = (0, 0)  # Triton adds two pointers to every kernel, for its own scratch memory
_CACHE_SWITCH = threading.Lock()  # Triton's cache folder is one setting for the whole process

Launch = Callable[[int, Sequence[int]], None]
"""Runs that many programs on the current stream, given the leading 64-bit arguments."""


class Binary(NamedTuple):
    name: str
    shared_bytes: int
    cubin: bytes


@dataclass(frozen=True)
class Kernel:
    """A `triton.jit` function whose programs are one warp each."""

    function: Any
    signature: Mapping[str, Any]
    """For each parameter a Triton type, a `bool` to compile in, or a named tuple of those."""
    aligned: Sequence[str] = ()
    """The parameters whose pointers are all multiples of 16."""
    registers: int | None = None
    programs_per_sm: int = 1
    scratch_bytes: int = 0
    """The global memory that each program needs to itself."""

    def leaves(self) -> Iterator[tuple[tuple[int, ...], Any]]:
        """The parameters with their tuples spread out, each with its path in the signature."""
        for index, kind in enumerate(self.signature.values()):
            if isinstance(kind, tuple):
                yield from (((index, field), leaf) for field, leaf in enumerate(kind))
            else:
                yield (index,), kind

    def argument_types(self) -> list[str]:
        return [kind for _, kind in self.leaves() if isinstance(kind, str)]

    def binary(self, capability: int) -> Binary:
        import triton

        facts = self._source().hash(), self.registers, capability, triton.__version__
        name = disk_cache.file_name("triton", facts, [Path(__file__)])
        binary: Binary = disk_cache.load_or_compile(
            name, "a triton kernel", lambda: self._build(capability), pickle.dumps, pickle.loads
        )
        return binary

    def _build(self, capability: int) -> Binary:
        import triton

        # Triton's cache returns damaged code, and raises if it cannot write.
        with _CACHE_SWITCH, TemporaryDirectory() as folder, triton.knobs.cache.scope():
            triton.knobs.cache.dir = folder
            compiled = self.compile(capability)
        metadata = compiled.metadata
        if metadata.global_scratch_size or metadata.profile_scratch_size:
            raise RuntimeError("the `triton` backend cannot run under Triton's instrumentation")
        return Binary(metadata.name, metadata.shared, compiled.kernel)

    def compile(self, capability: int) -> Any:
        """Triton's `CompiledKernel`. It needs no GPU."""
        import triton
        from triton.backends.compiler import GPUTarget

        # The last is the default, which Triton 3.9 warns of unless it is stated.
        options = {"num_warps": 1, "maxnreg": self.registers, "enable_fp_fusion": True}
        return triton.compile(self._source(), GPUTarget("cuda", capability, THREADS), options)

    def _source(self) -> Any:
        import triton

        names = list(self.signature)
        return triton.compiler.ASTSource(
            self.function,
            {name: _declared(kind) for name, kind in self.signature.items()},
            constexprs={path: kind for path, kind in self.leaves() if isinstance(kind, bool)},
            attrs={
                path: [["tt.divisibility", 16]]
                for path, kind in self.leaves()
                if names[path[0]] in self.aligned and kind.startswith("*")
            },
        )


class Launcher(Protocol):
    """What a backend asks of a device, so that Triton's interpreter can stand in for one."""

    def multiprocessors(self) -> int: ...

    def load(self, kernel: Kernel, fixed: Sequence[Any]) -> Launch:
        """`fixed` holds the last arguments, which are the same in every launch."""


class CupyLauncher:
    """For CuPy's current device."""

    def multiprocessors(self) -> int:
        import cupy

        return int(cupy.cuda.Device().attributes["MultiProcessorCount"])

    def load(self, kernel: Kernel, fixed: Sequence[Any]) -> Launch:
        name, shared_bytes, cubin = kernel.binary(int(capability()))
        function = load_function(cubin, name)
        types = kernel.argument_types()
        pairs = zip(types[len(types) - len(fixed) :], fixed, strict=True)
        last = (*(_SCALARS.get(kind, np.uint64)(value) for kind, value in pairs), *_UNUSED_SCRATCH)

        def launch(programs: int, leading: Sequence[int]) -> None:
            # CuPy passes a Python integer in 64 bits.
            function((programs,), (THREADS,), (*leading, *last), shared_mem=shared_bytes)

        return launch


def encoding_kernel_of(
    function: Any, tables: Any, switches: Any, tile_bytes: int, programs_per_sm: int, registers: int
) -> Kernel:
    """For any model's `encode(chunk, scratch, tables, switches)`, given its tables' record."""
    signature = {
        "chunk": triton_types(Chunk),
        "scratch": "*u8",
        "tables": triton_types(tables),
        "switches": switches,
    }
    scratch_bytes = 0 if tuning.INLINE_PTX else tile_bytes
    aligned = ("scratch", "tables")
    return Kernel(function, signature, aligned, registers, programs_per_sm, scratch_bytes)


def triton_types(record: Any) -> Any:
    """`record` with Triton's type in each field. A table of structs is one of their fields."""

    def name(kind: Any) -> str:
        if isinstance(kind, Pointer):
            return f"*{name(kind.cell)}"
        if isinstance(kind, Integer):
            return repr(kind).lower()
        return name(next(iter(declared_types(kind).values())))

    return record._make(map(name, declared_types(record).values()))


def _declared(kind: Any) -> Any:
    if isinstance(kind, tuple):
        return type(kind)(*map(_declared, kind))
    return kind if isinstance(kind, str) else "constexpr"
