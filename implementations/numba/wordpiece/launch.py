"""How the kernel is built for a vocabulary."""

from typing import NamedTuple

from ...device.loader import WARP
from ...models.wordpiece.fields import Switches
from ...models.wordpiece.tables import WordPieceTables
from ..build import Bounds, Build
from .tables import Variant


class Tuning(NamedTuple):
    """Choices that change the speed and nothing else. `Variant` describes the last two."""

    block_warps: int = 4
    resident_blocks: int = 9  # sweep: 8, 10
    """On an H100 they leave 60 KiB to the L1 cache. It bounds the registers of a thread."""
    resident_blocks_with_spans: int = 7
    refill_lanes: int = 8  # sweep: 4, 16
    steps_per_check: int = 2  # sweep: 1, 3

    def build(self, switches: Switches) -> Build:
        variant = Variant(*switches, self.block_warps, self.refill_lanes, self.steps_per_check)
        blocks = self.resident_blocks_with_spans if switches.spans else self.resident_blocks
        bounds = Bounds(WARP * self.block_warps, blocks)
        return Build("wordpiece", f"{__package__}.encode", (variant,), bounds)


TUNING = Tuning()


def build_for(tables: WordPieceTables, spans: bool) -> Build:
    return TUNING.build(tables.switches(spans))
