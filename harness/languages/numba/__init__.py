"""Numba CUDA, and two ways to run it with no GPU.

simulator.py interprets its Python source, and checks every access and shift. compiled.py runs the
LLVM code that Numba makes of it, which tests the types too and is hundreds of times as fast.
"""

from warppiece.implementations.numba.backend import NumbaBackend

from ..language import Language
from .emulator import EmulatedNumbaBackend

LANGUAGE = Language(
    label="Numba CUDA",
    backend=NumbaBackend,
    emulated=EmulatedNumbaBackend,
    is_slow_to_emulate=True,
    naive=f"{__name__}.naive:NaiveNumbaBackend",
    colour="#009e73",
    other_naive=(("dialect", f"{__name__}.naive:NaiveDialectBackend"),),
)
