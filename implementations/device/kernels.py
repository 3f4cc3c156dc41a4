"""One backend's tables and kernels on one GPU, and the shapes in which they are launched."""

from functools import cached_property

from ..structs import pack_fields
from .chunk import fits_narrow
from .constants import Constants
from .cuda_source import read_source
from .loader import EncodeKernel, Loader, PaddedRowsKernel
from .packer import DevicePacker
from .splicer import DeviceSplicer

_THREADS = 256
_WARPS = _THREADS // 32
_ROWS_PER_CHECKING_THREAD = 16


class Kernels:
    """Those that a call may not need are loaded when one does."""

    def __init__(self, loader: Loader) -> None:
        runtime, tables = loader.runtime, loader.tables
        self.runtime, self.constants = runtime, Constants(runtime)
        self.packer = DevicePacker(runtime)
        self.narrow = loader.stages_narrow_ids and fits_narrow(tables.highest_id)
        self._loader = loader
        self._cuts = pack_fields(self.constants.upload(tables.cuts), int(tables.has_filler))
        self._plan = runtime.compile(read_source("device/plan.cu"), "plan")
        self._gather = runtime.compile(read_source("device/gather.cu"), "gather")

    @cached_property
    def padded_rows(self) -> PaddedRowsKernel | None:
        return self._loader.padded_rows(self.constants.upload)

    @cached_property
    def splicer(self) -> DeviceSplicer:
        return DeviceSplicer(self.runtime)

    def plan_and_encode(
        self, chunk: bytes, segments: int, unchecked_rows: int, spans: bool
    ) -> None:
        encode = self._encode_with_spans if spans else self._encode
        threads = max(segments + 1, unchecked_rows // _ROWS_PER_CHECKING_THREAD)
        self._plan(-(-threads // _THREADS), _THREADS, chunk, self._cuts)
        encode(chunk, segments + 1)

    def gather_into(self, result: bytes, chunk: bytes, segments: int) -> None:
        self._gather(-(-segments // _WARPS), _THREADS, chunk, result)

    @cached_property
    def _encode(self) -> EncodeKernel:
        return self._loader.encode(self.constants.upload, False)

    @cached_property
    def _encode_with_spans(self) -> EncodeKernel:
        return self._loader.encode(self.constants.upload, True)
