"""How the kernel is built for a vocabulary."""

from ...models.wordpiece.fields import DeviceTables, Switches
from ...models.wordpiece.tables import WordPieceTables
from ..launcher import Kernel, encoding_kernel_of
from ..tuning import PROGRAMS_PER_SM, REGISTERS
from .encode import encode
from .tile import SIZE, SIZE_WITH_SPANS


def kernel_for(tables: WordPieceTables, spans: bool) -> Kernel:
    return encoding_kernel(tables.switches(spans))


def encoding_kernel(switches: Switches) -> Kernel:
    size = SIZE_WITH_SPANS if switches.spans else SIZE
    return encoding_kernel_of(
        encode, DeviceTables, switches, size.value, PROGRAMS_PER_SM, REGISTERS
    )
