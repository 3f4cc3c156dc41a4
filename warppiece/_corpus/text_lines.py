"""Reading text with a row a line, in blocks, with no Python object for a row."""

import codecs
import sys
import warnings
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import numpy as np

from warppiece._files import line_of, open_binary, split_byte_order_mark, undecodable
from warppiece.implementations.text import Text

STANDARD_INPUT = "-"
BLOCK_BYTES = 8 << 20
MAX_ROW_BYTES = 256 << 20

# Read a row a line, these would give ids without complaint, but not those of the text in them.
_OTHER_SUFFIXES = (
    *(".arrow", ".csv", ".feather", ".json", ".jsonl", ".ndjson", ".parquet", ".tsv"),
    *(".bz2", ".gz", ".xz", ".zip", ".zst"),
)
_SIGNATURES = {
    b"\x1f\x8b": "gzip",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\xfd7zXZ": "xz",
    b"PK\x03\x04": "zip",
    b"PAR1\x15": "Parquet",
    b"ARROW1\0": "Arrow",
    b"%PDF-": "PDF",
}
_SAMPLE_BYTES = 4096


def display_name(source: str) -> str:
    return "standard input" if source == STANDARD_INPUT else source


def check_source(source: str) -> None:
    """Refuse what is plainly not a text file. It is not opened, since a pipe opens only once."""
    path = Path(source)
    if source == STANDARD_INPUT:
        return
    if not path.exists():
        raise FileNotFoundError(f"there is no file {source}")
    if path.is_dir():
        raise IsADirectoryError(f"{source} is a folder: name the files in it")
    if path.suffix.lower() in _OTHER_SUFFIXES:
        raise ValueError(
            f"{source}: {path.suffix} files are not supported, only plain text with a row a "
            "line, which can also be piped to '-'"
        )


def read_rows(source: str) -> Iterator[Text]:
    """The rows of a file or of standard input, about `BLOCK_BYTES` of them at a time.

    LF and CRLF end a row. UTF-8 is passed on unchecked, since backends check it anyway.
    """
    name = display_name(source)
    line = 1
    unfinished = bytearray()
    opened = nullcontext(sys.stdin.buffer) if source == STANDARD_INPUT else open_binary(source)
    with opened as file:
        for block in _utf8_blocks(file, name):
            first_end, last_end = block.find(b"\n"), block.rfind(b"\n")
            if len(unfinished) + (len(block) if first_end < 0 else first_end) > MAX_ROW_BYTES:
                raise ValueError(
                    f"{name}, line {line}: longer than the limit of {MAX_ROW_BYTES >> 20} MiB"
                )
            if last_end >= 0:
                text = _split_lines(b"".join((unfinished, memoryview(block)[: last_end + 1])))
                line += len(text)
                unfinished.clear()
                yield text
            unfinished += block[last_end + 1 :]
    if line == 1 and b"\r" in unfinished.rstrip():
        message = f"{name} has CR but no LF, so it is one row: only LF and CRLF end a row"
        warnings.warn(message, stacklevel=2)
    if unfinished:
        yield Text(unfinished, [0, len(unfinished)])


def _split_lines(lines: bytes) -> Text:
    """Whole lines as rows. Line ends are taken out, since an added token could match them."""
    if b"\r" in lines:
        lines = lines.replace(b"\r\n", b"\n")
    ends = np.flatnonzero(np.frombuffer(lines, np.uint8) == ord("\n"))
    return Text(lines.replace(b"\n", b""), np.concatenate([[0], ends - np.arange(len(ends))]))


def _utf8_blocks(file: BinaryIO, name: str) -> Iterator[bytes]:
    sample = file.read(_SAMPLE_BYTES)
    encoding, start = split_byte_order_mark(sample)
    if start == sample:
        _refuse_binary(sample, name)
    blocks = chain([start + file.read(BLOCK_BYTES)], iter(partial(file.read, BLOCK_BYTES), b""))
    return blocks if encoding == "utf-8" else _transcode(blocks, encoding, name)


def _refuse_binary(sample: bytes, name: str) -> None:
    for signature, kind in _SIGNATURES.items():
        if sample.startswith(signature):
            raise ValueError(f"{name} holds {kind} data, but only plain text is supported")
    # Unmarked UTF-16 is often valid UTF-8, and shows only by NULs at every other place.
    fewer, more = sorted((sample[0::2].count(0), sample[1::2].count(0)))
    if more >= max(4, len(sample) // 32, 8 * fewer):
        raise ValueError(f"{name} seems to be UTF-16 with no byte-order mark; save it as UTF-8")


def _transcode(blocks: Iterator[bytes], encoding: str, name: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)()
    lines_before = 0
    try:
        for block in blocks:
            utf8 = decoder.decode(block).encode()
            lines_before += utf8.count(b"\n")
            yield utf8
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        line = lines_before + line_of(error, encoding)
        raise undecodable(name, line, encoding, error.reason) from None
