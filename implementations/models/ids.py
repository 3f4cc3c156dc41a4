"""The ids that mean something else to a kernel."""

from collections.abc import Collection

# Kernels keep an id in 21 bits, with the two highest values reserved.
MAX_ID = 1_999_999
RARE_ID = 0x1FFFFE
"""Emitted in a row that the `cpu` backend must encode instead."""
NO_ID = 0x1FFFFF


def check_ids(ids: Collection[int]) -> None:
    if ids and (min(ids) < 0 or max(ids) > MAX_ID):
        raise ValueError(f"token ids must lie between 0 and {MAX_ID:,}")
