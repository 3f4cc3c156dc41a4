"""What a profile holds. `--json` prints the same as `--record` keeps."""

import json
from dataclasses import asdict, dataclass, field, is_dataclass
from pathlib import Path
from typing import Any, Self, get_args, get_origin, get_type_hints

from ..clocks import Clocks
from ..timing.record import OK, check_machine, damaged, fits, read_json, write_json

FORMAT = "warppiece-profiles"
VERSION = 1


@dataclass
class KernelProfile:
    """A figure that could not be had here is 0, or missing from its mapping."""

    name: str
    registers: int = 0
    shared_bytes: int = 0
    """For a block."""
    local_bytes: int = 0
    """For a thread: its stack, with any registers that were spilled."""
    launches: int = 0
    seconds: float = 0.0
    """The median over the calls, of all its launches in one."""
    blocks: int = 0
    threads: int = 0
    occupancy: float = 0.0
    """The share of a multiprocessor's warps that its launch can have there at once."""
    counters: dict[str, float] = field(default_factory=dict)
    """By the names in counters.py, as are the stalls."""
    stalls: dict[str, float] = field(default_factory=dict)
    """What its warps were doing, in shares of their time."""
    files: dict[str, float] = field(default_factory=dict)
    """The share of that time in each file."""
    files_hold_calls: bool = False
    """Whether a file's share has all that it calls too. Triton does not say what it inlines."""
    lines: dict[str, float] = field(default_factory=dict)
    """The shares of the costliest lines, as `file:number`."""


@dataclass
class Setting:
    """One tuning constant with another value. It has a time only if its ids were right."""

    constant: str
    file: str
    usual: str
    value: str
    status: str
    reason: str = ""
    seconds: float = 0.0
    """Of all the kernels of a call."""
    registers: int = 0
    throttled: int = 0


@dataclass
class Profile:
    backend: str
    model: str
    vocabulary: str
    text: str
    source: str
    """The hash of the backend's source."""
    status: str = OK
    reason: str = ""
    bytes: int = 0
    rows: int = 0
    tokens: int = 0
    slow_rows: int = 0
    call_seconds: float = 0.0
    """By the wall clock, with the host's work and its waits."""
    clocks: dict[str, int] = field(default_factory=dict)
    kernels: list[KernelProfile] = field(default_factory=list)
    sweep: list[Setting] = field(default_factory=list)

    @property
    def kernel_seconds(self) -> float:
        return sum(kernel.seconds for kernel in self.kernels)

    @property
    def slowest(self) -> KernelProfile:
        return max(self.kernels, key=lambda kernel: kernel.seconds)


@dataclass
class ProfileRecord:
    machine: dict[str, Any]
    profiles: list[Profile]
    notes: list[str]
    """What is missing from the profiles, and why."""

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, "version": VERSION, **asdict(self)}, indent=1)

    def save(self, path: Path) -> None:
        write_json(path, self.to_json())

    @classmethod
    def load(cls, path: Path) -> Self:
        given = read_json(path)
        if given.pop("format") != FORMAT:
            raise ValueError(f"{path} is not a record of profiles")
        if (version := given.pop("version")) != VERSION:
            raise ValueError(f"{path} is of version {version}, not {VERSION}")
        try:
            record: Self = _checked(given, cls)
            check_machine(record.machine)
            for clocks in filter(None, (each.clocks for each in record.profiles)):
                Clocks(**clocks)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise damaged(path, error) from None
        return record


def _checked(value: Any, kind: Any) -> Any:
    """`value`, from JSON, as the type `kind`."""
    if is_dataclass(kind) and isinstance(kind, type):
        hints = get_type_hints(kind)
        return kind(**{name: _checked(each, hints.get(name)) for name, each in value.items()})
    if get_origin(kind) is list and isinstance(value, list):
        return [_checked(each, *get_args(kind)) for each in value]
    if get_origin(kind) is dict and isinstance(value, dict):
        return {name: _checked(each, get_args(kind)[1]) for name, each in value.items()}
    if kind is Any or fits(value, kind):
        return value
    raise ValueError(f"it has {value!r:.40} where that cannot be")
