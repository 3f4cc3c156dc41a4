"""Files of any format, as blocks of rows. Only plain text can be read without pyarrow."""

from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from importlib import import_module
from itertools import groupby
from pathlib import Path
from typing import Any

from ..extras import require
from . import extents, text
from .content import open_content
from .model import ARROW, CSV, JSONL, PARQUET, TEXT, TSV, Block, Piece, Reading, Request, Source
from .sources import COMPRESSED_SUFFIXES

_CHECKED_BYTES = 1 << 16
_RUN_BLOCKS = 2
"""Small row groups share a lane, as long as their output need not wait on disk."""
_READERS = {
    JSONL: "json_lines",
    CSV: "delimited",
    TSV: "delimited",
    PARQUET: "columnar",
    ARROW: "columnar",
}


def read_blocks(pieces: list[Piece], request: Request) -> Generator[Block, None, None]:
    for piece in pieces:
        with open_content(piece.source) as content:
            if content.format not in (PARQUET, ARROW):
                content.decode(request.options.encoding)
            reader = _reader(piece.source, content.format)
            with closing(reader.blocks(content, piece, request)) as blocks:
                for block in blocks:
                    yield block._replace(file=piece.source.name)


def split(source: Source, options: Reading, size: int) -> list[Piece]:
    """Pieces of about `size` bytes. A file that must be read from its start is one piece."""
    if source.size is None or source.size <= size:
        return [Piece(source)]
    with open_content(source) as content:
        if content.format not in (PARQUET, ARROW):
            content.decode(options.encoding)
        if not content.is_plain:
            starts = []
        elif content.format in (CSV, TSV):
            starts = _reader(source, content.format).piece_starts(content, options, size)
        else:
            starts = _reader(source, content.format).piece_starts(content, size)
    return [Piece(source, *ends) for ends in zip([0, *starts], [*starts, None], strict=True)]


def stretches(pieces: list[Piece], block_bytes: int) -> Iterator[list[Piece]]:
    """`pieces`, as what can be read side by side. Names are trusted, as only speed is at stake."""
    if any(piece.source.size is None for piece in pieces):  # reading a pipe cannot be stopped
        yield pieces
        return
    for has_lines, run in groupby(pieces, _has_plain_lines):
        if has_lines:  # the workers read these themselves
            yield list(run)
        else:
            yield from ([each] for piece in run for each in _divided(piece, block_bytes))


def _has_plain_lines(piece: Piece) -> bool:
    is_compressed = Path(piece.source.name).suffix.lower() in COMPRESSED_SUFFIXES
    return piece.source.format in (None, TEXT, JSONL) and not is_compressed


def _divided(piece: Piece, block_bytes: int) -> list[Piece]:
    if piece.source.format == PARQUET:
        # A fault is met again when the piece is read, after any that comes before it.
        with suppress(ValueError, OSError), open_content(piece.source) as content:
            if content.is_plain and content.format == PARQUET:
                reader = _reader(piece.source, PARQUET)
                return list(reader.row_group_runs(content, piece, _RUN_BLOCKS * block_bytes))
    return [piece]


def check_options(sources: list[Source], options: Reading) -> None:
    """Without this a table under another name would be encoded as lines, delimiters and all."""
    given = {
        "--delimiter": options.delimiter is not None,
        "--skip-lines": options.skip_lines is not None,
        "--no-header": not options.header,
        "--no-quotes": not options.quotes,
    }
    if any(given.values()) and not any(source.format in (CSV, TSV) for source in sources):
        raise ValueError(
            f"{max(given, key=given.__getitem__)} is for CSV and TSV, and {sources[0].name} is "
            "not read as either: pass --format csv if it is"
        )


def first_block(piece: Piece, options: Reading) -> Block | None:
    """What the start tells, which includes a wrong column or format. Its rows cannot be read."""
    with closing(read_blocks([piece], Request(options, _CHECKED_BYTES))) as blocks:
        return next(blocks, None)


def common_schema(sources: list[Source], options: Reading) -> Any:
    """Types for the kept columns that suit every source."""
    pa = require("pyarrow", "--keep")
    from .columns import fill_nulls

    common = pa.schema([(name, pa.null()) for name in options.keep])
    for source in sources:
        if source.size is None:
            raise ValueError(f"with --keep, {source.name} must be the only input")
        with closing(
            read_blocks([Piece(source)], Request(options, extents.SAMPLE_BYTES))
        ) as blocks:
            if (first := next(blocks, None)) is None:
                continue
        try:
            common = pa.unify_schemas([common, first.schema], promote_options="permissive")
        except pa.ArrowException as error:
            raise ValueError(
                f"{source.name}: a kept column has another type than in earlier files ({error})"
            ) from None
    return pa.schema([(field.name, fill_nulls(field.type)) for field in common])


def _reader(source: Source, format: str | None) -> Any:
    if format is None or format == TEXT:
        return text
    require("pyarrow", f"reading {source.name} as {format}")
    return import_module(f"{__name__}.{_READERS[format]}")
