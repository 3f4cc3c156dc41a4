"""Fields inside a column, named as in `review.text` and `messages.0.content`."""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Route: TypeAlias = tuple[str | int, ...]
"""A column's name, then a key for each object and a place for each list."""

ANY_KEY = "<key>"
"""Stands for the keys of an Arrow map, which its type does not tell."""

_MOST_STEPS = 32
_STRINGS = (pa.string(), pa.large_string(), pa.string_view())
_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)


def is_string(kind: Any) -> bool:
    return (kind.value_type if pa.types.is_dictionary(kind) else kind) in _STRINGS


def spelled(route: Route) -> str:
    return ".".join(map(str, route))


def routes_in_type(route: Route, kind: Any) -> Iterator[tuple[Route, bool]]:
    """`route` and those below it, each with whether it holds text. A list shows its item 0."""
    yield route, is_string(kind)
    if pa.types.is_struct(kind):
        for field in kind:
            yield from routes_in_type((*route, field.name), field.type)
    elif pa.types.is_map(kind):
        if is_string(kind.key_type):
            yield from routes_in_type((*route, ANY_KEY), kind.item_type)
    elif isinstance(kind, _LISTS):
        yield from routes_in_type((*route, 0), kind.value_type)


def routes_in_values(route: Route, values: list[Any]) -> Iterator[tuple[Route, bool]]:
    """The same for JSON, whose types show only in its values."""
    yield route, any(isinstance(value, str) for value in values)
    below: dict[str | int, list[Any]] = {}
    for value in values if len(route) < _MOST_STEPS else ():
        if isinstance(value, dict):
            for key, item in value.items():
                below.setdefault(key, []).append(item)
        elif isinstance(value, list):
            below.setdefault(0, []).extend(value)
    for step, items in below.items():
        yield from routes_in_values((*route, step), items)


def as_asked(route: Route, wanted: str, fold: Callable[[str], str]) -> Route | None:
    """`route` with the places and map keys that `wanted` gives, if that is a name of it."""
    parts = wanted.split(".")
    steps: list[str | int] = []
    for step in route:
        if not parts:
            return None
        count = str(step).count(".") + 1  # a key may hold dots of its own
        part, parts = ".".join(parts[:count]), parts[count:]
        if isinstance(step, int):
            if not (part.isdecimal() and len(part) < 10):
                return None
            steps.append(int(part))
        elif step == ANY_KEY:
            steps.append(part)
        elif fold(step) == fold(part):
            steps.append(step)
        else:
            return None
    return None if parts else tuple(steps)


def select(table: Any, route: Route) -> Any:
    """A field of a table or a batch. It is null where anything on the way to it is missing."""
    values = table[route[0]]
    for step in route[1:]:
        if isinstance(step, int):
            lengths = np.asarray(pc.list_value_length(values).fill_null(0), np.int64)
            places = pa.array(np.cumsum(lengths) - lengths + step, mask=lengths <= step)
            values = pc.list_flatten(values).take(places)
        elif pa.types.is_map(values.type):
            values = pc.map_lookup(values, pa.scalar(step, values.type.key_type), "last")
        else:
            values = pc.struct_field(values, [values.type.get_field_index(step)])
    return values


def schema_of(route: Route, kind: Any) -> Any:
    """That of a table with nothing but this field."""
    for step in reversed(route[1:]):
        kind = pa.list_(kind) if isinstance(step, int) else pa.struct([(step, kind)])
    return pa.schema([(route[0], kind)])
