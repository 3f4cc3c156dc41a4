"""What the parsers owe for any input: a result that works, or an error that names the file."""

import re
import tempfile
import warnings
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from warppiece._formats.wordpiece.hash_file import parse_hash_file, read_hash_file
from warppiece._huggingface.tokenizer import Tokenizer

from .case import FileCase
from .damaged_files import HASH_FILE, FileKind

_SAMPLE = "Hello <new> worlds [MASK] é中"

WANTED_FILE_CLASSES = {f"{kind}: {end}" for kind in FileKind for end in ("read", "refused")}


class ParserError(AssertionError):
    """A parser broke its promise without raising anything unexpected."""


def check_files(case: FileCase) -> str:
    """The class of the case, such as "vocab.txt: refused". Any exception is a finding."""
    with tempfile.TemporaryDirectory() as name, warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        folder = Path(name)
        for file, content in case.files.items():
            (folder / file).write_bytes(content)
        if HASH_FILE in case.files:
            kind, was_read = FileKind.HASH_FILE, _check_hash_file(folder / HASH_FILE)
        else:
            kind = FileKind.VOCAB_TXT if "vocab.txt" in case.files else FileKind.TOKENIZER_JSON
            was_read = _check_tokenizer(folder)
    return f"{kind}: {'read' if was_read else 'refused'}"


def _check_hash_file(path: Path) -> bool:
    try:
        table = read_hash_file(path)
    except (ValueError, RuntimeError) as error:
        _require_clear(error, rf"{re.escape(str(path))}, line \d+: .{{10,500}}")
        return False
    if parse_hash_file(table.to_text()) != table:
        raise ParserError("the table changes when it is written and read again")
    ids = {None, *(slot & 0xFFFF for slot in table.slots)}
    if not ids.issuperset(map(table.get, ["", *_SAMPLE.split()])):
        raise ParserError("the table gives an id that it does not hold")
    return True


def _check_tokenizer(folder: Path) -> bool:
    try:
        tokenizer = Tokenizer.from_pretrained(folder, backend="reference")
    except ValueError as error:
        _require_clear(error, rf"{re.escape(str(folder))}.{{10,700}}")
        return False
    if len(tokenizer.encode_ragged([_SAMPLE])) != 1:
        raise ParserError("one row did not give one row")
    tables = tokenizer._encoder.backend.tables
    tables.on_device(_require_filled)
    return True


def _require_filled(table: NDArray[Any]) -> int:
    if not len(table):
        raise ParserError("one of the kernels' tables is empty")
    return 0


def _require_clear(error: Exception, pattern: str) -> None:
    if not re.fullmatch(pattern, str(error)):
        raise ParserError(f"not one short line that names the file: {str(error)!a:.300}") from error
