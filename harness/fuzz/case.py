"""What one check is made of. A case is concrete: replaying it needs no strategy and no seed."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import NDArray

from warppiece.implementations.models import tables_for
from warppiece.implementations.models.tables import Tables
from warppiece.implementations.ragged import Frame, Ragged
from warppiece.implementations.text import Text
from warppiece.reference.added_tokens import AddedToken
from warppiece.reference.model import Model

COLLISION, BLANK = "text: a word that collides with a token", "text: all blank"
"""Classes of case that shared code finds, for the models that want them."""

_FIRST_SPECIAL_ID = 70_001


@dataclass(frozen=True)
class Spec(ABC):
    """A vocabulary in few words. With no arguments, it is the simplest that its model has."""

    model: ClassVar[str]
    features: ClassVar[tuple[str, ...]] = ()
    """What the model's own text lays across an edge, beside what every model's does."""
    lists: ClassVar[tuple[str, ...]] = ("pieces",)
    """The fields that hold many strings, any of which can be left out."""

    pieces: tuple[str, ...] = field(default=(), repr=False)
    added: tuple[AddedToken, ...] = ()
    hash_seed: int = 0

    @abstractmethod
    def with_strings(self) -> Model: ...

    def added_ids(self, pieces: Mapping[str, int], first_id: int) -> dict[AddedToken, int]:
        """One that is a piece has that id, and the others take the next free ones."""
        ids = dict(pieces)
        return {token: ids.setdefault(token.content, first_id + len(ids)) for token in self.added}

    def for_oracle(self) -> Model:
        return self.with_strings()

    def build_tables(self, seed: int) -> Tables:
        """What a backend is given."""
        return tables_for(self.with_strings(), seed)

    @property
    @abstractmethod
    def word_limit(self) -> int:
        """A length at which words begin to be treated otherwise."""

    @abstractmethod
    def has_rare_tokens(self) -> bool:
        """Whether any row may take the slow path: by the documented rule, not by the tables."""

    @abstractmethod
    def is_rare_row(self, row: str) -> bool: ...

    def decoding_fault(self, row: str, tokens: list[str]) -> str | None:
        """What the tokens of `row` decode to, if the model promises the row and that is not it."""
        return None

    def features_at(self, row: bytes, place: int) -> Iterator[str]:
        """Those of `features` that lie across that byte."""
        return iter(())

    @abstractmethod
    def classes(self, rows: list[str]) -> set[str]:
        """The model's own classes of case that these rows are in."""

    @classmethod
    @abstractmethod
    def wanted_classes(cls, of_backend: bool) -> set[str]:
        """Those that a campaign should reach on a backend, or else on the oracle."""


class Output(StrEnum):
    IDS = "ids"
    FRAMED = "framed"
    SPANS = "spans"
    HUGGING_FACE = "hugging face"
    CUDF = "cudf"


class Truncation(StrEnum):
    NONE = "do_not_truncate"
    LONGEST_FIRST = "longest_first"
    ONLY_FIRST = "only_first"
    ONLY_SECOND = "only_second"


class Padding(StrEnum):
    LONGEST = "longest"
    MAX_LENGTH = "max_length"
    NONE = "do_not_pad"


@dataclass(frozen=True)
class Call:
    """What is asked of the backend.

    A new option is a field here with a default, a draw in `strategies.calls`, and its effect in
    `packing.py`. Saving and shrinking then take it in, and so does counting if it is a bool.
    """

    output: Output = Output.IDS
    frame_before: int = 1
    frame_after: int = 1
    """How many special tokens go on each side of a row, if any do."""

    # For Hugging Face's call and cuDF's.
    max_length: int = 4
    truncation: Truncation = Truncation.NONE
    stride: int = 0
    """The overlap of windows."""
    special_tokens: bool = False
    tensors: bool = False
    """As for torch: Hugging Face's rows must have one width, and cuDF's ids are signed."""
    host_text: bool = False
    """Whether a GPU backend has to upload the text itself."""

    # For Hugging Face's alone.
    padding: Padding = Padding.LONGEST
    pad_to_multiple_of: int = 1
    pad_left: bool = False
    truncate_left: bool = False
    pairs: bool = False
    """The first half of the rows is paired with the second."""
    mpnet: bool = False
    """Its template in place of BERT's."""
    overflow: bool = False
    masks: bool = False
    """Attention, special tokens and token types."""
    lengths: bool = False
    offsets: bool = False
    """With word and sequence ids."""

    @property
    def frame(self) -> Frame:
        before = range(_FIRST_SPECIAL_ID, _FIRST_SPECIAL_ID - self.frame_before, -1)
        after = range(_FIRST_SPECIAL_ID + 1, _FIRST_SPECIAL_ID + 1 + self.frame_after)
        return Frame(tuple(before), tuple(after))

    @property
    def needs_spans(self) -> bool:
        return self.output is Output.SPANS or (self.output is Output.HUGGING_FACE and self.offsets)

    @property
    def is_packed(self) -> bool:
        return self.output in (Output.HUGGING_FACE, Output.CUDF)


Outputs: TypeAlias = dict[str, NDArray[Any]]
Answer: TypeAlias = Ragged | Outputs | ValueError
"""What a call gave, on the host, or its refusal."""


class Rerun(StrEnum):
    """A second way to run the batch, which must not change the answer."""

    NONE = "none"
    REPEAT = "repeat"
    OTHER_JUNK = "other junk"
    OTHER_SEED = "other hash seed"
    ROW_BY_ROW = "row by row"


@dataclass(frozen=True)
class Batch:
    """`count` rows, which go round and round `rows`, and how they lie in memory."""

    rows: tuple[bytes, ...] = ()
    count: int = 0
    before: bytes = b""
    """Bytes of the data that precede the first row, as in a slice of a column."""
    after: bytes = b""
    skew: int = 0
    """How far past an aligned address the data starts."""
    chunk_bytes: int = 0
    """What the backend's chunks are shrunk to. 0 leaves them alone."""
    junk: int = 0
    """Chooses what fresh memory holds, and the emulator's order of threads."""
    call: Call = Call()
    rerun: Rerun = Rerun.NONE

    def __post_init__(self) -> None:
        if not (0 < len(self.rows) <= self.count or len(self.rows) == self.count == 0):
            raise ValueError(f"{len(self.rows)} rows cannot be repeated to make {self.count}")
        if min(self.skew, self.chunk_bytes, self.junk) < 0:
            raise ValueError("skew, chunk_bytes and junk cannot be negative")

    @property
    def size(self) -> int:
        """The bytes in its rows."""
        turns, rest = divmod(self.count, len(self.rows) or 1)
        return turns * sum(map(len, self.rows)) + sum(map(len, self.rows[:rest]))

    def row(self, index: int) -> bytes:
        return self.rows[index % len(self.rows)]

    def text(self) -> Text:
        turns, rest = divmod(self.count, len(self.rows) or 1)
        data = b"".join([self.before, b"".join(self.rows) * turns, *self.rows[:rest], self.after])
        lengths = np.tile(np.array([len(row) for row in self.rows], np.int64), turns + 1)
        return Text(data, np.cumsum(np.append(len(self.before), lengths[: self.count])))


@dataclass(frozen=True)
class Case:
    vocabulary: Spec
    batch: Batch
    labels: frozenset[str] = field(default=frozenset(), compare=False)
    """Classes that only its maker can tell it belongs to. They are not saved."""


@dataclass(frozen=True)
class FileCase:
    """A folder for the parsers to read: each file's name and bytes."""

    files: dict[str, bytes]


AnyCase: TypeAlias = Case | FileCase


class Fault(StrEnum):
    MISMATCH = "mismatch"
    OVERRUN = "overrun"
    ERROR = "error"
    POISONED = "poisoned"
    CRASH = "crash"
    HANG = "hang"
    COMPILE = "compile"
    """It is no case's fault, so there is no finding."""


@dataclass(frozen=True)
class Failure:
    fault: Fault
    detail: str
