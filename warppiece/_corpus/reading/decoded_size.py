"""How large the rows of a table are once decoded. A text stored once may be in any number."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from .extents import LEAST_ROW_BYTES

_MOST_ROWS = 1024
"""Of a large row group, whose long rows may all be in one place."""
_MOST_DELTA_ROWS = 64
"""Each value of this encoding may repeat the last, and nothing tells how long they are."""
_WORST_BLOCKS = 8
"""How far a batch may overshoot if all its rows are the longest. Tiny batches are slow."""
_VALUE_BYTES = 8
_OFFSETS = {pa.string(): "i4", pa.binary(): "i4", pa.large_string(): "i8", pa.large_binary(): "i8"}
_LISTS = (pa.ListType, pa.LargeListType)


def slices(arrays: list[Any], size: int) -> Iterator[tuple[list[Any], int]]:
    """Runs of rows of at most `size` bytes, or of one row, each with its bytes."""
    count = len(arrays[0])
    if count and all(each.type in _OFFSETS or pa.types.is_primitive(each.type) for each in arrays):
        # These share nothing between rows. Weighing each row would give up the GIL many times.
        whole = max(sum(each.get_total_buffer_size() for each in arrays), LEAST_ROW_BYTES * count)
        if whole <= size:
            yield arrays, whole
            return
    ends = np.cumsum(np.maximum(sum(map(_row_bytes, arrays)), LEAST_ROW_BYTES))
    start = before = 0
    while start < count:
        stop = max(int(np.searchsorted(ends, before + size, "right")), start + 1)
        yield [each[start:stop] for each in arrays], int(ends[stop - 1]) - before
        start, before = stop, int(ends[stop - 1])


def parquet_batch_rows(file: Any, metadata: Any, group: int, names: list[str], size: int) -> int:
    """How many rows of a row group to decode at once, for about `size` bytes."""
    facts = metadata.row_group(group)
    inside = tuple(f"{name}." for name in names)
    total, most, shared = 1, facts.num_rows, []
    for index, leaf in enumerate(map(facts.column, range(facts.num_columns))):
        if not f"{leaf.path_in_schema}.".startswith(inside):
            continue
        total += leaf.total_uncompressed_size + _VALUE_BYTES * leaf.num_values
        if leaf.physical_type == "FIXED_LEN_BYTE_ARRAY":  # a dictionary may hold each once
            total += metadata.schema.column(index).length * leaf.num_values
        if leaf.physical_type != "BYTE_ARRAY":
            continue
        if "DELTA_BYTE_ARRAY" in leaf.encodings:
            most = min(most, _MOST_DELTA_ROWS)
        elif any("DICTIONARY" in encoding for encoding in leaf.encodings):
            shared.append(leaf)
    most = min(most, size * facts.num_rows // total)
    if total > _WORST_BLOCKS * size:
        most = min(most, _MOST_ROWS)
    for leaf in shared:
        if most > 1:
            rows = min(most, _MOST_ROWS)
            longest = _longest_shared(file, metadata, group, leaf.path_in_schema, rows)
            worst_row = longest * max(leaf.num_values // facts.num_rows, 1)
            most = min(most, _WORST_BLOCKS * size // max(worst_row, 1))
    return max(most, 1)


def _longest_shared(file: Any, metadata: Any, group: int, path: str, rows: int) -> int:
    """The bytes of the longest value in a column's dictionary, which comes with its first value."""
    parquet = pq.ParquetFile(
        file, metadata=metadata, read_dictionary=[path], buffer_size=1 << 16, pre_buffer=False
    )
    for batch in parquet.iter_batches(rows, [group], [path], use_threads=False):
        if found := [each for each in _dictionaries(batch.columns) if len(each)]:
            return max(int(_row_bytes(each).max()) for each in found)
    return 0


def _dictionaries(arrays: list[Any]) -> Iterator[Any]:
    for array in arrays:
        if pa.types.is_dictionary(array.type):
            yield array.dictionary
        elif pa.types.is_struct(array.type):
            yield from _dictionaries(list(map(array.field, range(array.type.num_fields))))
        elif hasattr(array, "values"):
            yield from _dictionaries([array.values])


def _row_bytes(array: Any) -> NDArray[np.int64]:
    kind, count = array.type, len(array)
    if not count:
        return np.zeros(0, np.int64)
    if kind in _OFFSETS:
        return np.diff(_numbers(array, _OFFSETS[kind], count + 1))
    if kind in (pa.string_view(), pa.binary_view()):  # a view starts with its length
        return _numbers(array, "4i4", count)[:, 0]
    if pa.types.is_dictionary(kind) and len(array.dictionary):
        indices = _numbers(array, str(kind.index_type), count)
        return _row_bytes(array.dictionary).take(indices, mode="clip")
    if pa.types.is_struct(kind):
        return sum(map(_row_bytes, array.flatten()), np.zeros(count, np.int64))
    if isinstance(kind, _LISTS):
        bounds = _numbers(array, str(array.offsets.type), count + 1)
        items = _row_bytes(array.values[bounds[0] : bounds[-1]])
        before = np.concatenate([[0], np.cumsum(items)]).take(bounds - bounds[0], mode="clip")
        return np.asarray(np.diff(before), np.int64)
    return np.full(count, array.nbytes // count)


def _numbers(array: Any, dtype: str, count: int) -> NDArray[np.int64]:
    """An array's offsets, views or indices. pyarrow's own conversion would import pandas."""
    numbers = np.frombuffer(array.buffers()[1], dtype, array.offset + count)
    return numbers[array.offset :].astype(np.int64)
