"""CUDA C++, through CuPy."""

from warppiece.implementations.cupy.backend import CupyBackend

from ..language import Language
from .emulator import EmulatedCupyBackend

LANGUAGE = Language(
    label="CUDA C++",
    backend=CupyBackend,
    emulated=EmulatedCupyBackend,
    is_slow_to_emulate=False,
    naive=f"{__name__}.naive:NaiveCupyBackend",
    colour="#0072b2",
)
