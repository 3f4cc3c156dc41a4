"""Profiles as text for a terminal."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from ..clocks import throttled_by
from ..timing.record import OK
from .counters import COUNTERS, STALLS
from .record import KernelProfile, Profile, ProfileRecord

_FACTS: dict[str, Callable[[KernelProfile], object]] = {
    "time, µs": lambda kernel: kernel.seconds and f"{kernel.seconds * 1e6:,.1f}",
    "launches": lambda kernel: kernel.launches > 1 and kernel.launches,
    "blocks × threads": lambda kernel: kernel.blocks and f"{kernel.blocks:,} × {kernel.threads}",
    "registers a thread": lambda kernel: kernel.registers,
    "stack and spills, bytes": lambda kernel: str(kernel.local_bytes),
    "shared memory, bytes": lambda kernel: f"{kernel.shared_bytes:,}",
    "occupancy possible, %": lambda kernel: kernel.occupancy and f"{100 * kernel.occupancy:.1f}",
}


def describe(record: ProfileRecord) -> str:
    card = record.machine["gpu"] and record.machine["gpu"]["card"]
    parts = ["\n".join(_lines(profile, card)) for profile in record.profiles]
    return "\n\n".join([*parts, *["\n".join(record.notes)] * bool(record.notes)])


def _lines(profile: Profile, card: str | None) -> Iterator[str]:
    text = f", on {profile.bytes:,} bytes of {profile.text}" * bool(profile.bytes)
    yield f"{profile.backend}: {profile.model} with {profile.vocabulary}{text}"
    if profile.status != OK:
        yield f"  {profile.status}, so it was not timed: {profile.reason}"
    elif profile.call_seconds:
        yield from _times(profile, card)
    if profile.kernels:
        yield from _kernels(profile.kernels)
        slowest = profile.slowest
        stalls = {STALLS[name]: share for name, share in slowest.stalls.items()}
        yield from _shares(f"the warps of {slowest.name} are", stalls)
        calls = ", or in what they call" * slowest.files_hold_calls
        yield from _shares(f"in these files{calls}", slowest.files)
        yield from _shares("most often at these lines", slowest.lines)
    if profile.sweep:
        yield from _sweep(profile)


def _times(profile: Profile, card: str | None) -> Iterator[str]:
    def speed(seconds: float) -> str:
        return f"{seconds * 1e6:,.0f} µs ({profile.bytes / seconds / 1e9:.3g} GB/s)"

    kernels = f", its kernels {speed(profile.kernel_seconds)}" if profile.kernel_seconds else ""
    yield f"  the ids are right; a call takes {speed(profile.call_seconds)}{kernels}"
    if profile.slow_rows:
        yield f"  {profile.slow_rows:,} rows were left to the cpu backend"
    if clocks := profile.clocks:
        yield (
            f"  {card} at {clocks['sm_mhz']:,} of {clocks['most_sm_mhz']:,} MHz, memory at "
            f"{clocks['memory_mhz']:,} MHz{_throttling(clocks['throttled'])}"
        )


def _kernels(kernels: Sequence[KernelProfile]) -> Iterator[str]:
    rows = [[title, *(str(show(each) or "") for each in kernels)] for title, show in _FACTS.items()]
    for name, counter in COUNTERS.items():
        values = (each.counters.get(name) for each in kernels)
        rows.append([counter.title, *("" if x is None else f"{x:.3g}" for x in values)])
    return _table(["", *(each.name for each in kernels)], [row for row in rows if any(row[1:])])


def _shares(title: str, shares: Mapping[str, float]) -> Iterator[str]:
    if shares:
        yield f"\n  {title}"
        yield from (f"  {share:6.1%}  {name}" for name, share in shares.items())


def _sweep(profile: Profile) -> Iterator[str]:
    rows, remarks = [], []
    for each in profile.sweep:
        rows.append([f"{each.constant} = {each.value}, not {each.usual}", each.file])
        rows[-1].append("right" if each.status == OK else each.status)
        if each.seconds and profile.kernel_seconds:
            change = f"{each.seconds / profile.kernel_seconds - 1:+.1%}"
            rows[-1] += [f"{each.seconds * 1e6:,.1f}", change, str(each.registers)]
        if remark := each.reason or _throttling(each.throttled).removeprefix("; "):
            remarks.append(f"  {each.constant} = {each.value}: {remark}")
    header = ["setting", "file", "ids", "kernels, µs", "time", "registers"]
    yield from _table(header[: max(map(len, rows))], rows)
    yield from remarks


def _throttling(bits: int) -> str:
    return f"; THROTTLED by {throttled_by(bits)}" if bits else ""


def _table(header: list[str], body: list[list[str]]) -> Iterator[str]:
    rows = [header, *(row + [""] * (len(header) - len(row)) for row in body)]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    yield ""
    for title, *cells in rows:
        yield f"  {title:{first}}   {'   '.join(map(str.rjust, cells, widths))}".rstrip()
