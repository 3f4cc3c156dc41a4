"""Reading text files as people save them."""

import codecs
import os
import re
from pathlib import Path
from typing import BinaryIO, TypeAlias

PathLike: TypeAlias = str | os.PathLike[str]

MAX_FILE_BYTES = 256 << 20
"""The most that `read_text` takes: over 100 times multilingual BERT's tokenizer.json."""

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
# `Path` makes one slash of a URI's two, and then only a well-known scheme tells it from a folder.
_URI = re.compile(r"[a-z][a-z0-9+.:-]+://|(s3a?|gc?s|abfss?|hdfs|dbfs|hf|https?|file):/", re.I)


def refuse_uri(name: PathLike, advice: str) -> None:
    if _URI.match(os.fspath(name)):
        raise ValueError(f"{os.fspath(name)} is a URI, but only local paths are taken: {advice}")


def open_binary(path: PathLike) -> BinaryIO:
    """`path` opened for reading, or an OSError whose message is a plain sentence."""
    if Path(path).is_dir():
        raise IsADirectoryError(f"{path} is a folder, not a file")
    try:
        return Path(path).open("rb")
    except OSError as error:
        raise type(error)(f"cannot read {path}: {error.strerror}") from None


def split_byte_order_mark(start: bytes) -> tuple[str, bytes]:
    """The encoding of a file that begins with `start`, and `start` without its mark."""
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if start.startswith(mark):
            return encoding, start[len(mark) :]
    return "utf-8", start


def undecodable(name: PathLike, line: int, encoding: str, reason: str) -> ValueError:
    """The error for bytes that are not text."""
    label = encoding.upper().removesuffix("-LE").removesuffix("-BE")
    return ValueError(f"{name}, line {line}: not valid {label} ({reason}); save the file as UTF-8")


def line_of(error: UnicodeDecodeError, encoding: str) -> int:
    """The line, from 1, of the bytes being decoded at which `error` arose."""
    return error.object[: error.start].decode(encoding).count("\n") + 1


def read_text(path: PathLike) -> str:
    """The text of a file in UTF-8, or in UTF-16 or UTF-32 with a byte-order mark.

    The mark is dropped, and line ends are left as they are.
    """
    with open_binary(path) as file:
        data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise ValueError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    encoding, data = split_byte_order_mark(data)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        raise undecodable(path, line_of(error, encoding), encoding, error.reason) from None
