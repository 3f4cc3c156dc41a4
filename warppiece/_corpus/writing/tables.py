"""Parquet and Arrow files."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from warppiece.implementations.packing.layout import IDS, MASK
from warppiece.implementations.ragged import Ragged

from ..provenance import METADATA_KEY, Record
from ..shaping import WINDOW, Batch
from .sink import Sink, nothing_left

_TYPES = {IDS: pa.list_(pa.int32()), MASK: pa.list_(pa.int8()), WINDOW: pa.int32()}


class TableSink(Sink):
    """The file starts with the first batch, which shows the types of the kept columns."""

    def __init__(self, start: Callable[[Any], Any], columns: tuple[str, ...]) -> None:
        self._start, self._columns = start, columns
        self.writer: Any = None

    def prepare(self, batch: Batch) -> Any:
        offsets = pa.array(batch.ids.offsets, pa.int32())
        arrays = {IDS: batch.ids.ids, MASK: batch.mask, WINDOW: batch.window}
        columns = {
            name: arrays[name]
            if name == WINDOW
            else pa.ListArray.from_arrays(offsets, arrays[name])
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
        # Statistics of ids serve no query, and cost time.
        others = [name for name in schema.names if name not in (IDS, MASK)]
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


def read_batches(path: Path, columns: tuple[str, ...], kept: Any) -> Iterator[Batch]:
    """The batches that were written to a Parquet file, which changes some types of `kept`."""
    with path.open("rb") as opened, pq.ParquetFile(opened) as file:
        for group in range(file.num_row_groups):
            table = file.read_row_group(group)
            ids = table[IDS].combine_chunks()
            ragged = Ragged(ids.flatten().to_numpy(), ids.offsets.to_numpy().astype(np.int64))
            mask = table[MASK].combine_chunks().flatten().to_numpy() if MASK in columns else None
            window = table[WINDOW].to_numpy() if WINDOW in columns else None
            others = table.select(kept.names).cast(kept) if kept else None
            yield Batch(ragged, mask, window, others)
