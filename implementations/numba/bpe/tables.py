"""What the kernel is built for. models/bpe/fields.py has the tables that it takes."""

from typing import NamedTuple

from ...structs import I32, record


@record
class Variant(NamedTuple):
    """What is constant in one build of the kernel."""

    spans: bool
    nfc: bool
    prefix_space: bool
    ranks_are_ids: bool
    unreachable_tokens: bool
    block_warps: I32
    refill_lanes: I32
    """Starting words holds up the other lanes, so this many start at once."""
    steps_per_check: I32
    """How many joins pass between two counts of the idle lanes."""
