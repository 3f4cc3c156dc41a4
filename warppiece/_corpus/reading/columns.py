"""Choosing the columns of a table, and taking its rows."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from warppiece._corpus.reading.model import Reading, Request, Rows
from warppiece._inputs import _from_arrow

USUAL_NAME = "text"

_NAMES_SHOWN = 30
_STRINGS = (pa.string(), pa.large_string(), pa.string_view())


class Choice(NamedTuple):
    """Columns by their place in the file."""

    text: int
    kept: tuple[int, ...]


def choose(where: str, names: Sequence[str], is_text: Sequence[bool], options: Reading) -> Choice:
    if options.column is not None or matches(names, USUAL_NAME):
        text = _find(where, names, USUAL_NAME if options.column is None else options.column)
    elif sum(is_text) == 1:
        text = is_text.index(True)
    else:
        raise ValueError(f"{where}: pass --column to pick the text from {_listed(names)}")
    return Choice(text, tuple(_find(where, names, name) for name in options.keep))


def matches(names: Sequence[str], wanted: str) -> list[int]:
    """Letter case and outer spaces count only where a name is just as it was asked for."""
    exact = [index for index, name in enumerate(names) if name == wanted]
    return exact or [index for index, name in enumerate(names) if _fold(name) == _fold(wanted)]


def is_string(kind: Any) -> bool:
    return (kind.value_type if pa.types.is_dictionary(kind) else kind) in _STRINGS


def kept_schema(options: Reading, types: Sequence[Any]) -> Any:
    """Named as they were asked for, and in types that are the same in every block."""
    if not options.keep:
        return None
    types = [kind.value_type if pa.types.is_dictionary(kind) else kind for kind in types]
    types = [pa.string() if kind in _STRINGS else kind for kind in types]
    return pa.schema(zip(options.keep, types, strict=True))


def fill_nulls(kind: Any) -> Any:
    """Where only nulls were seen, strings are the likeliest to follow."""
    if pa.types.is_list(kind):
        return pa.list_(fill_nulls(kind.value_type))
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, fill_nulls(field.type)) for field in kind])
    return pa.string() if pa.types.is_null(kind) else kind


def take_rows(
    text: Any, kept: Sequence[Any], schema: Any, request: Request, locate: Callable[[int], str]
) -> Rows:
    table = None
    if kept:
        schema = request.schema or schema
        try:
            table = pa.table(list(kept), names=schema.names).cast(schema)
        except pa.ArrowException as error:
            raise ValueError(f"{locate(0)} or later: a kept value does not fit: {error}") from None
        if not _is_valid(table):
            row = first_failure(len(table), lambda count: _is_valid(table.slice(0, count)))
            raise ValueError(f"{locate(row)}: a kept column is not valid UTF-8: pass --encoding")
    # Not `as_text`, which looks into pandas while pyarrow may be importing it on another thread.
    return Rows(_from_arrow(text), locate, table, text.null_count)


def first_failure(count: int, is_good: Callable[[int], bool]) -> int:
    """The first bad one of `count` items, given a test of the first so many."""
    good, bad = 0, count
    while bad - good > 1:
        middle = (good + bad) // 2
        good, bad = (middle, bad) if is_good(middle) else (good, middle)
    return good


def _is_valid(table: Any) -> bool:
    try:
        table.validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _find(where: str, names: Sequence[str], wanted: str) -> int:
    found = matches(names, wanted)
    if len(found) != 1:
        count = "more than one" if found else "no"
        raise ValueError(f"{where}: there is {count} column {wanted!r} among {_listed(names)}")
    return found[0]


def _fold(name: str) -> str:
    return name.strip().strip("\ufeff\u200b").casefold()


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    return (", ".join(repr(name[:60]) for name in names[:_NAMES_SHOWN]) or "no columns") + more
