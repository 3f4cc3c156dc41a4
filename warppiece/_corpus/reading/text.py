"""Text with a row a line."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warppiece.implementations.text import Text

from ..extras import require
from . import extents
from .content import Content
from .extents import Bytes, Extent
from .model import Block, Piece, Request, Rows
from .sources import partition_of

_JSON_DOCUMENT = re.compile(rb'\s*(\[\s*\{|\{[ \t]*[\r\n])\s*"[^"\r\n]*"\s*:')


def blocks(content: Content, piece: Piece, request: Request) -> Iterator[Block]:
    name, options = content.source.name, request.options
    partition = partition_of(content.source, options.keep)
    names_a_column = options.column not in (None, "text") or options.pair_column is not None
    if names_a_column or len(partition) < len(options.keep):
        raise ValueError(
            f"{name} is read as plain text, which has no columns: pass --format if it is a table"
        )
    start = content.stream.peek(extents.SAMPLE_BYTES)
    if content.format is None and _is_json_object(start.partition(b"\n")[0]):
        raise ValueError(f"{name} looks like JSON Lines: pass --format jsonl or --format text")
    if content.format is None and options.column:
        raise ValueError(f"{name} has no known format to find --column in: pass --format")
    notes = () if piece.start else tuple(_doubts(content, start))
    schema = None
    if partition:
        pa = require("pyarrow", "--keep")
        schema = pa.schema([(key, pa.string()) for key in partition])
    for extent in extents.line_extents(content, piece, request.block_bytes):
        parse = partial(_parse, name, extent, request.strip_line_ends, partition, schema)
        yield Block(extent.read, parse, extent.size, schema, notes)
        notes = ()


def piece_starts(content: Content, size: int) -> list[int]:
    return extents.line_starts(content, size)


def _doubts(content: Content, start: bytes) -> Iterator[str]:
    name, body = content.source.name, start.strip()
    if b"\r" in body and body.count(b"\r") - body.count(b"\r\n") > body.count(b"\n"):
        yield f"{name} has CR but no LF between lines, which joins them: only LF and CRLF end a row"
    if content.format is None and _JSON_DOCUMENT.match(start):
        yield f"{name} looks like JSON, but is read as text: pass --format jsonl or --format text"


def _is_json_object(line: bytes) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False


def _parse(
    name: str,
    extent: Extent,
    strip_line_ends: bool,
    partition: dict[str, str | None],
    schema: Any,
    data: Bytes,
) -> Rows:
    bounds = extents.line_bounds(data)
    extents.check_line_lengths(data, bounds, name, extent)
    text = _without_line_ends(data, bounds) if strip_line_ends else Text(data, bounds)
    rows = Rows(text, lambda row: f"{name}, line {extent.first_line() + row}")
    if not partition:
        return rows
    from . import columns

    kept = columns.take_kept(columns.repeated(partition, len(text)), schema, rows.locate)
    return rows._replace(kept=kept)


def _without_line_ends(data: Bytes, bounds: NDArray[np.int64]) -> Text:
    last = bounds[1:] - 1
    has_lf = data[last] == ord("\n")
    has_cr = has_lf & (last > bounds[:-1]) & (data[last - 1] == ord("\r"))
    is_text = np.ones(len(data), np.bool_)
    is_text[last[has_lf]] = is_text[last[has_cr] - 1] = False
    removed = np.cumsum(has_lf.astype(np.int64) + has_cr)
    return Text(data[is_text], np.concatenate([[0], bounds[1:] - removed]))
