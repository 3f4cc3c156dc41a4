"""How the kernel is built for a vocabulary."""

from ...models.bpe.fields import DeviceTables, Switches
from ...models.bpe.tables import BpeTables
from ..launcher import Kernel, encoding_kernel_of
from .encode import encode
from .tile import SIZE, SIZE_WITH_SPANS

PROGRAMS_PER_SM = 24  # sweep: 16, 20
"""So many tiles leave 60 KiB of an H100's shared memory to the L1 cache."""
REGISTERS = 80  # sweep: 64, 72
"""The cap for a thread, at which that many programs fit."""


def kernel_for(tables: BpeTables, spans: bool) -> Kernel:
    return encoding_kernel(tables.switches(spans))


def encoding_kernel(switches: Switches) -> Kernel:
    size = SIZE_WITH_SPANS.value if switches.spans else SIZE.value
    return encoding_kernel_of(encode, DeviceTables, switches, size, PROGRAMS_PER_SM, REGISTERS)
