"""JSON Lines: an object a line."""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json

from warppiece._corpus.reading import chunks, columns
from warppiece._corpus.reading.chunks import Bytes, Chunk
from warppiece._corpus.reading.content import Content, not_text
from warppiece._corpus.reading.model import Block, Piece, Request, Rows

_SHAPE = "JSON Lines has one object on each line; pass --format text to encode lines as they are"
_RECORD_START = re.compile(rb"[ \t\r\n]*(\{|\Z)")
_STRING_OR_NAN = re.compile(rb'("[^"\\]*+(?>(?:\\.[^"\\]*+)*)"?)|NaN')


def blocks(content: Content, piece: Piece, request: Request) -> Iterator[Block]:
    name = content.source.name
    start = content.stream.peek(chunks.SAMPLE_BYTES)
    if not _RECORD_START.match(start):  # said at once, since an array may be one huge line
        raise ValueError(f"{name}, line 1: not a JSON object. {_SHAPE}")
    if not start.strip() and len(start) < chunks.SAMPLE_BYTES:
        return
    values = _sampled_values(name, chunks.sample(content))
    parser = _Parser(name, values, request)
    for chunk in chunks.line_chunks(content, piece, request.block_bytes):
        yield Block(chunk.read, partial(parser.parse, chunk), chunk.size, parser.found_schema)


def _sampled_values(name: str, sample: bytes) -> dict[str, list[Any]]:
    values: dict[str, list[Any]] = {}
    for number, line in enumerate(sample.splitlines(), 1):
        if line.strip():
            for key, value in _load(f"{name}, line {number}", line).items():
                values.setdefault(key, []).append(value)
    return values


def _load(where: str, line: bytes) -> dict[str, Any]:
    try:
        record = json.loads(line.decode())
    except UnicodeDecodeError as error:
        raise ValueError(f"{where}: {not_text('utf-8', error.reason)}") from None
    except (ValueError, RecursionError) as error:
        reason = getattr(error, "msg", error)
        raise ValueError(f"{where}: not valid JSON ({reason}). {_SHAPE}") from None
    if not isinstance(record, dict):
        raise ValueError(f"{where}: not a JSON object. {_SHAPE}")
    return record


class _Parser:
    """Types are settled once, from the file's start, or each chunk would infer its own."""

    def __init__(self, name: str, values: dict[str, list[Any]], request: Request) -> None:
        self._name, self._request = name, request
        keys = list(values)
        kinds = [set(map(type, values[key])) for key in keys]
        is_text = [str in seen or seen == {type(None)} for seen in kinds]  # text may follow nulls
        choice = columns.choose(name, keys, is_text, request.options)
        self._text, self._kept = keys[choice.text], [keys[index] for index in choice.kept]

        types = [self._infer(key, values[key]) for key in self._kept]
        self.found_schema = columns.kept_schema(request.options, types)
        types = [
            columns.fill_nulls(kind) for kind in (request.schema.types if request.schema else types)
        ]
        self._schema = columns.kept_schema(request.options, types)
        self._fields = dict(zip(self._kept, types, strict=True)) | {self._text: pa.string()}
        # Keys that are not asked for are ignored, but those inside a kept object must be noticed.
        self._others = "infer" if any("struct<" in str(kind) for kind in types) else "ignore"

    def parse(self, chunk: Chunk, data: Bytes) -> Rows:
        bounds = chunks.line_bounds(data)
        chunks.check_line_lengths(data, bounds, self._name, chunk)

        def line(index: int) -> bytes:
            return data[bounds[index] : bounds[index + 1]].tobytes()

        def where(index: int) -> str:
            return f"{self._name}, line {chunk.first_line() + index}"

        def locate(row: int) -> str:
            filled = [index for index in range(len(bounds) - 1) if line(index).strip()]
            return where(filled[min(row, len(filled) - 1)] if filled else 0)

        # pyarrow takes a bare `null` for a row, or crashes on it.
        for index in np.flatnonzero(data[bounds[:-1]] != ord("{")).tolist():
            if not _RECORD_START.match(line(index)):
                _load(where(index), line(index))
        try:
            table = self._read(data)
        except pa.ArrowException:
            index = columns.first_failure(len(bounds) - 1, lambda n: self._reads(data[: bounds[n]]))
            raise self._explain(where(index), line(index)) from None
        if table[self._text].null_count:
            self._refuse_other_spellings(data, lambda at: where(data[:at].tobytes().count(b"\n")))
        kept = [table[key] for key in self._kept]
        return columns.take_rows(table[self._text], kept, self._schema, self._request, locate)

    def _refuse_other_spellings(self, data: Bytes, where: Callable[[int], str]) -> None:
        """The key in another letter case would pass for a missing one, and its row for empty."""
        text, key = data.tobytes(), re.escape(self._text.encode())
        for found in re.finditer(rb'"(?!%b")(?i:%b)"\s*:' % (key, key), text):
            start, stop = text.rfind(b"\n", 0, found.start()) + 1, text.find(b"\n", found.end())
            record = _load(self._name, text[start:] if stop < 0 else text[start:stop])
            if self._text not in record and columns.matches(list(record), self._text):
                raise ValueError(f"{where(start)}: the key {self._text!r} has another letter case")

    def _read(self, data: Bytes) -> Any:
        try:
            return self._read_strictly(data)
        except pa.ArrowInvalid:
            # Python writes pandas' missing values as NaN, which is not JSON.
            if b"NaN" not in (text := data.tobytes()):
                raise
            text = _STRING_OR_NAN.sub(lambda found: found[1] or b"null", text)
            return self._read_strictly(np.frombuffer(text, np.uint8))

    def _read_strictly(self, data: Bytes) -> Any:
        schema = pa.schema(self._fields)
        table = pyarrow.json.read_json(
            pa.BufferReader(pa.py_buffer(data)),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(data) + 1),
            pyarrow.json.ParseOptions(schema, unexpected_field_behavior=self._others),
        )
        for field in schema:
            if table[field.name].type != field.type:
                raise pa.ArrowInvalid(f"{field.name!r} has a key that it lacked at the start")
        return table

    def _reads(self, data: Bytes) -> bool:
        try:
            self._read(data)
        except pa.ArrowException:
            return False
        return True

    def _explain(self, where: str, line: bytes) -> ValueError:
        value = _load(where, line).get(self._text)
        if not isinstance(value, str | None):
            return ValueError(
                f"{where}: {self._text!r} is {json.dumps(value)[:40]}, not a string: put it in "
                "quotes, or pass another --column"
            )
        if value and re.search("[\ud800-\udfff]", value):
            return ValueError(f"{where}: the text has a lone surrogate, which is not Unicode")
        reason = "a value has another type than on earlier lines"
        try:
            self._read(np.frombuffer(line, np.uint8))
        except pa.ArrowException as error:
            reason = re.sub(r" in row \d+", "", str(error))
        hint = " (a kept column has the type of its first values)" if self._kept else ""
        return ValueError(f"{where}: {reason}{hint}")

    def _infer(self, key: str, values: list[Any]) -> Any:
        try:
            return pa.array(values).type
        except (pa.ArrowException, OverflowError, UnicodeError) as error:
            raise ValueError(f"{self._name}: cannot --keep {key!r} as one type: {error}") from None
