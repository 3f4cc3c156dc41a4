"""JSON objects as Python reads them, and the rows that they make."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import pyarrow as pa

from . import choosing, columns, nested
from .content import not_text
from .model import Request, Rows, Source
from .nested import Route

Record: TypeAlias = dict[str, Any]

_SPACE = re.compile(r"[ \t\r\n]*")
_UNFIT = (pa.ArrowException, OverflowError, UnicodeError)


class _Twice:
    """The value of a key that an object has twice. It is a fault only if it is asked for."""


def _object(pairs: list[tuple[str, Any]]) -> Record:
    record = dict(pairs)
    if len(record) < len(pairs):
        counts = Counter(key for key, _ in pairs)
        record.update({key: _Twice() for key, count in counts.items() if count > 1})
    return record


EXACT = json.JSONDecoder(
    object_pairs_hook=_object,
    # Python writes pandas' missing values as NaN, which is not JSON.
    parse_constant=lambda name: None if name == "NaN" else float(name),
)
FOR_TYPES = json.JSONDecoder()
"""It is faster, and NaN shows a column of floats."""


def values_in(data: bytes, decoder: json.JSONDecoder, where: Callable[[int], str]) -> Iterator[Any]:
    """One JSON value after another. `where` names a line of `data`, counted from 0."""
    try:
        text, end = data.decode(), 0
        while (start := _after_space(text, end)) < len(text):
            value, end = decoder.raw_decode(text, start)
            yield value
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start)
        raise ValueError(f"{where(line)}: {not_text('utf-8', error.reason)}") from None
    except json.JSONDecodeError as error:
        reason = f"{error.msg.removesuffix(' at')} at column {error.colno}"
        raise ValueError(f"{where(error.lineno - 1)}: not valid JSON ({reason})") from None
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{where(0)}: not valid JSON ({error})") from None


def _after_space(text: str, start: int) -> int:
    found = _SPACE.match(text, start)
    assert found is not None  # it matches the empty string
    return found.end()


class Layout:
    """The fields and their types are settled once, from a sample, or each block would differ."""

    def __init__(self, source: Source, sample: list[Record], request: Request) -> None:
        self._request = request
        values: dict[str, list[Any]] = {}
        for record in sample:
            for key, value in record.items():
                values.setdefault(key, []).append(value)
        keys = list(values)
        kinds = [set(map(type, values[key])) for key in keys]
        self._offer = choosing.Offer(
            keys,
            [str in seen or seen == {type(None)} for seen in kinds],  # text may follow nulls
            lambda column: nested.routes_in_values((keys[column],), values[keys[column]]),
        )
        self.choice = choosing.choose(source, self._offer, request.options)
        types = {
            name: _infer(source, field, [_value(record, field.route) for record in sample])
            for name, field in self.choice.kept.items()
        }
        self.found_schema = columns.kept_schema(request.options, types)
        if request.schema:
            types = {name: request.schema.field(name).type for name in types}
        self.types = {name: columns.fill_nulls(kind) for name, kind in types.items()}
        self._schema = columns.kept_schema(request.options, self.types)

    def rows(self, texts: list[Any], kept: dict[str, Any], locate: Callable[[int], str]) -> Rows:
        kept_table = columns.take_kept(
            kept | columns.repeated(self.choice.partition, len(texts[0])),
            self._request.schema or self._schema,
            locate,
        )
        return columns.take_rows(texts, kept_table, locate)

    def rows_of(self, records: list[Record], locate: Callable[[int], str]) -> Rows:
        texts = [self._text(field, records, locate) for field in self.choice.texts]
        kept = {name: self._kept(name, records, locate) for name in self.types}
        return self.rows(texts, kept, locate)

    def _text(
        self, field: choosing.Field, records: list[Record], locate: Callable[[int], str]
    ) -> Any:
        texts = [_value(record, field.route) for record in records]
        for row, text in enumerate(texts):
            if not isinstance(text, str) and (problem := self._problem(field, records[row])):
                raise ValueError(f"{locate(row)}: {problem}")
        try:
            return pa.array(texts, pa.large_string())
        except _UNFIT:
            row = columns.first_failure(len(texts), lambda count: _fits(texts[:count], pa.string()))
            raise ValueError(
                f"{locate(row)}: the text has a lone surrogate, which is not Unicode"
            ) from None

    def _kept(self, name: str, records: list[Record], locate: Callable[[int], str]) -> Any:
        values = [_value(record, self.choice.kept[name].route) for record in records]
        kind = self.types[name]
        try:
            return _array(values, kind)
        except _UNFIT:
            row = columns.first_failure(len(values), lambda count: _fits(values[:count], kind))
        raise ValueError(
            f"{locate(row)}: {name!r} is {_shown(values[row])}, which does not fit {kind} (a kept "
            "column has the type of its first values)"
        )

    def _problem(self, field: choosing.Field, record: Record) -> str | None:
        """Why a record has no text, unless that is just null or missing."""
        value: Any = record
        for count, step in enumerate(field.route):
            if not isinstance(value, list if isinstance(step, int) else dict):
                above = nested.spelled(field.route[:count])
                return f"{above!r} is {_shown(value)}, so it cannot hold {field.name!r}"
            if (
                isinstance(step, str)
                and step not in value
                and step.lower() in map(str.lower, value)
            ):
                return f"the key {step!r} has another letter case"
            if (value := _value(value, (step,))) is None:
                return None
        advice = choosing.other_column(self._offer, self.choice, field)
        if not isinstance(value, dict | list | _Twice):
            advice = f"put it in quotes, or {advice}"
        return f"{field.name!r} is {_shown(value)}, not a string: {advice}"


class _Astray:
    """Stands for a field where what should hold it is of another kind."""


def _value(value: Any, route: Route) -> Any:
    for step in route:
        if isinstance(step, str) and isinstance(value, dict):
            value = value.get(step)
        elif isinstance(step, int) and isinstance(value, list):
            value = value[step] if step < len(value) else None
        elif value is not None:
            return _Astray()
    return value


def _shown(value: Any) -> str:
    if isinstance(value, _Twice | _Astray):
        return "given twice" if isinstance(value, _Twice) else "below a value of another kind"
    return json.dumps(value, default=_shown)[:40]


def _infer(source: Source, field: choosing.Field, values: list[Any]) -> Any:
    try:
        # Among strings, NaN is a missing one.
        return pa.array(values, from_pandas=str in map(type, values)).type
    except _UNFIT as error:
        raise ValueError(
            f"{source.name}: cannot --keep {field.name!r} as one type: {error}"
        ) from None


def _array(values: list[Any], kind: Any) -> Any:
    """Told the type, pyarrow would drop the keys and the fractions that it has no room for."""
    schemas = [pa.schema([("", each)]) for each in (kind, pa.array(values).type)]
    if pa.unify_schemas(schemas, promote_options="permissive") != schemas[0]:
        raise pa.ArrowInvalid("the values need a wider type")
    return pa.array(values, kind)


def _fits(values: list[Any], kind: Any) -> bool:
    try:
        _array(values, kind)
    except _UNFIT:
        return False
    return True
