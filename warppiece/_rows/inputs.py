"""From lists and columns of strings to `Text`.

pandas, Polars and pyarrow are optional and slow to import, so a column is known by its own type.
"""

import reprlib
import sys
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from warppiece.implementations.arrays import array_module, is_on_device
from warppiece.implementations.host.strings import read_strings
from warppiece.implementations.text import (
    Text,
    check_offsets,
    checked_on_host,
    ready_text,
    text_from_bytes,
)

_KINDS = "a list or tuple of str, a NumPy, pandas, Polars or Arrow column, or Text(data, offsets)"


def as_text(texts: Any, *, device_allowed: bool = False) -> Text:
    """`texts` as a backend takes it: if it ends up on the host, its offsets are sound."""
    if isinstance(texts, (list, tuple)):
        return _from_strings(texts)
    if not isinstance(texts, Text):
        return _from_column(texts)
    if device_allowed and is_on_device(texts.data):
        return texts  # the kernels check its offsets
    return checked_on_host(texts)


def joined(first: Text, second: Text) -> Text:
    """On the device if either is. Their offsets must be sound."""
    xp = array_module(first.data if is_on_device(first.data) else second.data)
    data, offsets, size = [], [xp.zeros(1, np.int64)], 0
    for text in (first, second):
        begin, end = int(text.offsets[0]), int(text.offsets[-1])
        data.append(xp.asarray(text.data[begin:end]))
        offsets.append(xp.asarray(text.offsets[1:]) + (size - begin))
        size += end - begin
    return Text(xp.concatenate(data), xp.concatenate(offsets))


def _from_column(column: Any) -> Text:
    if isinstance(column, str | bytes | bytearray | memoryview):
        fix = "pass [text]" if isinstance(column, str) else "pass Text(data, offsets)"
        raise TypeError(f"expected a batch of rows, not a bare {type(column).__name__}: {fix}")
    if len(getattr(column, "shape", (0,))) != 1:
        raise TypeError(
            f"expected one column of text, not {type(column).__name__} of shape {column.shape}"
        )
    if isinstance(column, np.ndarray):
        return _from_numpy(column)
    pandas, polars = sys.modules.get("pandas"), sys.modules.get("polars")
    if pandas and isinstance(column, pandas.Series | pandas.Index):
        return _from_pandas(column.array)
    if pandas and isinstance(column, pandas.api.extensions.ExtensionArray):
        return _from_pandas(column)
    if polars and isinstance(column, polars.Series):
        return _from_polars(column)
    if hasattr(column, "__arrow_c_array__") or hasattr(column, "__arrow_c_stream__"):
        return _from_arrow(column)
    if isinstance(column, Sequence):
        return _from_strings(list(column))
    if hasattr(column, "to_arrow"):  # as a cuDF Series has
        return _from_arrow(column.to_arrow())
    raise TypeError(f"expected {_KINDS}, not {type(column).__name__}")


def _from_strings(rows: Sequence[Any]) -> Text:
    if (read := read_strings(rows)) is not None:
        return ready_text(*read)
    try:
        return text_from_bytes(list(map(str.encode, rows)))
    except (TypeError, UnicodeEncodeError):
        _raise_for_first_bad_row(rows)
        raise


def _raise_for_first_bad_row(rows: Sequence[Any]) -> None:
    for index, row in enumerate(rows):
        if not isinstance(row, str):
            found = "None" if row is None else f"{type(row).__name__} {reprlib.repr(row)}"
            raise TypeError(f"row {index} is not a str but {found}") from None
        try:
            row.encode()
        except UnicodeEncodeError as error:
            raise ValueError(
                f"row {index} is not valid Unicode: it has the lone surrogate "
                f"U+{ord(row[error.start]):04X} at character {error.start}"
            ) from None


def _from_numpy(column: Any) -> Text:
    rows = column.tolist()
    if hasattr(column.dtype, "na_object"):  # a StringDType with missing values
        rows = _blank_nulls(rows, column.dtype.na_object)
    return _from_strings(rows)


def _from_pandas(array: Any) -> Text:
    if str(getattr(array.dtype, "storage", "")).startswith("pyarrow"):
        return _from_arrow(array.__arrow_array__())
    return _from_strings(np.where(array.isna(), "", np.asarray(array, object)).tolist())


def _from_polars(series: Any) -> Text:
    if series.dtype != sys.modules["polars"].Object:
        try:
            column = series.to_arrow()
        except ImportError:
            pass  # Polars does not need pyarrow, and the rows are the same by way of a list
        else:
            return _from_arrow(column)
    return _from_strings(_blank_nulls(series.to_list(), None))


def _blank_nulls(rows: list[Any], null: object) -> list[Any]:
    return ["" if row is null and not isinstance(row, str) else row for row in rows]


def as_arrow(column: Any) -> Any:
    """Anything that speaks Arrow's C interface, as pyarrow's array or chunked array."""
    try:
        import pyarrow as pa
    except ImportError as error:
        raise ImportError("an Arrow column needs pyarrow: install the `arrow` extra") from error

    if isinstance(column, pa.Array | pa.ChunkedArray):
        return column
    return pa.array(column) if hasattr(column, "__arrow_c_array__") else pa.chunked_array(column)


def _from_arrow(column: Any) -> Text:
    column = as_arrow(column)
    if column.null_count == len(column):  # whatever its type: a blank column is read as numbers
        return Text(b"", np.zeros(len(column) + 1, np.int64))
    if not hasattr(column, "chunks"):
        return _from_arrow_chunk(column)
    chunks = [chunk for chunk in column.chunks if len(chunk)]
    parts = list(map(_from_arrow_chunk, chunks, accumulate(map(len, chunks), initial=0)))
    if len(parts) == 1:
        return parts[0]
    starts = accumulate((len(part.data) for part in parts), initial=0)
    ends = [part.offsets[1:] + start for part, start in zip(parts, starts, strict=False)]
    return Text(np.concatenate([part.data for part in parts]), np.concatenate([[0], *ends]))


def _from_arrow_chunk(array: Any, rows_before: int = 0) -> Text:
    """The rows of one array. Its data is a view of just their bytes, so offsets start at 0."""
    import pyarrow as pa

    is_dictionary = pa.types.is_dictionary(array.type)
    kind = array.type.value_type if is_dictionary else array.type
    if kind not in (pa.string(), pa.large_string(), pa.string_view()):
        raise TypeError(f"the column holds {kind}, not strings")
    if is_dictionary:
        array = array.dictionary.cast(pa.large_string()).take(array.indices)
    elif kind == pa.string_view():
        array = array.cast(pa.large_string())

    validity, offset_buffer, data = array.buffers()
    width = np.int32 if array.type == pa.string() else np.int64
    first, count = array.offset, len(array)
    offsets = np.frombuffer(offset_buffer, width, first + count + 1)[first:]
    text = Text(np.frombuffer(data or b"", np.uint8), offsets)
    check_offsets(text, rows_before)  # Arrow does not, for arrays from buffers or from a stream
    begin, end = text.offsets[0], text.offsets[-1]
    text = Text(text.data[begin:end], text.offsets - begin if begin else text.offsets)
    if not array.null_count:
        return text
    bits = np.frombuffer(validity, np.uint8)[first // 8 :]
    valid = np.unpackbits(bits, count=first % 8 + count, bitorder="little")[first % 8 :]
    return _empty_null_rows(text, valid.view(np.bool_))


def _empty_null_rows(text: Text, valid: Any) -> Text:
    """Arrow lets a null row span bytes, which mean nothing."""
    lengths = np.diff(text.offsets)
    if not lengths[~valid].any():
        return text
    offsets = np.concatenate([[0], np.cumsum(lengths * valid)])
    return Text(text.data[np.repeat(valid, lengths)], offsets)
