"""How the kernel is built for a vocabulary."""

from ...device.chunk import Chunk
from ...models.wordpiece.fields import DeviceTables, Switches
from ...models.wordpiece.tables import WordPieceTables
from .. import tuning
from ..launcher import Kernel, triton_types
from .encode import encode
from .tile import SCRATCH_BYTES

PROGRAM_BYTES: int = SCRATCH_BYTES.value


def kernel_for(tables: WordPieceTables, spans: bool) -> Kernel:
    return encoding_kernel(tables.switches(spans))


def encoding_kernel(switches: Switches) -> Kernel:
    signature = {
        "chunk": triton_types(Chunk),
        "scratch": "*u8",
        "tables": triton_types(DeviceTables),
        "switches": switches,
    }
    return Kernel(encode, signature, aligned=("scratch", "tables"), registers=tuning.REGISTERS)
