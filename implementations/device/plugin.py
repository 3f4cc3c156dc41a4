"""A backend from another package that is one CUDA kernel. `warppiece.cuh` is the kernel's side."""

import operator
from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, final

import numpy as np
from numpy.typing import NDArray

from ..interface import Backend
from ..models.tables import Tables, Upload
from ..ragged import Ragged
from ..structs import pack_fields
from ..text import Text
from .backend import GpuBackend
from .cuda_source import expand_source
from .loader import EncodeKernel, Loader, by_warps
from .probe import why_cupy_cannot_run
from .runtime import Runtime

_MOST_BLOCK_WARPS = 32
_PLANNED_EDGES = ("short segment", "long segment", "chunk")
_FIELD_BYTES = 8

Argument = NDArray[Any] | int


class CudaBackend(Backend):
    """A WordPiece kernel in a `.cu` file. warppiece plans its work, and gathers and pads its ids.

    It holds an engine and is not one, so that no subclass comes to lean on that.
    """

    on_device = True

    source: ClassVar[Path]
    """The file with the kernel `encode` and its `struct Tables`."""
    block_warps: ClassVar[int] = 4

    _runtime: Runtime | None = None

    def __init_subclass__(cls) -> None:
        if cls.encode is not CudaBackend.encode:
            raise TypeError(f"{cls.__name__} cannot have its own `encode`: subclass `Backend`")
        if tuple(cls.models) != ("wordpiece",):
            raise TypeError(f"{cls.__name__} names other `models`, but a CudaBackend is WordPiece")
        if cls.block_warps not in range(1, _MOST_BLOCK_WARPS + 1):
            raise ValueError(f"{cls.__name__}.block_warps must be from 1 to {_MOST_BLOCK_WARPS}")

    @abstractmethod
    def arguments(self) -> Sequence[Argument]:
        """The fields of `struct Tables`: an array becomes a pointer, and an int a `long long`."""

    @classmethod
    def unavailable_reason(cls) -> str | None:
        return why_cupy_cannot_run()

    @final
    def encode(self, text: Text, *, spans: bool = False) -> Ragged:
        return self._engine.encode(text, spans=spans)

    @cached_property
    def _engine(self) -> GpuBackend:
        return _PluginEngine(self)


class _Plugin(NamedTuple):
    source: Path
    block_warps: int
    arguments: list[Argument]


class _PluginEngine(GpuBackend):
    def __init__(self, backend: CudaBackend) -> None:
        owner = type(backend).__name__
        if not Path(backend.source).is_file():
            raise FileNotFoundError(f"{owner}.source is {backend.source}, which is not a file")
        arguments = [_checked(each, owner) for each in backend.arguments()]
        if not arguments:
            raise ValueError(f"{owner}.arguments() must give at least one array or int")
        super().__init__(backend.tables, backend._runtime)
        self._plugin = _Plugin(Path(backend.source).resolve(), backend.block_warps, arguments)
        for name in ("name", "on_device", "has_spans"):
            setattr(self, name, getattr(backend, name))
        self.edges = {**backend.edges, **{name: self.edges[name] for name in _PLANNED_EDGES}}

    def _loader(self) -> Loader:
        return _PluginLoader(self._runtime, self.tables, self._plugin)


class _PluginLoader(Loader):
    stages_narrow_ids = False

    def __init__(self, runtime: Runtime, tables: Tables, plugin: _Plugin) -> None:
        self.runtime, self.tables, self._plugin = runtime, tables, plugin

    def encode(self, upload: Upload, spans: bool) -> EncodeKernel:
        path, block_warps, arguments = self._plugin
        source = expand_source(path, WARPPIECE_BLOCK_WARPS=block_warps, WARPPIECE_SPANS=spans)
        # A GPU would take a struct of the wrong size without a word.
        problem = f"Tables must have a field of 8 bytes for each of {len(arguments)} arguments()"
        source += (
            f'static_assert(sizeof(Tables) == {_FIELD_BYTES * len(arguments)}, "{problem}");\n'
        )
        kernel = self.runtime.compile(source, "encode")
        fields = (each if isinstance(each, int) else upload(each) for each in arguments)
        return by_warps(kernel, pack_fields(*fields), block_warps)


def _checked(argument: Any, owner: str) -> Argument:
    if isinstance(argument, np.ndarray) and not argument.dtype.hasobject:
        return np.ascontiguousarray(argument)
    if not isinstance(argument, int | np.integer):
        kind = type(argument).__name__
        raise TypeError(f"{owner}.arguments() must give ints and NumPy arrays of numbers: {kind}")
    if not -(2**63) <= argument < 2**63:
        raise ValueError(f"{owner}.arguments() gives {argument}, which does not fit a long long")
    return int(operator.index(argument))
