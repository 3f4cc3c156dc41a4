"""The measurements of one kind of machine, as JSON with a line for each."""

import json
import re
from dataclasses import MISSING, asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, NamedTuple, Self, get_origin, get_type_hints

from warppiece._files import read_text
from warppiece._staging import atomic_writer

FORMAT = "warppiece-benchmarks"
VERSION = 2
"""Version 1 names no model: all of it is of WordPiece."""

OK, WRONG, FAILED, SKIPPED = "ok", "wrong", "failed", "skipped"
REAL_TEXT, GENERATED_TEXT = "real", "generated"

_LARGEST, _SHORTEST_SECONDS = 2**63, 1e-12


class Key(NamedTuple):
    task: str
    corpus: str
    case: str
    contender: str

    def __str__(self) -> str:
        return " ".join(filter(None, self))


@dataclass
class Row:
    task: str
    contender: str
    status: str
    corpus: str = ""
    case: str = ""
    reason: str = ""
    """Why the status is not OK."""
    kind: str = ""
    """That of the `Contender`."""
    model: str = ""
    """The algorithm, unless it is WordPiece. `case` then names the vocabulary."""
    mode: str = ""
    """Where the contender ran: "gpu", "host" or "emulated"."""
    source: str = ""
    """The hash of a backend's source, or a peer's version."""
    commit: str = ""
    bytes: int = 0
    rows: int = 0
    tokens: int = 0
    repeats: float = 1.0
    """How many times over the input holds its text."""
    rounds: int = 0
    median: float = 0.0
    """Seconds, as are the quartiles."""
    q1: float = 0.0
    q3: float = 0.0
    facts: dict[str, int] = field(default_factory=dict)
    """Other figures, such as `peak_bytes` and `Clocks`; for a file, each stage's microseconds."""

    @property
    def key(self) -> Key:
        return Key(self.task, self.corpus, self.case, self.contender)

    @property
    def speed(self) -> float:
        """Input bytes a second."""
        return self.bytes / self.median

    def to_json(self) -> dict[str, Any]:
        usual = asdict(Row(task="", contender="", status=""))
        return {name: value for name, value in asdict(self).items() if value != usual[name]}

    @classmethod
    def from_json(cls, given: dict[str, Any]) -> Self:
        for each in fields(cls):
            if each.name not in given and each.default is each.default_factory is MISSING:
                raise KeyError(each.name)
        for name, value in given.items():
            if not fits(value, _ROW_TYPES.get(name)):
                raise ValueError(f"a row has {value!r:.40} for {name!r:.40}")
        row = cls(**given)
        if row.status not in (OK, WRONG, FAILED, SKIPPED):
            raise ValueError(f"{row.key} has the unknown status {row.status!r:.40}")
        if row.status == OK and not _SHORTEST_SECONDS <= row.q1 <= row.median <= row.q3:
            raise ValueError(f"{row.key} has no sound time")
        return row


_ROW_TYPES = {name: get_origin(hint) or hint for name, hint in get_type_hints(Row).items()}


@dataclass
class Record:
    machine: dict[str, Any]
    """From `describe_machine`."""
    text: str
    """REAL_TEXT or GENERATED_TEXT."""
    rows: dict[Key, Row] = field(default_factory=dict)

    @property
    def title(self) -> str:
        gpu, machine = self.machine["gpu"], self.machine
        name = gpu["card"] if gpu else f"{machine['cores']} cores of {machine['processor']}"
        notes = ["generated text"] * (self.text == GENERATED_TEXT) + ["tiny inputs"] * self.is_quick
        return ", ".join([str(name), *notes])

    @property
    def is_quick(self) -> bool:
        return bool(self.machine.get("quick"))

    @property
    def file_name(self) -> str:
        """The same for every run on one kind of machine, so that only the current one is kept."""
        return f"benchmarks-{'-'.join(re.findall('[a-z0-9]+', self.title.lower()))}.json"

    def add(self, row: Row) -> None:
        """Not being able to run something is no reason to forget its last result."""
        earlier = self.rows.get(row.key)
        if row.status != SKIPPED or earlier is None or earlier.status == SKIPPED:
            self.rows[row.key] = row

    def save(self, path: Path) -> None:
        heading = {"format": FORMAT, "version": VERSION, "text": self.text, "machine": self.machine}
        rows = (json.dumps(row.to_json(), separators=(",", ":")) for row in self.rows.values())
        write_json(path, f'{json.dumps(heading)[:-1]}, "rows": [\n' + ",\n".join(rows) + "\n]}")

    @classmethod
    def load(cls, path: Path) -> Self:
        given = read_json(path)
        if given["format"] != FORMAT:
            raise ValueError(f"{path} is not a benchmark record but {given['format']!r:.40}")
        try:
            rows = map(Row.from_json, given["rows"])
            record = cls(given["machine"], given["text"], {row.key: row for row in rows})
            check_machine(record.machine)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise damaged(path, error) from None
        return record


def write_json(path: Path, content: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_writer(path) as file:
        file.write(f"{content}\n".encode())


def read_json(path: Path) -> dict[str, Any]:
    """A record of any format, in a version that can be read."""
    text = read_text(path)
    try:
        given = json.loads(text)
        if not (isinstance(given, dict) and isinstance(given.get("format"), str)):
            raise ValueError("it does not name its format")
    except (RecursionError, ValueError) as error:
        raise damaged(path, error) from None
    if given.get("version") not in range(1, VERSION + 1):
        raise ValueError(f"{path} is of version {given.get('version')!r:.20}, not 1 to {VERSION}")
    return given


def check_machine(machine: dict[str, Any]) -> None:
    kinds = {"date": str, "processor": str, "cores": int, "versions": dict, "sources": dict}
    for name, kind in kinds.items():
        if not isinstance(machine[name], kind):
            raise ValueError(f"the machine has {machine[name]!r:.40} for {name!r}")
    if machine["gpu"] is not None and not isinstance(machine["gpu"]["card"], str):
        raise ValueError("the GPU has no name")


def damaged(path: Path, error: Exception) -> ValueError:
    cause = f"it lacks {error}" if isinstance(error, KeyError) else error
    return ValueError(f"{path} is damaged ({cause}): restore it, or remove it and measure again")


def fits(value: Any, kind: type | None) -> bool:
    if kind is dict:
        return isinstance(value, dict) and all(fits(each, int) for each in value.values())
    if kind in (int, float):
        return type(value) in (int, kind) and 0 <= value < _LARGEST
    return type(value) is kind
