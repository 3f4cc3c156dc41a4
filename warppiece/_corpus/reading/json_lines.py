"""JSON Lines: an object a line.

pyarrow reads an extent quickly, but its versions differ in what they take: some refuse a line over
1 MB or a NaN, and some make a row of a stray `null`. So Python's `json` has the last word on any
extent that pyarrow does not read as a row a line.
"""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json

from . import extents, json_document, json_records, nested
from .content import Content
from .extents import Bytes, Extent
from .json_records import Layout, Record
from .model import Block, Piece, Request, Rows

_SHAPE = "JSON Lines has one object on each line"
_RECORD_START = re.compile(rb"[ \t\r\n]*(\{|\Z)")


def blocks(content: Content, piece: Piece, request: Request) -> Iterator[Block]:
    name = content.source.name
    if _is_document(content):
        yield from json_document.blocks(content, request)
        return
    start = content.stream.peek(extents.SAMPLE_BYTES)
    if not _RECORD_START.match(start):  # said at once, since the line may be huge
        shown = start.lstrip(b" \t\r\n")[:30].splitlines()[0].decode(errors="replace")
        raise ValueError(
            f"{name}, line 1: not a JSON object, but {shown!r}. {_SHAPE}: take out what is not "
            "JSON, or pass --format text if the file is plain text"
        )
    if not start.strip() and len(start) < extents.SAMPLE_BYTES:
        return
    layout = _layout(content, request)
    schema, choice = layout.found_schema, layout.choice
    for extent in extents.line_extents(content, piece, request.block_bytes):
        parse = partial(_parse, name, layout, extent)
        yield Block(extent.read, parse, extent.size, schema, choice.notes, choice.text.name)


def piece_starts(content: Content, size: int) -> list[int]:
    return [] if _is_document(content) else extents.line_starts(content, size)


def _is_document(content: Content) -> bool:
    return bool(json_document.START.match(content.stream.peek(extents.SAMPLE_BYTES)))


def _layout(content: Content, request: Request) -> Layout:
    def where(line: int) -> str:
        return f"{content.source.name}, line {line + 1}"

    data = extents.sample(content)
    sample = _as_one_array(data) or _records(data, json_records.FOR_TYPES, where)[0]
    return Layout(content.source, sample, request)


def _as_one_array(data: bytes) -> list[Record] | None:
    """Much quicker than a line at a time. It may miss a fault, which `_parse` will not."""
    lines = list(filter(None, data.splitlines()))
    try:
        values = json_records.FOR_TYPES.decode(f"[{b','.join(lines).decode()}]")
    except (ValueError, RecursionError):
        return None
    return values if list(map(type, values)) == [dict] * len(lines) else None


def _records(
    data: bytes, decoder: json.JSONDecoder, where: Callable[[int], str]
) -> tuple[list[Record], list[int]]:
    """And the line of each, from 0. Files that were joined may have two on one line."""
    records, lines, number = [], [], 0

    def here(_: int) -> str:
        return where(number)

    for number, line in enumerate(data.splitlines()):
        for count, value in enumerate(json_records.values_in(line, decoder, here)):
            if not isinstance(value, dict):
                problem = (
                    "not valid JSON (more follows the object)" if count else "not a JSON object"
                )
                raise ValueError(f"{where(number)}: {problem}. {_SHAPE}")
            records.append(value)
            lines.append(number)
    return records, lines


def _parse(name: str, layout: Layout, extent: Extent, data: Bytes) -> Rows:
    bounds = extents.line_bounds(data)
    extents.check_line_lengths(data, bounds, name, extent)

    def where(line: int) -> str:
        return f"{name}, line {extent.first_line() + line}"

    is_filled = data[bounds[:-1]] == ord("{")
    has_only_objects = True  # pyarrow may crash on a bare `null`
    for index in np.flatnonzero(~is_filled).tolist():
        found = _RECORD_START.match(data[bounds[index] : bounds[index + 1]].data)
        has_only_objects &= bool(found)
        is_filled[index] = bool(found and found[1])
    filled = np.flatnonzero(is_filled)
    if has_only_objects and (read := _read_quickly(layout, data, len(filled))):
        return layout.rows(*read, lambda row: where(int(filled[row])))
    records, lines = _records(data.tobytes(), json_records.EXACT, where)
    return layout.rows_of(records, lambda row: where(lines[row]))


def _read_quickly(layout: Layout, data: Bytes, rows: int) -> tuple[Any, dict[str, Any]] | None:
    """The texts and the kept columns, or None if they are in doubt."""
    choice, types = layout.choice, layout.types
    schemas = [nested.schema_of(choice.kept[name].route, kind) for name, kind in types.items()]
    schemas += [nested.schema_of(field.route, pa.string()) for field in choice.texts]
    # Keys that are not asked for are ignored, but those inside a kept object must be noticed.
    others = "infer" if any("struct<" in str(kind) for kind in types.values()) else "ignore"
    try:
        schema = pa.unify_schemas(schemas, promote_options="permissive")
        table = pyarrow.json.read_json(
            pa.BufferReader(pa.py_buffer(data)),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(data) + 1),
            pyarrow.json.ParseOptions(schema, unexpected_field_behavior=others),
        )
        texts = [nested.select(table, field.route) for field in choice.texts]
        kept = {name: nested.select(table, field.route) for name, field in choice.kept.items()}
    except pa.ArrowException:
        return None
    if len(table) != rows or any(kept[name].type != kind for name, kind in types.items()):
        return None
    for text, field in zip(texts, choice.texts, strict=True):
        if text.null_count and _may_have_another_case(data, field.route):
            return None
    return texts, kept


def _may_have_another_case(data: Bytes, route: nested.Route) -> bool:
    """Such a key would pass for a missing one, and its row for empty."""
    keys = (re.escape(step.encode()) for step in route if isinstance(step, str))
    return any(re.search(rb'"(?!%b")(?i:%b)"\s*:' % (key, key), data.data) for key in keys)
