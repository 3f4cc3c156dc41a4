"""The sizes that trade one cost for another. None of them changes an id."""

TILE_BYTES = 1024
"""What a program normalises, and splits, at once: 1,024 or 2,048. Segments suit the first."""
PROGRAMS_PER_SM = 32
"""An H100 holds at most 32 blocks on a multiprocessor, and a program is a block of one warp."""
REGISTERS = 64
"""The cap for a thread, at which that many programs fit."""
REFILL_LANES = 8
"""Starting words holds up the lanes that are splitting, so this many start together."""
STEPS_PER_CHECK = 2
"""The steps of splitting between two counts of the idle lanes."""
