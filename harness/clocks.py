"""The GPU's clocks, and whether it is holding them down. They are only ever read."""

from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

# NVML's reasons for a low clock, but for idleness and the owner's own settings.
_THROTTLES = {
    0x04: "the power cap",
    0x08: "a hardware slowdown",
    0x20: "heat",
    0x40: "a hardware slowdown for heat",
    0x80: "the power brake",
}


class Clocks(NamedTuple):
    sm_mhz: int
    most_sm_mhz: int
    memory_mhz: int
    throttled: int
    """NVML's bits for the reasons, or 0."""


def read_clocks() -> Clocks | None:
    """Of CuPy's current GPU, or None where NVML does not tell."""
    if not (card := _card()):
        return None
    import pynvml as nvml

    try:
        return Clocks(
            nvml.nvmlDeviceGetClockInfo(card, nvml.NVML_CLOCK_SM),
            nvml.nvmlDeviceGetMaxClockInfo(card, nvml.NVML_CLOCK_SM),
            nvml.nvmlDeviceGetClockInfo(card, nvml.NVML_CLOCK_MEM),
            nvml.nvmlDeviceGetCurrentClocksThrottleReasons(card) & sum(_THROTTLES),
        )
    except nvml.NVMLError:
        return None


def worst_of(readings: Iterable[Clocks | None]) -> dict[str, int]:
    """The lowest clocks, and every reason for throttling, as a record keeps them."""
    if not (known := [each for each in readings if each]):
        return {}
    throttled = sum(bit for bit in _THROTTLES if any(each.throttled & bit for each in known))
    lowest = Clocks._make(map(min, zip(*known, strict=True)))
    return lowest._replace(throttled=throttled)._asdict()


def throttled_by(bits: int) -> str:
    return " and ".join(reason for bit, reason in _THROTTLES.items() if bits & bit)


@cache
def _card() -> Any:
    try:
        import cupy
        import pynvml as nvml
    except ImportError:
        return None
    try:
        nvml.nvmlInit()
        # NVML numbers the cards without regard to CUDA_VISIBLE_DEVICES.
        return nvml.nvmlDeviceGetHandleByPciBusId(cupy.cuda.Device().pci_bus_id)
    except nvml.NVMLError:
        return None
