"""Figures as text, to three significant digits."""

import math
from collections.abc import Callable, Iterable, Sequence

Show = Callable[[float], str]

_SPACE = "\N{NO-BREAK SPACE}"


def number(value: float) -> str:
    if value <= 0:
        return "0"
    value = float(f"{value:.3g}")
    return f"{value:,.{max(2 - math.floor(math.log10(value)), 0)}f}"


def times(ratio: float) -> str:
    return f"{number(ratio)}×"


def percent(share: float) -> str:
    """A small share keeps a digit, so that it is not taken for nothing."""
    return f"{share:.0%}" if share >= 0.0095 else f"{float(f'{100 * share:.1g}'):g}%"


def speed(bytes_per_second: float) -> str:
    return _scaled(bytes_per_second, {"GB/s": 1e9, "MB/s": 1e6})


def duration(seconds: float) -> str:
    return _scaled(seconds, {"s": 1, "ms": 1e-3, "µs": 1e-6})


def size(count: float) -> str:
    for unit, factor in (("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10), ("B", 1)):
        if count >= factor * 0.995:
            return f"{float(f'{count / factor:.3g}'):g}{_SPACE}{unit}"
    return f"0{_SPACE}B"


def span(values: Iterable[float], show: Show) -> str:
    """From the least to the greatest, unless they look the same."""
    ordered = sorted(values)
    return " to ".join(dict.fromkeys(map(show, (ordered[0], ordered[-1]))))


def listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))


def _scaled(value: float, units: dict[str, float]) -> str:
    unit = next((unit for unit, factor in units.items() if value >= factor), list(units)[-1])
    return f"{number(value / units[unit])}{_SPACE}{unit}"
