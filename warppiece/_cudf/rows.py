"""The `text` argument: the usual inputs, cuDF's own columns, and its rules for null rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from warppiece._rows.inputs import as_arrow, as_text
from warppiece.implementations.text import Text


def as_rows(column: Any, device_allowed: bool) -> Text:
    """A null row becomes an empty one, but a batch of nothing else becomes no rows at all."""
    if isinstance(column, Text):
        return as_text(column, device_allowed=device_allowed)
    column = _readable(column)
    text = _with_nulls_blank(column)
    if len(text.data) == 0 and _holds_no_string(column):
        return Text(b"", [0])
    return text


def _readable(column: Any) -> Any:
    """`column` as a kind that `as_text` knows, and that can be read a second time."""
    if type(column).__module__.partition(".")[0] in ("builtins", "pandas", "polars", "pyarrow"):
        return column
    if hasattr(column, "to_arrow"):
        return column.to_arrow()
    if hasattr(column, "__arrow_c_array__") or hasattr(column, "__arrow_c_stream__"):
        return as_arrow(column)
    return column


def _with_nulls_blank(column: Any) -> Text:
    try:
        return as_text(column)  # most batches hold no None, and are spared a pass in search of it
    except TypeError:
        is_array = isinstance(column, np.ndarray) and column.ndim == 1
        if not (is_array or isinstance(column, Sequence)) or all(row is not None for row in column):
            raise
    return as_text(["" if row is None else row for row in column])


def _holds_no_string(column: Any) -> bool:
    rows = column.to_pylist() if hasattr(column, "to_pylist") else column
    return not any(isinstance(row, str) for row in rows)
