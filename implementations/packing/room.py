"""Refusing what cannot fit in memory, before it is allocated.

Linux grants almost any allocation, and kills the process when the pages are written.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

ALWAYS_FITS = 64 << 20  # and asking would take longer than packing a small batch
_ADDRESS_SPACE = 1 << 47
_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def require_room(size: int, what: str, *, on_device: bool = False) -> None:
    """Raise a MemoryError if `size` bytes for `what` are more than the host or the GPU has."""
    if size <= ALWAYS_FITS:
        return
    room = _device_bytes() if on_device else _host_bytes()
    if size > room:
        raise MemoryError(
            f"{what} would take {size / 2**30:,.1f} GiB, but the {'GPU' if on_device else 'host'} "
            f"has room for {room / 2**30:,.1f}: encode fewer rows at a time, or truncate them"
        )


def _device_bytes() -> int:
    """All of it, since pools hold memory that is not in use. The allocator refuses the rest."""
    import cupy

    return int(cupy.cuda.runtime.memGetInfo()[1])


def _host_bytes() -> int:
    limits = [_ADDRESS_SPACE]
    with suppress(AttributeError, OSError, ValueError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with suppress(OSError):
        found = re.findall(r"(?:MemAvailable|SwapFree): *(\d+)", Path("/proc/meminfo").read_text())
        limits.append(1024 * sum(map(int, found)))
    for file in _CGROUP_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(file).read_text()))
    return min(limit for limit in limits if limit > 0)
