"""What the harness knows of a kernel language."""

from dataclasses import dataclass

from warppiece.implementations.device.backend import GpuBackend


@dataclass(frozen=True)
class Language:
    label: str
    backend: type[GpuBackend]
    emulated: type[GpuBackend]
    """The same kernels and host code, run on the CPU."""
    is_slow_to_emulate: bool
    naive: str
    """Its naive kernel, as `module:Class`, which shows what the tuning bought."""
    colour: str
    """In plots. Okabe and Ito's can be told apart by colour-blind readers."""
    other_naive: tuple[tuple[str, str], ...] = ()
    """Other ways to write the naive kernel: a word for each, and its `module:Class`."""
