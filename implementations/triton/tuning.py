"""The choices that trade one cost for another. None of them changes an id."""

INLINE_PTX = True  # sweep: False
"""Whether a tile is in shared memory and lanes vote and shuffle, all through common/ptx.py.

Without it the kernels are plain Triton: a tile is in global memory, and votes are reductions.
"""
PROGRAMS_PER_SM = 32  # sweep (wordpiece): 24, 28
"""An H100 holds at most 32 blocks on a multiprocessor, and a program is a block of one warp.

This and the next are for WordPiece. Those for BPE are in bpe/launch.py.
"""
REGISTERS = 64
"""The cap for a thread, at which that many programs fit."""
REFILL_LANES = 8  # sweep: 4, 16
"""Starting words holds up the lanes that are splitting, so this many start together."""
STEPS_PER_CHECK = 1  # sweep: 2, 3
"""The steps of splitting between two counts of the idle lanes."""
