"""What readers are given, and what they give."""

import codecs
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from warppiece.implementations.text import Text

TEXT, JSONL, CSV, TSV, PARQUET, ARROW = FORMATS = "text", "jsonl", "csv", "tsv", "parquet", "arrow"


class Source(NamedTuple):
    name: str
    """As messages spell it."""
    path: Path | None
    """Absolute. None is standard input."""
    format: str | None
    """None if neither the name nor an option tells."""
    size: int | None
    """None for a pipe, which can be read only once."""
    aside: str | None = None
    """The folder or file of another program's bookkeeping that it is, or was found in."""


class Piece(NamedTuple):
    """A run of whole rows: a range of bytes, of row groups or of record batches."""

    source: Source
    start: int = 0
    stop: int | None = None
    opened: Any = None
    """A Parquet file and its footer, which many pieces share: they must all see the same file."""


@dataclass(frozen=True)
class Reading:
    """The options that decide which rows a file holds."""

    column: str | None = None
    keep: tuple[str, ...] = ()
    encoding: str | None = None
    delimiter: str | None = None
    header: bool = True
    quotes: bool = True
    skip_lines: int | None = None
    pair_column: str | None = None

    def __post_init__(self) -> None:
        if self.delimiter in ("tab", "\\t"):
            object.__setattr__(self, "delimiter", "\t")
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
                codecs.getincrementaldecoder(self.encoding)
            except LookupError:
                raise ValueError(f"--encoding {self.encoding} is not a text encoding") from None
        mark = self.delimiter
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0'):
            raise ValueError(f"--delimiter takes one ASCII character or 'tab', not {mark!r}")
        if self.skip_lines is not None and self.skip_lines < 0:
            raise ValueError(f"--skip-lines must not be negative, but is {self.skip_lines}")


class Request(NamedTuple):
    """`Reading`, with what the job knows besides."""

    options: Reading
    block_bytes: int
    strip_line_ends: bool = True
    schema: Any = None
    """The Arrow types of the kept columns, where several pieces must agree on them."""


class Rows(NamedTuple):
    text: Text
    """With a pair column: every first text, then every second one."""
    locate: Callable[[int], str]
    """The file and line of a row, for a message. It may be slow."""
    kept: Any = None
    """An Arrow table."""
    nulls: int = 0
    notes: tuple[str, ...] = ()
    """Warnings for the user."""


class Block(NamedTuple):
    """Rows yet to be read. Any one thread may call `parse(read())`, while others do the same."""

    read: Callable[[], Any]
    parse: Callable[[Any], Rows]
    size: int
    """Its share of the file's bytes."""
    schema: Any = None
    """The types of the kept columns as this file has them."""
    notes: tuple[str, ...] = ()
    """Warnings for the user."""
    column: str | None = None
    """Where the text is, as the file spells it. Plain text has none."""
    file: str = ""
    """The name of its source."""


def fold(name: str) -> str:
    """A column's name without what people do not take for part of it."""
    return name.strip().strip("\ufeff\u200b").casefold()
