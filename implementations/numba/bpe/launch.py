"""How the kernel is built for a vocabulary."""

from typing import NamedTuple

from ...device.loader import WARP
from ...models.bpe.fields import Switches
from ...models.bpe.tables import BpeTables
from ..build import Bounds, Build
from .tables import Variant


class Tuning(NamedTuple):
    """Choices that change the speed and nothing else. `Variant` describes the last two."""

    block_warps: int = 6  # sweep: 4, 5
    """Their tiles must fit in 48 KiB."""
    block_warps_with_spans: int = 4
    resident_blocks: int = 4  # sweep: 3, 5
    """It bounds the registers of a thread."""
    refill_lanes: int = 8  # sweep: 4, 16
    steps_per_check: int = 1  # sweep: 2

    def build(self, switches: Switches) -> Build:
        warps = self.block_warps_with_spans if switches.spans else self.block_warps
        variant = Variant(*switches, warps, self.refill_lanes, self.steps_per_check)
        bounds = Bounds(WARP * warps, self.resident_blocks)
        return Build("bpe", f"{__package__}.encode", (variant,), bounds)


TUNING = Tuning()


def build_for(tables: BpeTables, spans: bool) -> Build:
    return TUNING.build(tables.switches(spans))
