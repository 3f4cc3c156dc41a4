"""Where the kernels' time goes, from the records of `warppiece profile`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from ..clocks import throttled_by
from ..machine import source_key
from ..profile.counters import COUNTERS, STALLS
from ..profile.record import KernelProfile, Profile, ProfileRecord
from ..timing.record import OK
from . import units
from .document import Block, Bullets, Cell, Fold, Look, Paragraph, Table, section
from .languages import MODEL_TITLES, label
from .results import NO_FIGURE

_LEAST_FILE_SHARE = 0.05
_ENTRY_FILE = "encode"


class Profiles:
    """One record's. `sources` holds the hash that each backend's source has now."""

    def __init__(self, record: ProfileRecord, sources: Mapping[str, str]) -> None:
        self.record, self._sources = record, sources
        self.timed = [x for x in record.profiles if x.status == OK and x.kernel_seconds and x.bytes]

    def is_stale(self, profile: Profile) -> bool:
        now = self._sources.get(source_key(profile.backend, profile.model), profile.source)
        return now != profile.source

    def mark(self, profile: Profile) -> str:
        is_throttled = bool(profile.clocks.get("throttled"))
        return " (stale)" * self.is_stale(profile) + " (throttled)" * is_throttled

    @property
    def occasion(self) -> str:
        machine = self.record.machine
        card = machine["gpu"]["card"] if machine["gpu"] else "no GPU"
        return f"{card}, {machine['date'][:10]}"


def profiles(found: Sequence[Profiles]) -> list[Block]:
    """The most telling record first."""
    if not found:
        return []
    first, *others = found
    return section(
        "Where the time goes",
        _record(first),
        [Fold(f"Another profile: {each.occasion}", _record(each)) for each in others],
        intro="A call launches three kernels: plan divides the text, encode is the one that each "
        "language writes, and gather moves the ids into place. Their times are by CUDA events. The "
        "other rows are of encode, and the counters are Nsight Compute's. Triton masks a lane "
        "where the others branch, so its lanes count as active even when they do no work.",
    )


def _record(found: Profiles) -> list[Block]:
    blocks: list[Block] = []
    for text in dict.fromkeys(each.text for each in found.timed):
        groups = _groups(found, text)
        tables = [_counters(found, same) for same in groups]
        tables += [table for same in groups for table in _details(found, same)]
        blocks.append(Fold(f"Times, counters and waits on {text}", tables))
    if sweeps := [_sweep(found, each) for each in found.timed if each.sweep]:
        blocks.append(Fold("Other values of the tuning constants", sweeps))
    if remarks := [*_failures(found), *_throttling(found), *found.record.notes]:
        blocks.append(Bullets(remarks))
    return [*blocks, Paragraph(f"Profiled on {found.occasion}{_clocks(found)}.", Look.QUIET)]


def _failures(found: Profiles) -> list[str]:
    """One for all the texts that failed alike."""
    texts: dict[tuple[str, str], list[str]] = {}
    for each in found.record.profiles:
        if each.status != OK:
            source = ", with source that has changed since" * found.is_stale(each)
            who = f"{label(each.backend)} with {each.vocabulary}"
            texts.setdefault((who, f"{source}: {each.reason}"), []).append(each.text)
    return [
        f"The profile of {who} failed on {units.listed(names)}{why}"
        for (who, why), names in texts.items()
    ]


def _groups(found: Profiles, text: str) -> list[list[Profile]]:
    """Those of each vocabulary, with the models in one order for every text."""
    groups: dict[tuple[str, str], list[Profile]] = {}
    models = list(dict.fromkeys(each.model for each in found.timed))
    for each in sorted(found.timed, key=lambda each: models.index(each.model)):
        if each.text == text:
            groups.setdefault((each.model, each.vocabulary), []).append(each)
    return list(groups.values())


def encoding_kernel(profile: Profile) -> KernelProfile:
    return _named(profile, "encode") or profile.slowest


def _named(profile: Profile, name: str) -> KernelProfile | None:
    return next((kernel for kernel in profile.kernels if kernel.name == name), None)


def _table(
    found: Profiles, same: list[Profile], title: str, rows: Mapping[str, Callable[[Profile], str]]
) -> Table:
    model = MODEL_TITLES.get(same[0].model, same[0].model)
    header = (f"{model}, {title}", *(label(each.backend) + found.mark(each) for each in same))
    cells = {
        name: [Cell(x) if (x := rows[name](each)) else NO_FIGURE for each in same] for name in rows
    }
    return Table(
        header, [[Cell(name), *row] for name, row in cells.items() if set(row) != {NO_FIGURE}]
    )


def _counters(found: Profiles, same: list[Profile]) -> Table:
    def time(name: str, profile: Profile) -> str:
        return units.duration(kernel.seconds) if (kernel := _named(profile, name)) else ""

    def counter(name: str, kernel: KernelProfile | None) -> str:
        return units.number(kernel.counters[name]) if kernel and name in kernel.counters else ""

    names = dict.fromkeys(kernel.name for each in same for kernel in each.kernels)
    rows: dict[str, Callable[[Profile], str]] = {name: partial(time, name) for name in names}
    rows |= {
        "registers a thread": lambda x: f"{encoding_kernel(x).registers}",
        "shared memory a block, bytes": lambda x: f"{encoding_kernel(x).shared_bytes:,}",
        "occupancy possible, %": lambda x: units.number(100 * encoding_kernel(x).occupancy),
    }
    for name, each in COUNTERS.items():
        rows[each.title] = partial(lambda name, x: counter(name, encoding_kernel(x)), name)
    rows["gather: memory busy, %"] = lambda x: counter("memory", _named(x, "gather"))
    return _table(found, same, f"{same[0].vocabulary}, {same[0].text}", rows)


def _details(found: Profiles, same: list[Profile]) -> list[Table]:
    def stalls(profile: Profile) -> dict[str, float]:
        return {STALLS.get(x, x): share for x, share in encoding_kernel(profile).stalls.items()}

    def shares(of: Callable[[Profile], dict[str, float]]) -> dict[str, Callable[[Profile], str]]:
        def share(name: str, profile: Profile) -> str:
            return f"{of(profile)[name]:.0%}" if name in of(profile) else ""

        names = _by_size(map(of, same))
        return {name: partial(share, name) for name in names}

    tables = [_table(found, same, "a warp's time", shares(stalls))]
    # Triton's shares are of a file's own lines alone, and so cannot stand beside these.
    if with_calls := [each for each in same if encoding_kernel(each).files_hold_calls]:
        tables.append(_table(found, with_calls, "by file, with what it calls", shares(_steps)))
    return [table for table in tables if table.rows]


def _steps(profile: Profile) -> dict[str, float]:
    """The shares of the model's own files, by the names that they have in every language."""
    kernel = encoding_kernel(profile)
    files = {name.rpartition(".")[0]: share for name, share in kernel.files.items()}
    own = {x.partition("/")[2]: files[x] for x in files if x.startswith(f"{profile.model}/")}
    return {x: share for x, share in own.items() if x != _ENTRY_FILE and share >= _LEAST_FILE_SHARE}


def _by_size(shares: Iterable[dict[str, float]]) -> list[str]:
    pairs = sorted((pair for each in shares for pair in each.items()), key=lambda x: -x[1])
    return list(dict.fromkeys(name for name, _ in pairs))


def _sweep(found: Profiles, profile: Profile) -> Table:
    body = []
    for each in profile.sweep:
        name = Cell(f"{each.constant} = {each.value}", f"for {each.usual}")
        if each.status == OK and each.seconds:
            speed = f"{profile.kernel_seconds / each.seconds:.0%}"
            body.append([name, Cell(speed, "throttled" * bool(each.throttled))])
        else:
            body.append([name, Cell(each.status, look=Look.BAD)])
    title = f"{profile.backend}, {profile.vocabulary}, {profile.text}{found.mark(profile)}"
    return Table((title, "speed"), body)


def _throttling(found: Profiles) -> list[str]:
    return [
        f"The GPU was throttled by {reasons} for {each.backend}, {each.vocabulary}, {each.text}."
        for each in found.timed
        if (reasons := throttled_by(each.clocks.get("throttled", 0)))
    ]


def _clocks(found: Profiles) -> str:
    known = [each.clocks["sm_mhz"] for each in found.timed if each.clocks]
    return f", at {units.span(known, '{:,}'.format)} MHz" if known else ""
