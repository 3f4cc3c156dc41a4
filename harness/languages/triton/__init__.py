"""Triton."""

from warppiece.implementations.triton.backend import TritonBackend

from ..language import Language
from .emulator import EmulatedTritonBackend

LANGUAGE = Language(
    label="Triton",
    backend=TritonBackend,
    emulated=EmulatedTritonBackend,
    is_slow_to_emulate=True,
    naive=f"{__name__}.naive:NaiveTritonBackend",
    colour="#d55e00",
)
