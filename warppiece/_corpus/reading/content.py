"""The bytes of a source, with compression and any other encoding than UTF-8 undone."""

import codecs
import io
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO

from warppiece._files import open_binary, split_byte_order_mark

from ..extras import require
from .model import ARROW, PARQUET, Source
from .sources import COMPRESSED_SUFFIXES

_SNIFFED_BYTES = 4096
_COMPRESSED_BYTES = 1 << 16
_ZSTD_BYTES = 1 << 20
"""Given to pyarrow at once. By itself it would take the GIL for every 64 KiB."""
_STEP_BYTES = 1 << 18
"""Decompressed at once. A fault is placed to within one step."""
_LARGE_STEP_BYTES = 4 << 20
_COMPRESSIONS = {
    rb"\x1f\x8b": "gzip",
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": "zstd",
    rb"BZh[1-9](1AY&SY|\x17rE8P)": "bz2",
    rb"\xfd7zXZ\0": "lzma",
}
_BINARY_FORMATS = {rb"PAR1\x15": PARQUET, rb"ARROW1\0|\xff\xff\xff\xff": ARROW}
_REFUSED = {
    rb"PK\x03\x04": "a zip archive or a spreadsheet: unpack it, or save it as CSV",
    rb"\xd0\xcf\x11\xe0": "an Office document: save it as CSV or text",
    rb"(?s).{257}ustar(\x0000|  \0)": "a tar archive: unpack it",
    rb"7z\xbc\xaf\x27\x1c|Rar!\x1a\x07|\x04\x22\x4d\x18": "a 7z, RAR or LZ4 archive: unpack it",
    rb"%PDF-\d": "a PDF: extract its text",
    rb"\x93NUMPY": "a NumPy array, not text",
    rb"version https://git-lfs\S+\r?\noid ": "a Git LFS pointer, not the data: run `git lfs pull`",
}

Read = Callable[[int], bytes]
"""Gives about so many bytes, and none only at the end."""


class BrokenStreamError(ValueError):
    """The bytes end in a fault. Whoever counts the lines adds where."""

    def __init__(self, problem: str, before: bytes = b"") -> None:
        super().__init__(problem)
        self.before = before
        """The good bytes ahead of the fault that were not handed over."""

    def at(self, name: str, first_line: int) -> ValueError:
        line = first_line + self.before.count(b"\n")
        return ValueError(f"{name}, line {line}: {self}")


class Stream:
    """Bytes that can be looked at before they are read."""

    def __init__(self, read: Read) -> None:
        self._read, self._ahead = read, b""

    def peek(self, size: int) -> bytes:
        """The next `size` bytes, or all that are left."""
        parts, have = [self._ahead], len(self._ahead)
        try:
            while have < size and (more := self._read(size - have)):
                parts.append(more)
                have += len(more)
        except BrokenStreamError as error:
            error.before = b"".join((*parts, error.before))
            raise
        self._ahead = b"".join(filter(None, parts))
        return self._ahead[:size]

    def skip(self, size: int) -> None:
        self._ahead = self._ahead[size:]

    def read(self, size: int) -> bytes:
        data = self.peek(size)
        self.skip(size)
        return data


class Content:
    """An open source."""

    def __init__(self, source: Source, file: BinaryIO) -> None:
        self.source, self.file = source, file
        self.stream = Stream(file.read)
        self.is_plain = bool(source.size)
        """Whether `stream` is the file's own bytes from `start` on, so that seeking works too."""
        self.start = 0
        if compression := _sniff(self.stream, _COMPRESSIONS):
            if compression == "zstd" and source.size:
                self.stream = Stream(_in_large_steps(file, compression, source.name))
            else:
                self.stream = Stream(_decompressor(self.stream, compression, source.name))
            self.is_plain = False
            if _sniff(self.stream, _COMPRESSIONS):
                raise ValueError(f"{source.name} is compressed twice: unpack it once")
        elif Path(source.name).suffix.lower() in COMPRESSED_SUFFIXES:
            raise ValueError(f"{source.name} is cut short, or is not compressed as its name says")
        if refusal := _sniff(self.stream, _REFUSED):
            raise ValueError(f"{source.name} is {refusal}")
        self.format = _sniff(self.stream, _BINARY_FORMATS) or source.format

    def decode(self, encoding: str | None) -> None:
        """Make `stream` UTF-8. A byte-order mark wins over `encoding`."""
        sample = self.stream.peek(_SNIFFED_BYTES)
        marked, rest = split_byte_order_mark(sample)
        self.start = len(sample) - len(rest)
        self.stream.skip(self.start)
        if not self.start and encoding is None:
            _refuse_unmarked_utf16(sample, self.source.name)
        encoding = codecs.lookup(marked if self.start else encoding or marked).name
        if encoding not in ("utf-8", "utf-8-sig"):  # which backends check anyway
            self.stream = Stream(_transcoder(self.stream, encoding))
            self.is_plain = False

    def position(self) -> int:
        """How far the file has been read, for the progress bar."""
        return self.file.tell() if self.source.size else 0


@contextmanager
def open_content(source: Source) -> Iterator[Content]:
    with nullcontext(sys.stdin.buffer) if source.path is None else open_binary(source.path) as file:
        try:
            yield Content(source, file)
        except BrokenStreamError as error:  # met while looking at the start
            raise error.at(source.name, 1) from None


def not_text(encoding: str, reason: str) -> str:
    label = encoding.upper().removesuffix("-LE").removesuffix("-BE")
    return f"not valid {label} ({reason}): name the file's encoding, as in --encoding cp1252"


def _sniff(stream: Stream, signatures: dict[bytes, str]) -> str | None:
    start = stream.peek(_SNIFFED_BYTES)
    return next((kind for pattern, kind in signatures.items() if re.match(pattern, start)), None)


def _refuse_unmarked_utf16(sample: bytes, name: str) -> None:
    # It is often valid UTF-8, and shows only by NULs at every other place.
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    if max(even, odd) >= max(4, len(sample) // 32, 8 * min(even, odd)):
        raise ValueError(
            f"{name} seems to be UTF-16 with no byte-order mark: pass --encoding "
            f"utf-16-{'be' if even > odd else 'le'}"
        )
    if b"\0\0\0" in sample[:4] and 2 * (even + odd) >= len(sample) > even + odd:
        raise ValueError(f"{name} seems to be binary, or UTF-32 with no mark: pass --encoding")


class _File(io.RawIOBase):
    """A `Stream` as the decompressors want it."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        return self._stream.read(size)


def _in_large_steps(file: BinaryIO, kind: str, name: str) -> Read:
    """Each step queues for the GIL. After a fault the file is read again, to place it closely."""

    def from_the_start(step: int) -> Read:
        file.seek(0)
        return _decompressor(Stream(file.read), kind, name, step)

    quick, done = from_the_start(_LARGE_STEP_BYTES), 0
    careful: Read | None = None

    def read(size: int) -> bytes:
        nonlocal careful, done
        if careful is None:
            with suppress(BrokenStreamError):
                data = quick(size)
                done += len(data)
                return data
            careful = from_the_start(_STEP_BYTES)
            while done and (data := careful(done)):
                done -= len(data)
        return careful(size)

    return read


def _decompressor(stream: Stream, kind: str, name: str, step: int = _STEP_BYTES) -> Read:
    faults: tuple[type[Exception], ...] = (EOFError, OSError, zlib.error)
    if kind == "zstd":
        pa = require("pyarrow", f"reading {name}")
        read: Any = pa.input_stream(_File(stream), kind, buffer_size=_ZSTD_BYTES).read
    elif kind == "gzip":
        read = import_module(kind).open(_File(stream)).read1  # which keeps what precedes a fault
    elif kind == "bz2":
        read = _every_member(stream, import_module(kind).BZ2Decompressor)
    else:
        lzma = import_module(kind)
        read = _every_member(stream, partial(lzma.LZMADecompressor, lzma.FORMAT_XZ))
        faults += (lzma.LZMAError,)

    def checked(size: int) -> bytes:
        try:
            return bytes(read(min(size, step)))
        except faults as error:
            if getattr(error, "errno", None):  # the disk's fault, not the archive's
                raise
            raise BrokenStreamError(f"the archive is cut short or damaged ({error})") from None

    return checked


def _every_member(stream: Stream, new_decompressor: Callable[[], Any]) -> Read:
    """`bz2.open` and `lzma.open` take a damaged member after the first for the end of the file."""
    member = new_decompressor()

    def read(size: int) -> bytes:
        nonlocal member
        while True:
            data = b""
            if member.eof:
                data = member.unused_data.lstrip(b"\0")  # padding
                while not data:
                    if not (more := stream.read(_COMPRESSED_BYTES)):
                        return b""
                    data = more.lstrip(b"\0")
                member = new_decompressor()
            elif member.needs_input and not (data := stream.read(_COMPRESSED_BYTES)):
                raise EOFError("it has no end mark")
            if found := member.decompress(data, size):
                return bytes(found)

    return read


def _transcoder(stream: Stream, encoding: str) -> Read:
    decoder = codecs.getincrementaldecoder(encoding)()

    def read(size: int) -> bytes:
        while True:
            try:
                data = stream.read(size)
            except BrokenStreamError as error:
                error.before = error.before.decode(encoding, "replace").encode()
                raise
            try:
                text = decoder.decode(data, final=not data)
            except UnicodeDecodeError as error:
                before = error.object[: error.start].decode(encoding, "replace").encode()
                raise BrokenStreamError(not_text(encoding, error.reason), before) from None
            except UnicodeError as error:
                raise BrokenStreamError(not_text(encoding, str(error))) from None
            if text or not data:
                return text.encode(errors="surrogatepass")

    return read
