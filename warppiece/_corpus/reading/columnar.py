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

from warppiece._corpus.reading import columns
from warppiece._corpus.reading.chunks import LEAST_ROW_BYTES
from warppiece._corpus.reading.content import Content
from warppiece._corpus.reading.model import PARQUET, Block, Piece, Request, Rows

_BUFFER_BYTES = 1 << 20
_BATCH_ROWS = 1024  # few, since a dictionary hides how large rows are until they are decoded
_END_OF_STREAM = bytes(4)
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
    with _opened(content) as file:
        names, types = file.schema.names, file.schema.types
        is_text = [
            columns.is_string(field.type) and not field.name.startswith(_PANDAS_INDEX)
            for field in file.schema
        ]
        choice = columns.choose(name, names, is_text, request.options)
        text, kept = names[choice.text], [names[index] for index in choice.kept]
        if not (columns.is_string(types[choice.text]) or pa.types.is_null(types[choice.text])):
            raise ValueError(
                f"{name}: the column {text!r} holds {types[choice.text]}, not strings: pass "
                "another --column"
            )
        schema = columns.kept_schema(request.options, [types[index] for index in choice.kept])
        wanted = list(dict.fromkeys([text, *kept]))

        def parse(first_row: int, table: Any) -> Rows:
            def locate(row: int) -> str:
                before = 0
                if piece.start:
                    with _opened(content) as again:
                        before = again.rows_before(piece.start)
                return f"{name}, row {before + first_row + row}"

            return columns.take_rows(table[text], [table[n] for n in kept], schema, request, locate)

        def block(batches: list[Any], first_row: int, groups: int) -> Block:
            table = pa.Table.from_batches(batches, pa.schema(map(file.schema.field, wanted)))
            size = (content.source.size or 0) * groups // max(file.groups, 1)
            return Block(lambda: table, partial(parse, first_row), size, schema)

        batches: list[Any] = []
        size = first_row = 0
        counted, stop = piece.start, piece.stop or file.groups
        for group in range(piece.start, stop):
            for whole in file.read(group, wanted, request.block_bytes):
                for batch in _slices(whole.select(wanted), request.block_bytes):
                    batches.append(batch)
                    size += _weight(batch)
                    if size >= request.block_bytes:
                        yield block(batches, first_row, group - counted)
                        first_row += sum(map(len, batches))
                        batches, size, counted = [], 0, group
        yield block(batches, first_row, stop - counted)


def cuts(content: Content, size: int) -> list[int]:
    """The groups at which pieces of about `size` bytes start."""
    with _opened(content) as file:
        step = max(1, size * file.groups // (content.source.size or 1))
        return list(range(step, file.groups, step))


def _slices(batch: Any, size: int) -> Iterator[Any]:
    if len(batch) <= 1 or _weight(batch) <= size:
        yield batch
    else:
        yield from _slices(batch.slice(0, len(batch) // 2), size)
        yield from _slices(batch.slice(len(batch) // 2), size)


def _weight(batch: Any) -> int:
    """Its bytes once decoded. A slice's own `nbytes` counts all that it shares with others."""
    total = len(batch)
    for column in batch.columns:
        if pa.types.is_dictionary(column.type):
            total += len(column) * (column.dictionary.nbytes // max(len(column.dictionary), 1))
        elif column.type in (pa.string_view(), pa.binary_view()):
            total += column.cast(pa.large_binary()).nbytes
        else:
            total += column.nbytes
    return max(total, LEAST_ROW_BYTES * len(batch))


@contextmanager
def _opened(content: Content) -> Iterator[_File]:
    source, kind = content.source, "Parquet" if content.format == PARQUET else "Arrow"
    with ExitStack() as stack:
        path = source.path
        if not content.is_plain:  # these formats are read from their end
            path = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "input"
            with path.open("wb") as copy:
                while data := content.stream.read(_BUFFER_BYTES):
                    copy.write(data)
        try:
            file = stack.enter_context(pa.OSFile(os.fspath(path or "")))
            yield _parquet(file) if content.format == PARQUET else _arrow(file)
        except (pa.ArrowException, OSError) as error:
            if getattr(error, "errno", None) or isinstance(error, MemoryError):
                raise
            raise ValueError(
                f"{source.name} is cut short, damaged or not {kind} ({error}): see --format"
            ) from None


def _parquet(file: Any) -> _File:
    parquet = pq.ParquetFile(
        file, buffer_size=_BUFFER_BYTES, pre_buffer=False, page_checksum_verification=True
    )
    metadata = parquet.metadata

    def read(group: int, names: list[str], size: int) -> Iterator[Any]:
        facts = metadata.row_group(group)
        rows = min(max(size * facts.num_rows // max(facts.total_byte_size, 1), 1), _BATCH_ROWS)
        yield from parquet.iter_batches(rows, [group], names, use_threads=False)

    def rows_before(group: int) -> int:
        return sum(metadata.row_group(earlier).num_rows for earlier in range(group))

    return _File(parquet.schema_arrow, metadata.num_row_groups, read, rows_before)


def _arrow(file: Any) -> _File:
    is_stream = file.read(6) != b"ARROW1"
    if is_stream:
        file.seek(max(file.size() - len(_END_OF_STREAM), 0))
        if file.read() != _END_OF_STREAM:  # pyarrow takes a cut between batches for the end
            raise pa.ArrowInvalid("it has no end-of-stream mark")
        file.seek(0)
        stream = pa.ipc.open_stream(file)
        return _File(stream.schema, 1, lambda *_: iter(stream), lambda _: 0)
    reader = pa.ipc.open_file(file)
    return _File(
        reader.schema,
        reader.num_record_batches,
        lambda group, *_: iter([reader.get_batch(group)]),
        lambda group: sum(len(reader.get_batch(earlier)) for earlier in range(group)),
    )
