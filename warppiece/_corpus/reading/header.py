"""Finding the delimiter, the header and the text column of a CSV file."""

import re
from collections import Counter
from itertools import islice
from typing import NamedTuple

from . import choosing
from .model import TSV, Reading, Source
from .records import Syntax

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"
"""For a file of one column, where a comma is text."""
_SAMPLED_RECORDS = 200
_TITLE_RECORDS = 20
_EXCEL_HINT = re.compile(rb'"?sep=([^"\r\n\0\x80-\xff])"?(\r\n|\n|\r)', re.IGNORECASE)
_LINE = re.compile(rb"[^\r\n]*(\r\n|\n|\r)?")
_NUMBER = re.compile(r"\s*([-+]?[\d.,]*\d[.]?(e[-+]?\d+)?|true|false)\s*", re.IGNORECASE)
_PADDED_QUOTE = re.compile(' +"')
_MISSING = ("", "na", "n/a", "nan", "null")
_NAME = re.compile(r"\s*([^\s.,!?]{1,30}(\.\w+)*)( [^\s.,!?]{1,30}){0,2}\s*")


class Header(NamedTuple):
    syntax: Syntax
    width: int
    choice: choosing.Choice
    end: int
    """Where the rows start."""
    notes: tuple[str, ...]
    line: bytes
    """As it stands in the file, without its line end. Empty with --no-header."""


class _Record(NamedTuple):
    start: int
    end: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


class _Guess(NamedTuple):
    """The file as one delimiter would have it."""

    syntax: Syntax
    records: list[_Record]
    place: int
    """Which record is the header."""
    is_named: bool
    """Whether the header has the name that is sought."""

    @property
    def merit(self) -> tuple[bool, bool, bool]:
        width = len(self.records[self.place].cells)
        fitting = [len(record.cells) == width for record in self.records[self.place :]]
        return self.is_named, width > 1, 10 * sum(fitting) >= 9 * len(fitting)


def find_header(source: Source, sample: bytes, format: str, options: Reading) -> Header | None:
    """None if the sample is blank."""
    name, start, delimiters = source.name, 0, options.delimiter or _DELIMITERS
    if options.skip_lines is not None:
        start = max(
            (m.end() for m in islice(_LINE.finditer(sample), options.skip_lines)), default=0
        )
    elif hint := _EXCEL_HINT.match(sample):
        start, delimiters = hint.end(), options.delimiter or hint[1].decode()
    usual = "\t" if format == TSV else ","
    guesses = [
        guess
        for delimiter in sorted(delimiters, key=usual.__ne__)
        if (guess := _guess(Syntax(delimiter, options.quotes), sample, start, options))
    ]
    if not guesses:
        return None
    syntax, records, index, is_named = max(guesses, key=lambda guess: guess.merit)

    header = records[index]
    where = f"{name}, line {len(sample[: header.start].splitlines()) + 1}"
    names = header.cells if options.header else [str(n + 1) for n in range(len(header.cells))]
    rows = [record.cells for record in records[index + options.header :]]
    values = [[row[n] for row in rows if n < len(row)] for n in range(len(names))]
    is_text = list(map(_may_be_text, names, values))
    offer = choosing.Offer(names, [True] if len(names) == 1 else is_text)
    try:
        choice = choosing.choose(source, offer, options, where)
    except ValueError as error:
        advice = "if that is not the header, pass --skip-lines, --no-header or --delimiter"
        raise ValueError(f"{error}; {advice}") from None

    padded = (values[field.column] for field in choice.texts if field.name.startswith(" "))
    if options.quotes and any(_PADDED_QUOTE.match(cell) for cells in padded for cell in cells):
        raise ValueError(
            f"{name}: a space after the delimiter keeps quotes from enclosing a cell: take the "
            "spaces out, or pass --no-quotes"
        )

    notes = []
    if options.header and not is_named:
        if any(map(_NUMBER.fullmatch, names)) or not _NAME.fullmatch(choice.text.name):
            raise ValueError(
                f"{where} seems to be a row, not a header: pass --no-header, or --column with "
                "the name that it gives the text"
            )
        is_named_below = any(
            choosing.matches(row, _wanted(options)) for row in rows[:_TITLE_RECORDS]
        )
        if len(names) == 1 and is_named_below and options.skip_lines is None:
            raise ValueError(f"{where} may be the header or a title above it: pass --skip-lines")
        if _is_lone_name(names, values):
            notes.append(f"{where}: {choice.text.name!r} is taken as the header; see --no-header")
    if any(record.filled for record in records[:index]):
        notes.append(f"{where} is taken as the header, and what is above it as a title")
    if len(names) == 1 and len(delimiters) > 1:
        syntax = Syntax(_NO_DELIMITER, options.quotes)
    end = header.end if options.header else start
    line = sample[header.start : end].rstrip(b"\r\n")
    return Header(syntax, len(names), choice, end, tuple(notes), line)


def _guess(syntax: Syntax, sample: bytes, start: int, options: Reading) -> _Guess | None:
    records = [
        _Record(begin, end, [cell.decode(errors="replace") for cell in cells])
        for begin, end, cells in islice(syntax.records(sample, start), _SAMPLED_RECORDS)
        if cells
    ]
    if not records:
        return None
    if not options.header:
        return _Guess(syntax, records, 0, False)
    candidates = records[: _TITLE_RECORDS if options.skip_lines is None else 1]
    sought = {_wanted(options), options.pair_column or _wanted(options)}
    for index, record in enumerate(candidates):
        is_named = any(choosing.matches(record.cells, name) for name in sought)
        if is_named and _is_under_title(records, index):
            return _Guess(syntax, records, index, True)
    width = Counter(len(record.cells) for record in records).most_common(1)[0][0]
    for index, record in enumerate(candidates):
        is_full = len(record.cells) == width and record.filled >= min(width, 2)
        if (is_full or _is_above_index(records, index)) and _is_under_title(records, index):
            return _Guess(syntax, records, index, False)
    return _Guess(syntax, records, 0, False)


def _wanted(options: Reading) -> str:
    return choosing.USUAL_NAME if options.column is None else options.column


def _is_above_index(records: list[_Record], index: int) -> bool:
    """pandas writes a table of one column as `,name`, and then `0,text`."""
    header, *below = (record.cells for record in records[index : index + 2])
    is_shaped = len(header) == 2 and not header[0] and bool(header[1])
    return is_shaped and any(len(row) == 2 and row[0].isdecimal() for row in below)


def _is_under_title(records: list[_Record], index: int) -> bool:
    """Whether nothing above a record has the shape of a header or a row."""
    header, above = records[index], [record for record in records[:index] if record.filled]
    if len(header.cells) == 1:  # only a blank line can tell a title from a row
        return not above or above[-1].end < header.start
    return all(
        len(record.cells) != len(header.cells) or record.filled == 1 < header.filled
        for record in above
    )


def _is_lone_name(names: list[str], values: list[list[str]]) -> bool:
    """Whether no second name vouches for a header. The blank above pandas' index does."""
    has_index = not names[0] and any(values[0])
    return has_index + sum(name.strip().lower() not in _MISSING for name in names) <= 1


def _may_be_text(name: str, cells: list[str]) -> bool:
    """A named column that starts blank may hold text further down."""
    filled = [cell for cell in cells if cell.strip().lower() not in _MISSING]
    return not all(map(_NUMBER.fullmatch, filled)) if filled else bool(name.strip())
