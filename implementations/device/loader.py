"""What each GPU language supplies: a model's encoding kernel, ready to launch."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from importlib import import_module
from typing import Any

from ..models.tables import Tables, Upload
from .runtime import Kernel, Runtime

WARP = 32
_MOST_BLOCKS = 2048  # more than any GPU runs at once; warps take segments until none is left

EncodeKernel = Callable[[bytes, int], None]
"""Launches a backend's kernel, given a `Chunk` and how many segments it must report."""
PaddedRowsKernel = Callable[[bytes, int], None]
"""Launches a kernel that encodes and packs at once, given a `ShortBatch` and its rows."""


class Loader(ABC):
    """Compiles kernels for one vocabulary, and loads them on the current GPU."""

    stages_narrow_ids = True
    """Whether its kernel can stage ids in 16 bits."""

    def __init__(self, runtime: Runtime, tables: Tables, package: str | None) -> None:
        """The language's `package` has a folder for each model, with a module `launch`."""
        self.runtime, self.tables = runtime, tables
        self.model: Any = import_module(f".{tables.vocabulary.model}.launch", package)

    @abstractmethod
    def encode(self, upload: Upload, spans: bool) -> EncodeKernel: ...

    def padded_rows(self, upload: Upload) -> PaddedRowsKernel | None:
        """There may be one, to save a short batch three launches."""
        return None


def by_warps(
    kernel: Kernel, tables: bytes, block_warps: int, most_blocks: int = _MOST_BLOCKS
) -> Callable[[bytes, int], None]:
    """A function of the kernel's first argument, and of how many warps it could use."""

    def launch(work: bytes, warps: int) -> None:
        kernel(min(-(-warps // block_warps), most_blocks), WARP * block_warps, work, tables)

    return launch
