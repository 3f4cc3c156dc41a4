"""JSON that cannot be divided at its lines, and so is read whole: an array, or indented objects."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from . import json_records
from .choosing import USUAL_NAME
from .content import Content
from .extents import LEAST_ROW_BYTES
from .json_records import Layout, Record
from .model import Block, Request, Rows

MAX_BYTES = 256 << 20

START = re.compile(rb"\s*(\[|\{[ \t]*[\r\n])")


def blocks(content: Content, request: Request) -> Iterator[Block]:
    name = content.source.name
    records, size = _records(content)
    if not records:
        return
    layout = Layout(content.source, records, request)
    choice, file_bytes = layout.choice, content.source.size or 0

    def parse(first: int, some: list[Record]) -> Rows:
        return layout.rows_of(some, lambda row: f"{name}, row {first + row}")

    step = max(request.block_bytes // max(size // len(records), LEAST_ROW_BYTES), 1)
    for first in range(0, len(records), step):
        some = records[first : first + step]
        share = file_bytes * (first + len(some)) // len(records) - file_bytes * first // len(
            records
        )
        schema, notes = layout.found_schema, choice.notes
        yield Block(some.copy, partial(parse, first), share, schema, notes, choice.text.name)


def _records(content: Content) -> tuple[list[Record], int]:
    """And the bytes that they took."""
    name = content.source.name
    is_too_large = content.is_plain and (content.source.size or 0) - content.start > MAX_BYTES
    if is_too_large or len(data := content.stream.read(MAX_BYTES + 1)) > MAX_BYTES:
        raise ValueError(
            f"{name} is a JSON array or indented JSON, which is read whole, and is larger than the "
            f"limit of {MAX_BYTES >> 20} MiB: save it as JSON Lines, as `jq -c '.[]'` does for an "
            "array"
        )
    values: list[Any] = list(
        json_records.values_in(data, json_records.EXACT, lambda line: f"{name}, line {line + 1}")
    )
    if len(values) == 1 and isinstance(values[0], list):
        values = values[0]
        if all(isinstance(value, str | None) for value in values):
            values = [{USUAL_NAME: value} for value in values]
    for row, value in enumerate(values):
        if not isinstance(value, dict):
            raise ValueError(
                f"{name}, row {row}: not a JSON object. A JSON file holds one array of objects or "
                "of strings, or an object on each line"
            )
    return values, len(data)
