"""Parquet and Arrow files."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from warppiece.implementations.packing.layout import IDS
from warppiece.implementations.ragged import Ragged

from ..batch import PER_ROW, PER_TOKEN, WINDOW_TEXT, Batch
from ..provenance import METADATA_KEY, Record
from .sink import Sink, nothing_left

_TYPES = {
    **{name: pa.list_(pa.from_numpy_dtype(kind)) for name, kind in PER_TOKEN.items()},
    **{name: pa.from_numpy_dtype(kind) for name, kind in PER_ROW.items()},
    WINDOW_TEXT: pa.string(),
}


class TableSink(Sink):
    """The file starts with the first batch, which shows the types of the kept columns."""

    def __init__(self, start: Callable[[Any], Any], columns: tuple[str, ...]) -> None:
        self._start, self._columns = start, columns
        self.writer: Any = None

    def prepare(self, batch: Batch) -> Any:
        offsets = pa.array(batch.ids.offsets, pa.int32())
        arrays = {IDS: batch.ids.ids, **batch.columns}
        columns = {
            name: pa.ListArray.from_arrays(offsets, arrays[name])
            if name in PER_TOKEN
            else pa.array(arrays[name], _TYPES[name])
            for name in self._columns
        }
        if batch.kept is not None:
            columns |= zip(batch.kept.column_names, batch.kept.columns, strict=True)
        return pa.table(columns)

    def append(self, prepared: Any) -> Callable[[], None]:
        self.writer = self.writer or self._start(prepared.schema)
        if len(prepared):
            self.writer.write_table(prepared)
        return nothing_left


@contextmanager
def table_sink(
    path: Path, is_parquet: bool, columns: tuple[str, ...], kept: Any, record: Record
) -> Iterator[Sink]:
    """`kept` is the schema of the kept columns, for a file that gets no rows."""

    def start(schema: Any) -> Any:
        schema = schema.with_metadata({METADATA_KEY: json.dumps(record)})
        if not is_parquet:
            return pa.ipc.new_file(file, schema)
        # Statistics of ids and of windows' texts serve no query, and cost time.
        bulky = {*PER_TOKEN, WINDOW_TEXT} & set(columns)
        others = [name for name in schema.names if name not in bulky]
        return pq.ParquetWriter(file, schema, write_statistics=others)

    with path.open("wb") as file:
        sink = TableSink(start, columns)
        try:
            yield sink
        except BaseException:
            with suppress(Exception):  # it must not hide the first error
                sink.writer.close()
            raise
        fields = [*((name, _TYPES[name]) for name in columns), *(kept or ())]
        (sink.writer or start(pa.schema(fields))).close()


def read_record(path: Path) -> Record | None:
    """That of a Parquet file, or None if it is damaged or not ours."""
    try:
        with path.open("rb") as file:  # given a name with a colon, pyarrow may see a URI in it
            record = json.loads((pq.read_schema(file).metadata or {})[METADATA_KEY])
    except (pa.ArrowException, OSError, KeyError, ValueError):
        return None
    return record if isinstance(record, dict) else None


def read_batches(path: Path, kept: Any) -> Iterator[Batch]:
    """The batches that were written to a Parquet file, which changes some types of `kept`."""
    with path.open("rb") as opened, pq.ParquetFile(opened) as file:
        for group in range(file.num_row_groups):
            table = file.read_row_group(group)
            ours = table.drop_columns(kept.names if kept else [])
            columns = {name: _from_arrow(name, ours[name]) for name in ours.column_names}
            offsets = table[IDS].combine_chunks().offsets.to_numpy().astype(np.int64)
            others = table.select(kept.names).cast(kept) if kept else None
            yield Batch(Ragged(columns.pop(IDS), offsets), columns, others)


def _from_arrow(name: str, column: Any) -> Any:
    if name in PER_TOKEN:
        return column.combine_chunks().flatten().to_numpy()
    return column.to_numpy() if name in PER_ROW else column.to_pylist()
