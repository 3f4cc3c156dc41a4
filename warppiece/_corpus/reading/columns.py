"""Taking the rows of a table, and the columns that are kept with them."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from warppiece._rows.inputs import _from_arrow, joined

from .model import Reading, Rows
from .nested import is_string


def kept_schema(options: Reading, types: dict[str, Any]) -> Any:
    """In types that are the same in every block. A column that `types` lacks holds strings."""
    if not options.keep:
        return None
    kinds = [types.get(name, pa.string()) for name in options.keep]
    kinds = [kind.value_type if pa.types.is_dictionary(kind) else kind for kind in kinds]
    kinds = [pa.string() if is_string(kind) else kind for kind in kinds]
    return pa.schema(zip(options.keep, kinds, strict=True))


def fill_nulls(kind: Any) -> Any:
    """Where only nulls were seen, strings are the likeliest to follow."""
    if pa.types.is_list(kind):
        return pa.list_(fill_nulls(kind.value_type))
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, fill_nulls(field.type)) for field in kind])
    return pa.string() if pa.types.is_null(kind) else kind


def repeated(partition: dict[str, str | None], rows: int) -> dict[str, Any]:
    return {
        name: pa.repeat(pa.scalar(value, pa.string()), rows) for name, value in partition.items()
    }


def take_kept(kept: dict[str, Any], schema: Any, locate: Callable[[int], str]) -> Any:
    if not kept:
        return None
    try:
        table = pa.table([kept[name] for name in schema.names], names=schema.names).cast(schema)
    except pa.ArrowException as error:
        raise ValueError(f"{locate(0)} or later: a kept value does not fit: {error}") from None
    if not _is_valid(table):
        row = first_failure(len(table), lambda count: _is_valid(table.slice(0, count)))
        raise ValueError(f"{locate(row)}: a kept column is not valid UTF-8: pass --encoding")
    return table


def take_rows(texts: list[Any], kept: Any, locate: Callable[[int], str]) -> Rows:
    """Of one column, or of the two of a pair."""
    # Not `as_text`, which looks into pandas while pyarrow may be importing it on another thread.
    text, *second = map(_from_arrow, map(_in_one_chunk, texts))
    if not second:
        return Rows(text, locate, kept, texts[0].null_count)
    nulls = pc.sum(pc.or_(*map(pc.is_null, texts))).as_py() or 0
    return Rows(joined(text, *second), locate, kept, nulls)


def first_failure(count: int, is_good: Callable[[int], bool]) -> int:
    """The first bad one of `count` items, given a test of the first so many."""
    good, bad = 0, count
    while bad - good > 1:
        middle = (good + bad) // 2
        good, bad = (middle, bad) if is_good(middle) else (good, middle)
    return good


def _in_one_chunk(column: Any) -> Any:
    """Joining them here gives up the GIL once, and not several times for each."""
    if column.type in (pa.string(), pa.large_string()) and getattr(column, "num_chunks", 1) > 1:
        with suppress(pa.ArrowException):  # too large for its offsets, or they are wrong
            return column.combine_chunks()
    return column


def _is_valid(table: Any) -> bool:
    try:
        table.validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True
