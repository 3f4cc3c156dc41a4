"""CSV and TSV. Every cell is a string, just as it was typed."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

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
    name: str, header: Header, schema: object, request: Request, chunk: Chunk, data: Bytes
) -> Rows:
    syntax, width, (text, kept) = header.syntax, header.width, header.choice

    def rows() -> Iterator[tuple[int, list[bytes]]]:
        for start, _, cells in syntax.records(data.tobytes()):
            if cells or width == 1:
                yield start, cells or [b""]

    def where(position: int) -> str:
        return f"{name}, line {chunk.first_line() + len(data[:position].tobytes().splitlines())}"

    def locate(row: int) -> str:
        return where(next(islice(rows(), row, None), (0,))[0])

    names = [str(index) for index in range(width)]
    wanted = [names[index] for index in sorted({text, *kept})]
    try:
        table = pyarrow.csv.read_csv(
            # After a line of our own, or pyarrow would take a leading U+FEFF for a byte-order mark.
            pa.BufferReader(b"".join((b"-\n", data.data))),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=len(data) + 3, column_names=names, skip_rows=1
            ),
            pyarrow.csv.ParseOptions(
                delimiter=syntax.delimiter,
                quote_char='"' if syntax.quotes else False,
                newlines_in_values=True,
                ignore_empty_lines=width > 1,  # with one column, a blank line is a blank row
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(wanted, pa.string()),
                include_columns=wanted,
                check_utf8=False,  # later checks name the row
            ),
        )
    except pa.ArrowInvalid as error:
        for start, cells in rows():
            if len(cells) != width:
                raise ValueError(
                    f"{where(start)}: {len(cells)} cells where the first row has {width}: put "
                    f"quotes round a cell that holds {syntax.delimiter!r} or a line break, or "
                    "pass --delimiter or --no-quotes"
                ) from None
        raise ValueError(f"{where(0)} or later: {error}") from None
    others = [table[names[index]] for index in kept]
    return columns.take_rows(table[names[text]], others, schema, request, locate)
