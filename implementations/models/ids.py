"""The ids that mean something else to a kernel."""

# Kernels keep an id in 21 bits, with the two highest values reserved.
MAX_ID = 1_999_999
RARE_ID = 0x1FFFFE
"""Emitted in a row that a slower backend must encode instead."""
NO_ID = 0x1FFFFF
