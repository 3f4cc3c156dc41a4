"""Parquet, and Arrow's file and stream formats."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from . import choosing, columns, decoded_size, nested
from .content import Content
from .model import PARQUET, Block, Piece, Request, Rows

_BUFFER_BYTES = 1 << 20
_CONTINUATION = b"\xff" * 4
_PANDAS_INDEX = "__index_level_"


class _File(NamedTuple):
    schema: Any
    groups: int
    """Its row groups or record batches. A stream is one, since it has no index."""
    read: Callable[[int, list[str], int], Iterator[Any]]
    """The batches of a group, given the columns and about how large a batch should be."""
    rows_before: Callable[[int], int]


def blocks(content: Content, piece: Piece, request: Request) -> Iterator[Block]:
    name = content.source.name
    with _opened(content, piece.opened) as file:
        choice = _choose(content, file.schema, request)
        texts = len(choice.texts)
        fields = [*choice.texts, *choice.kept.values()]
        wanted = list(dict.fromkeys(file.schema.names[field.column] for field in fields))

        def selected(batch: Any) -> list[Any]:
            """The texts, and then the kept columns."""
            return [nested.select(batch, field.route) for field in fields]

        types = [each.type for each in selected(_no_rows(file.schema))]
        schema = columns.kept_schema(
            request.options, dict(zip(choice.kept, types[texts:], strict=True))
        )

        def parse(first_row: int, table: list[Any]) -> Rows:
            def locate(row: int) -> str:
                before = 0
                if piece.start:
                    with _opened(content, piece.opened) as again:
                        before = again.rows_before(piece.start)
                return f"{name}, row {before + first_row + row}"

            kept = dict(zip(choice.kept, table[texts:], strict=True))
            kept |= columns.repeated(choice.partition, len(table[0]))
            others = columns.take_kept(kept, request.schema or schema, locate)
            return columns.take_rows(table[:texts], others, locate)

        def block(batches: list[Any], first_row: int, groups: int) -> Block:
            table = [
                pa.chunked_array([batch[n] for batch in batches], kind)
                for n, kind in enumerate(types)
            ]
            size = (content.source.size or 0) * groups // max(file.groups, 1)
            rows = partial(parse, first_row)
            return Block(lambda: table, rows, size, schema, choice.notes, choice.text.name)

        batches: list[Any] = []
        size = first_row = 0
        counted, stop = piece.start, piece.stop or file.groups
        try:
            for group in range(piece.start, stop):
                for whole in file.read(group, wanted, request.block_bytes):
                    for batch, weight in decoded_size.slices(selected(whole), request.block_bytes):
                        if _is_full(size, weight, request.block_bytes):
                            yield block(batches, first_row, group - counted)
                            first_row += sum(len(each[0]) for each in batches)
                            batches, size, counted = [], 0, group
                        batches.append(batch)
                        size += weight
        except (pa.ArrowException, OSError):
            if batches:  # which may hold an earlier fault
                yield block(batches, first_row, 0)
            raise
        yield block(batches, first_row, stop - counted)


def piece_starts(content: Content, size: int) -> list[int]:
    """The groups at which pieces of about `size` bytes start."""
    with _opened(content) as file:
        step = max(1, size * file.groups // (content.source.size or 1))
        return list(range(step, file.groups, step))


def row_group_runs(content: Content, piece: Piece, size: int) -> list[Piece]:
    """Each is of one group, or of those that make about `size` bytes once decompressed."""
    file = pa.OSFile(os.fsencode(content.source.path or ""))  # it closes with the last piece
    try:
        footer = pq.read_metadata(file)
    except pa.ArrowException:  # reading the piece will say what is wrong
        return [piece]
    starts, filled = [piece.start], 0
    for group in range(piece.start, piece.stop or footer.num_row_groups):
        weight = footer.row_group(group).total_byte_size
        if _is_full(filled, weight, size):
            starts.append(group)
            filled = 0
        filled += weight
    ends = [*starts[1:], piece.stop]
    return [Piece(piece.source, *run, (file, footer)) for run in zip(starts, ends, strict=True)]


def _is_full(filled: int, more: int, size: int) -> bool:
    """Whether it is nearer to `size` without `more`. Half-empty blocks cost more than joining."""
    return filled > 0 and filled + more // 2 > size


def _choose(content: Content, schema: Any, request: Request) -> choosing.Choice:
    offer = choosing.Offer(
        schema.names,
        [nested.is_string(f.type) and not f.name.startswith(_PANDAS_INDEX) for f in schema],
        lambda column: nested.routes_in_type((schema[column].name,), schema[column].type),
    )
    choice = choosing.choose(content.source, offer, request.options)
    for field in choice.texts:
        kind = nested.select(_no_rows(schema), field.route).type
        if not (nested.is_string(kind) or pa.types.is_null(kind)):
            raise ValueError(
                f"{content.source.name}: the column {field.name!r} holds {kind}, not strings: "
                f"{choosing.other_column(offer, choice, field)}"
            )
    return choice


def _no_rows(schema: Any) -> dict[str, Any]:
    return {field.name: pa.nulls(0, field.type) for field in schema}


@contextmanager
def _opened(content: Content, shared: Any = None) -> Iterator[_File]:
    source, kind = content.source, "Parquet" if content.format == PARQUET else "Arrow"
    with ExitStack() as stack:
        path = source.path
        if not content.is_plain:  # these formats are read from their end
            path = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "input"
            with path.open("wb") as copy:
                while data := content.stream.read(_BUFFER_BYTES):
                    copy.write(data)
        try:
            file, footer = shared or (stack.enter_context(pa.OSFile(os.fsencode(path or ""))), None)
            yield _parquet(file, footer) if content.format == PARQUET else _arrow(file)
        except (pa.ArrowException, OSError) as error:
            if getattr(error, "errno", None) or isinstance(error, MemoryError):
                raise
            raise ValueError(
                f"{source.name} is cut short, damaged or not {kind} ({error}): see --format"
            ) from None


def _parquet(file: Any, footer: Any) -> _File:
    parquet = pq.ParquetFile(
        file,
        metadata=footer,
        buffer_size=_BUFFER_BYTES,
        pre_buffer=False,
        page_checksum_verification=True,
    )
    metadata = parquet.metadata

    def read(group: int, names: list[str], size: int) -> Iterator[Any]:
        rows = decoded_size.parquet_batch_rows(file, metadata, group, names, size)
        yield from parquet.iter_batches(rows, [group], names, use_threads=False)

    def rows_before(group: int) -> int:
        return sum(metadata.row_group(earlier).num_rows for earlier in range(group))

    return _File(parquet.schema_arrow, metadata.num_row_groups, read, rows_before)


def _arrow(file: Any) -> _File:
    if file.read(6) != b"ARROW1":
        file.seek(0)
        stream = pa.ipc.open_stream(file)
        return _File(stream.schema, 1, lambda *_: _to_the_end_mark(stream, file), lambda _: 0)
    reader = pa.ipc.open_file(file)
    return _File(
        reader.schema,
        reader.num_record_batches,
        lambda group, *_: iter([reader.get_batch(group)]),
        lambda group: sum(len(reader.get_batch(earlier)) for earlier in range(group)),
    )


def _to_the_end_mark(stream: Any, file: Any) -> Iterator[Any]:
    """pyarrow takes any batch's end for the file's, and stops at the first of joined streams."""
    end = file.tell()
    # Before Arrow 0.15 a message did not start with these four bytes, and nor did the mark.
    mark = _CONTINUATION * (file.read_at(4, 0) == _CONTINUATION) + bytes(4)
    is_whole = file.read_at(4, file.size() - 4) == bytes(4)  # so that most breaks show at once
    file.seek(end)
    for batch in stream if is_whole else ():
        end = file.tell()
        yield batch
    # The last bytes of a batch can look like the mark, so it must come after them.
    start = file.seek(file.tell() - len(mark))
    if not is_whole or start < end or file.read(len(mark)) != mark:
        raise pa.ArrowInvalid("it has no end-of-stream mark")
    while rest := file.read(_BUFFER_BYTES):
        if rest.strip(b"\0"):
            raise pa.ArrowInvalid("more follows its end-of-stream mark: pass joined files singly")
