"""CSV and TSV. Every cell is a string, just as it was typed."""

import codecs
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from . import columns, extents
from .content import Content
from .extents import Bytes, Extent
from .header import Header, find_header
from .model import CSV, Block, Piece, Reading, Request, Rows
from .records import Syntax

_LINE_ENDS = list(b"\r\n")


def blocks(content: Content, piece: Piece, request: Request) -> Iterator[Block]:
    header = _header(content, request.options)
    if header is None:
        return
    schema = columns.kept_schema(request.options, {})
    notes = () if piece.start else header.notes
    find_end = header.syntax.find_end
    for extent in extents.streamed_extents(
        content, piece, request.block_bytes, find_end, header.end
    ):
        parse = partial(_parse, content.source.name, header, schema, request, extent)
        yield Block(extent.read, parse, extent.size, schema, notes, header.choice.text.name)
        notes = ()


def piece_starts(content: Content, options: Reading, size: int) -> list[int]:
    """Where pieces of a plain file may start. Only a scan can tell which lines are in quotes."""
    header = _header(content, options)
    if header is None:
        return []
    ends, start, position = [], 0, content.start + header.end
    piece, step = Piece(content.source), min(size, extents.SAMPLE_BYTES)
    for extent in extents.streamed_extents(
        content, piece, step, header.syntax.find_end, header.end
    ):
        if position - start >= size:
            ends.append(start := position)
        position += extent.size
    return ends


def _header(content: Content, options: Reading) -> Header | None:
    name = content.source.name
    sample = extents.sample(content, Syntax(",", quotes=False).find_end)
    header = find_header(content.source, sample, content.format or CSV, options)
    if header is None and (options.skip_lines or content.stream.peek(len(sample) + 1).strip()):
        raise ValueError(f"{name}: no header was found near the start")
    return header


def _parse(
    name: str, header: Header, schema: Any, request: Request, extent: Extent, data: Bytes
) -> Rows:
    syntax, width, choice = header.syntax, header.width, header.choice

    def rows() -> Iterator[tuple[int, int, list[bytes]]]:
        """Slowly. With one column a blank line is a blank row, and otherwise it is none."""
        for start, end, cells in syntax.records(data.tobytes()):
            if width == 1 or len(cells) > 1 or data[start:end].tobytes().strip():
                yield start, end, cells or [b""]

    def where(position: int) -> str:
        return f"{name}, line {extent.first_line() + len(data[:position].tobytes().splitlines())}"

    def locate(row: int) -> str:
        return where(next(islice(rows(), row, None), (0,))[0])

    try:
        table = _read(header, [data.data])
    except pa.ArrowInvalid:
        good = []
        for start, end, cells in rows():
            if len(cells) != width:
                raise ValueError(
                    f"{where(start)}: {width} cells are expected, not {len(cells)}: put quotes "
                    f"round a cell that holds {syntax.delimiter!r} or a line break, or pass "
                    "--delimiter or --no-quotes"
                ) from None
            good.append(data[start:end].data)
        table = _read(header, good)  # without the lines of nothing but spaces
    kept = {asked: table[str(field.column)] for asked, field in choice.kept.items()}
    kept |= columns.repeated(choice.partition, len(table))
    others = columns.take_kept(kept, request.schema or schema, locate)
    found = columns.take_rows([table[str(field.column)] for field in choice.texts], others, locate)
    # CSV has no other way to spell null.
    is_blank = np.diff(found.text.offsets).reshape(len(choice.texts), len(table)) == 0
    nulls = int(np.count_nonzero(is_blank.any(axis=0)))
    return found._replace(nulls=nulls, notes=tuple(_doubts(name, header, data, len(table))))


def _doubts(name: str, header: Header, data: Bytes, rows: int) -> Iterator[str]:
    """What is valid, but seldom meant. With no line, so that a file gets each warning once."""
    if header.width == 1:
        return
    bounds = extents.line_bounds(data)
    starts = bounds[:-1]
    if header.line and _has_line(data, starts, header.line):
        yield f"{name} repeats its header, which is encoded as a row: pass joined files one by one"
    if header.syntax.delimiter == "\t" and rows < len(starts):
        tabs = np.diff(np.searchsorted(np.flatnonzero(data == ord("\t")), bounds))
        tabs = tabs[~np.isin(data[starts], _LINE_ENDS)]
        if rows < len(tabs) and (tabs == header.width - 1).all():
            yield (
                f"{name} has quotes that join lines which each look like a row: pass --no-quotes "
                "if quotes are just text in this file"
            )


def _has_line(data: Bytes, starts: NDArray[np.int64], line: bytes) -> bool:
    """Each byte leaves fewer candidates, so a few steps settle it."""
    is_marked = data[starts] == codecs.BOM_UTF8[0]
    starts = starts + len(codecs.BOM_UTF8) * is_marked
    starts = starts[starts + len(line) < len(data)]
    for place, byte in enumerate(line):
        if not len(starts := starts[data[starts + place] == byte]):
            return False
    return bool(np.isin(data[starts + len(line)], _LINE_ENDS).any())


def _read(header: Header, runs: list[memoryview]) -> Any:
    """A table whose columns are named by their places."""
    # After a line of our own, or pyarrow would take a leading U+FEFF for a byte-order mark.
    data = b"".join((b"-\n", *runs))
    names = [str(index) for index in range(header.width)]
    wanted = list(
        {str(field.column) for field in (*header.choice.texts, *header.choice.kept.values())}
    )
    return pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(
            use_threads=False, block_size=len(data) + 1, column_names=names, skip_rows=1
        ),
        pyarrow.csv.ParseOptions(
            delimiter=header.syntax.delimiter,
            quote_char='"' if header.syntax.quotes else False,
            newlines_in_values=True,
            ignore_empty_lines=header.width > 1,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(wanted, pa.string()),
            include_columns=wanted,
            check_utf8=False,  # later checks name the row
        ),
    )
