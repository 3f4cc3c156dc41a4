"""Compiles the kernel for a vocabulary."""

from ...device.cuda_source import declare_fields, read_source
from ...device.loader import EncodeKernel, by_warps
from ...device.runtime import Runtime
from ...models.bpe.fields import DeviceTables, Switches
from ...models.bpe.tables import BpeTables
from ...models.tables import Upload
from ...structs import pack

_BLOCK_WARPS = 6  # sweep: 3, 4


def load_encode(runtime: Runtime, tables: BpeTables, upload: Upload, spans: bool) -> EncodeKernel:
    kernel = runtime.compile(source_of(tables.switches(spans)), "encode")
    return by_warps(kernel, pack(tables.on_device(upload)), _block_warps(spans))


def load_padded_rows(runtime: Runtime, tables: BpeTables, upload: Upload) -> None:
    """There is no such kernel for this model."""


def source_of(switches: Switches) -> str:
    return read_source(
        "cupy/bpe/encode.cu",
        TABLE_FIELDS=declare_fields(DeviceTables),
        BLOCK_WARPS=_block_warps(switches.spans),
        **{name.upper(): value for name, value in switches._asdict().items()},
    )


def _block_warps(spans: bool) -> int:
    """Their tiles must fit in 48 KiB."""
    return 4 if spans else _BLOCK_WARPS
