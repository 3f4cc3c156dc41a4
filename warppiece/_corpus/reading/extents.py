"""Dividing text into extents of whole records."""

import threading
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from warppiece._files import open_binary

from .content import BrokenStreamError, Content, Read, Stream
from .model import Piece

MAX_ROW_BYTES = 256 << 20
LEAST_ROW_BYTES = 16
"""What a shorter row counts for in a block, since each row takes memory of its own."""
SAMPLE_BYTES = 1 << 20
"""How much of a file's start is looked at for its columns."""

_SCAN_BYTES = 2 << 20
_PROBE_BYTES = 1 << 14
_OPEN_QUOTE = ", since a quote is not closed: pass --no-quotes if quotes are just text in this file"

Bytes: TypeAlias = NDArray[np.uint8]
FindEnd = Callable[[bytes, bool], int]
"""Where the last whole record of some bytes ends, given whether they are the file's last."""

_buffers = threading.local()


class Extent(NamedTuple):
    read: Callable[[], Bytes]
    """Its bytes, which last until the same thread reads another extent."""
    first_line: Callable[[], int]
    """For messages. It may be slow."""
    size: int
    """Its share of the file's bytes."""


def line_extents(content: Content, piece: Piece, size: int) -> Iterator[Extent]:
    """Of a plain file only their ends are found here, so that many threads can read it."""
    if not content.is_plain:
        yield from streamed_extents(content, piece, size, _last_line_end)
        return
    assert content.source.path is not None
    for start, stop in line_ranges(content, piece, size, for_blocks=True):
        read = partial(_read_range, content.source.path, start, stop)
        yield Extent(read, partial(_line_at, content.source.path, start), stop - start)


def line_starts(content: Content, size: int) -> list[int]:
    """Where pieces of a plain file may start."""
    return [start for start, _ in line_ranges(content, Piece(content.source), size)][1:]


def line_ranges(
    content: Content, piece: Piece, size: int, for_blocks: bool = False
) -> Iterator[tuple[int, int]]:
    start, end = max(piece.start, content.start), piece.stop or content.source.size or 0
    while start < end:
        content.file.seek(start)
        wanted = _fitted(size, content.file.read) if for_blocks else size
        target = min(start + wanted, end) - 1
        stop = _line_end_from(content.file, target, end)
        if stop is None:
            assert content.source.path is not None
            raise too_long(content.source.name, _line_at(content.source.path, target))
        yield start, stop
        start = stop


def streamed_extents(
    content: Content, piece: Piece, size: int, find_end: FindEnd, skip: int = 0
) -> Iterator[Extent]:
    """Extents read here, in order. The file's first `skip` bytes are left out."""
    stream, lines, position = content.stream, 0, piece.start
    if content.is_plain:
        assert content.source.path is not None
        start = max(piece.start, content.start + skip)
        stream = _range_stream(content.file, start, piece.stop or content.source.size or 0)
        line_after = partial(_line_at, content.source.path, start)
    else:
        line_after = partial(int.__add__, 1 + stream.read(skip).count(b"\n"))

    wanted = 0
    while True:
        try:
            wanted = wanted or _fitted(size, stream.peek)
            data = stream.peek(wanted)
            end = find_end(data, len(data) < wanted)
        except BrokenStreamError as error:
            raise error.at(content.source.name, line_after(lines)) from None
        if not data:
            return
        if not end:
            if wanted > MAX_ROW_BYTES + 1:
                # Only a quote can carry a record past the end of a line.
                advice = _OPEN_QUOTE if data.find(b"\n", 0, MAX_ROW_BYTES) >= 0 else ""
                raise too_long(content.source.name, line_after(lines), advice)
            wanted = min(4 * wanted, MAX_ROW_BYTES + 2)
            continue
        stream.skip(end)
        extent = np.frombuffer(data, np.uint8, end)
        share = end if content.is_plain else content.position() - position
        yield Extent(extent.view, partial(line_after, lines), share)
        lines, position, wanted = lines + _count_lines(extent), position + share, 0


def line_bounds(data: Bytes) -> NDArray[np.int64]:
    """0 and the end of each line, its LF included."""
    bounds = [np.zeros(1, np.int64), np.flatnonzero(data == ord("\n")) + 1]
    if len(data) and data[-1] != ord("\n"):
        bounds.append(np.array([len(data)]))
    return np.concatenate(bounds)


def check_line_lengths(data: Bytes, bounds: NDArray[np.int64], name: str, extent: Extent) -> None:
    if len(data) > MAX_ROW_BYTES:
        lengths = np.diff(bounds) - (data[bounds[1:] - 1] == ord("\n"))
        if lengths.max() > MAX_ROW_BYTES:
            raise too_long(name, extent.first_line() + int((lengths > MAX_ROW_BYTES).argmax()))


def too_long(name: str, line: int, advice: str = "") -> ValueError:
    limit = f"{MAX_ROW_BYTES >> 20} MiB"
    return ValueError(f"{name}, line {line}: longer than the limit of {limit}{advice}")


def sample(content: Content, find_end: FindEnd | None = None) -> bytes:
    """The whole records at the start, without consuming them: two lines at least."""
    wanted = SAMPLE_BYTES
    while True:
        data = content.stream.peek(wanted)
        is_all = len(data) < wanted
        whole = data[: (find_end or _last_line_end)(data, is_all)]
        if is_all or len(whole.splitlines()) > 1:
            return whole
        most = len(whole) + MAX_ROW_BYTES + 2
        if wanted >= most:
            raise too_long(content.source.name, 1 + bool(whole))
        wanted = min(4 * wanted, most)


def _fitted(size: int, peek: Read) -> int:
    """`size`, or less if the lines ahead are short."""
    if size <= _PROBE_BYTES:
        return size
    ahead = peek(_PROBE_BYTES)
    weight = LEAST_ROW_BYTES * (ahead.count(b"\n") or ahead.count(b"\r"))
    return size * _PROBE_BYTES // max(weight, _PROBE_BYTES)


def _last_line_end(data: bytes, is_last: bool) -> int:
    return len(data) if is_last else data.rfind(b"\n") + 1


def _line_end_from(file: BinaryIO, start: int, end: int) -> int | None:
    """The end of the line that holds byte `start`, or None if that is past the limit."""
    position = file.seek(start)
    while position - start <= MAX_ROW_BYTES:
        data = file.read(min(_PROBE_BYTES, end - position))
        if not data:
            return end
        if (found := data.find(b"\n")) >= 0:
            return position + found + 1
        position += len(data)
    return None


def _read_range(path: Path, start: int, stop: int) -> Bytes:
    size = stop - start
    # Each thread keeps its buffer, since fresh pages cost more than the copy into them.
    buffer: Bytes | None = getattr(_buffers, "buffer", None)
    if buffer is None or len(buffer) < size:
        buffer = _buffers.buffer = np.empty(size + size // 8, np.uint8)
    with path.open("rb") as file:
        file.seek(start)
        if file.readinto(buffer[:size].data) != size:
            raise _shrank(path)
    return buffer[:size]


def _range_stream(file: BinaryIO, start: int, stop: int) -> Stream:
    def read(size: int) -> bytes:
        size = max(min(size, stop - file.tell()), 0)
        if len(data := file.read(size)) != size:
            raise _shrank(file.name)
        return data

    file.seek(start)
    return Stream(read)


def _shrank(path: object) -> ValueError:
    return ValueError(f"{path} became shorter while it was being read")


def _line_at(path: Path, position: int, later_lines: int = 0) -> int:
    line = 1 + later_lines
    with open_binary(path) as file:
        while data := file.read(min(_SCAN_BYTES, position - file.tell())):
            line += _count_lines(np.frombuffer(data, np.uint8))
    return line


def _count_lines(data: Bytes) -> int:
    return int(np.count_nonzero(data == ord("\n")))
