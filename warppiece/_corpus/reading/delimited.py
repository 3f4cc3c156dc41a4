"""CSV and TSV. Every cell is a string, just as it was typed."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from warppiece._corpus.reading import chunks, columns
from warppiece._corpus.reading.chunks import Bytes, Chunk
from warppiece._corpus.reading.content import Content
from warppiece._corpus.reading.header import Header, find_header
from warppiece._corpus.reading.model import CSV, Block, Piece, Reading, Request, Rows
from warppiece._corpus.reading.records import Syntax


def blocks(content: Content, piece: Piece, request: Request) -> Iterator[Block]:
    header = _header(content, request.options)
    if header is None:
        return
    schema = columns.kept_schema(request.options, [pa.string()] * len(header.choice.kept))
    notes = () if piece.start else header.notes
    cut = header.syntax.cut
    for chunk in chunks.streamed_chunks(content, piece, request.block_bytes, cut, header.end):
        parse = partial(_parse, content.source.name, header, schema, request, chunk)
        yield Block(chunk.read, parse, chunk.size, schema, notes)
        notes = ()


def cuts(content: Content, options: Reading, size: int) -> list[int]:
    """Where pieces of a plain file may start. Only a scan can tell which lines are in quotes."""
    header = _header(content, options)
    if header is None:
        return []
    ends, start, position = [], 0, content.start + header.end
    piece, step = Piece(content.source), min(size, chunks.SAMPLE_BYTES)
    for chunk in chunks.streamed_chunks(content, piece, step, header.syntax.cut, header.end):
        if position - start >= size:
            ends.append(start := position)
        position += chunk.size
    return ends


def _header(content: Content, options: Reading) -> Header | None:
    name = content.source.name
    sample = chunks.sample(content, Syntax(",", quotes=False).cut)
    header = find_header(name, sample, content.format or CSV, options)
    if header is None and (options.skip_lines or content.stream.peek(len(sample) + 1).strip()):
        raise ValueError(f"{name}: no header was found near the start")
    return header


def _parse(
    name: str, header: Header, schema: Any, request: Request, chunk: Chunk, data: Bytes
) -> Rows:
    syntax, width, (text, kept) = header.syntax, header.width, header.choice

    def rows() -> Iterator[tuple[int, int, list[bytes]]]:
        """Slowly. With one column a blank line is a blank row, and otherwise it is none."""
        for start, end, cells in syntax.records(data.tobytes()):
            if width == 1 or len(cells) > 1 or data[start:end].tobytes().strip():
                yield start, end, cells or [b""]

    def where(position: int) -> str:
        return f"{name}, line {chunk.first_line() + len(data[:position].tobytes().splitlines())}"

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
    others = [table[str(index)] for index in kept]
    found = columns.take_rows(table[str(text)], others, schema, request, locate)
    # CSV has no other way to spell null.
    return found._replace(nulls=int(np.count_nonzero(np.diff(found.text.offsets) == 0)))


def _read(header: Header, runs: list[memoryview]) -> Any:
    """A table whose columns are named by their places."""
    # After a line of our own, or pyarrow would take a leading U+FEFF for a byte-order mark.
    data = b"".join((b"-\n", *runs))
    names = [str(index) for index in range(header.width)]
    wanted = [names[index] for index in {header.choice.text, *header.choice.kept}]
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
