"""Compiles the kernels for a vocabulary."""

from ...device.cuda_source import declare_fields, read_source
from ...device.loader import EncodeKernel, PaddedRowsKernel, by_warps
from ...device.runtime import Runtime
from ...device.short_batch import MOST_ROWS
from ...models.tables import Upload
from ...models.wordpiece.fields import DeviceTables, Switches
from ...models.wordpiece.tables import WordPieceTables
from ...structs import pack

_BLOCK_WARPS = 8  # sweep: 4, 10


def load_encode(
    runtime: Runtime, tables: WordPieceTables, upload: Upload, spans: bool
) -> EncodeKernel:
    kernel = runtime.compile(source_of("encode", tables.switches(spans)), "encode")
    return by_warps(kernel, pack(tables.on_device(upload)), _block_warps(spans))


def load_padded_rows(
    runtime: Runtime, tables: WordPieceTables, upload: Upload
) -> PaddedRowsKernel | None:
    if tables.hashed is not None:
        return None  # its lookups are too slow for one warp to take a whole row
    kernel = runtime.compile(source_of("padded_rows", tables.switches(False)), "padded_rows")
    return by_warps(kernel, pack(tables.on_device(upload)), _block_warps(False), MOST_ROWS)


def source_of(kernel: str, switches: Switches) -> str:
    return read_source(
        f"cupy/wordpiece/{kernel}.cu",
        TABLE_FIELDS=declare_fields(DeviceTables),
        BLOCK_WARPS=_block_warps(switches.spans),
        **{name.upper(): value for name, value in switches._asdict().items()},
    )


def _block_warps(spans: bool) -> int:
    """Their tiles must fit in 48 KiB."""
    return 4 if spans else _BLOCK_WARPS
