"""What a report is made of. Every string in it is plain text, which a writer must escape."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple, TypeAlias


class Look(StrEnum):
    PLAIN = ""
    BEST = "best"
    BAD = "bad"
    QUIET = "quiet"


class Cell(NamedTuple):
    text: str
    note: str = ""
    look: Look = Look.PLAIN


class Heading(NamedTuple):
    text: str
    level: int = 2


class Paragraph(NamedTuple):
    text: str
    look: Look = Look.PLAIN


class Verbatim(NamedTuple):
    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Tiles:
    """Large figures, each with a note that says what it is."""

    cells: Sequence[Cell]


@dataclass(frozen=True)
class Table:
    """A row of one cell is a heading for the rows under it."""

    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]


class Plot(NamedTuple):
    name: str
    """Of its file."""
    title: str
    svg: str


@dataclass(frozen=True)
class Plots:
    """Side by side where there is room."""

    plots: Sequence[Plot]


@dataclass(frozen=True)
class Fold:
    """Only its title shows until the reader opens it."""

    title: str
    blocks: Sequence["Block"]


Block: TypeAlias = Heading | Paragraph | Verbatim | Bullets | Tiles | Table | Plots | Fold


def folded(blocks: Sequence[Block]) -> list[Block]:
    """Each of the outermost sections as a fold. What stands before the first stays in view."""
    level = min((x.level for x in blocks if isinstance(x, Heading)), default=0)
    found: list[Block] = []
    inside = found
    for block in blocks:
        if isinstance(block, Heading) and block.level == level:
            found.append(Fold(block.text, inside := []))
        else:
            inside.append(block)
    return found


def unfolded(blocks: Sequence[Block]) -> Iterator[Block]:
    for block in blocks:
        yield from unfolded(block.blocks) if isinstance(block, Fold) else [block]


def printable(text: str) -> str:
    """With escapes for control characters, direction marks and lone surrogates."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in "\n\xa0" else ascii(c)[1:-1] for c in text)


def section(title: str, *parts: Sequence[Block], intro: str = "", level: int = 2) -> list[Block]:
    """Nothing at all if the parts are empty."""
    blocks = [block for part in parts for block in part]
    return [Heading(title, level), *[Paragraph(intro)] * bool(intro), *blocks] if blocks else []
