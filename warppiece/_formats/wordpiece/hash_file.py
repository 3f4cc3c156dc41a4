"""Read a cuDF hash file, refusing a damaged one with its line and the cause.

As in cuDF, an unreadable file and a bin line without a space are RuntimeErrors, and text that is
not a number is a ValueError. So is all the damage that cuDF did not look for.
"""

import io
import re

from warppiece._files import PathLike, read_text
from warppiece.reference.cudf.hash_file import ID_BITS, HashFile, check_bin, unpack_slot

MAX_ENTRIES = 2**20
"""The most bins or slots that a file may declare: 16 times what cuDF could address."""

# Three numbers and a bin. No vocabulary starts so, as a piece holds no space.
_HASH_FILE_START = re.compile(r"(?:[ \t]*[0-9]+[ \t]*(?:\r\n?|\n)){3}[ \t]*[0-9]+[ \t]+[0-9]")


def is_hash_file(text: str) -> bool:
    return _HASH_FILE_START.match(text) is not None


def read_hash_file(path: PathLike) -> HashFile:
    try:
        text = read_text(path)
    except OSError as error:
        raise RuntimeError(str(error)) from error
    return parse_hash_file(text, name=str(path))


def parse_hash_file(text: str, name: str = "hash file") -> HashFile:
    """Errors call the text `name`. As in cuDF, whatever follows the last id is ignored."""
    lines = _Lines(text.removeprefix("\ufeff"), name)
    outer_a = lines.number("the outer hash's a", 2**64 - 1)
    outer_b = lines.number("the outer hash's b", 2**64 - 1)
    bin_count = lines.number("the number of bins", MAX_ENTRIES)
    if bin_count == 0:
        raise ValueError(lines.locate("the number of bins is 0; there must be at least one"))
    first_bin_line = lines.line_number + 1
    bins = [lines.bin(f"bin {i + 1} of {bin_count}") for i in range(bin_count)]

    slot_count = lines.number("the number of slots", MAX_ENTRIES)
    slots = [lines.number(f"slot {i + 1} of {slot_count}", 2**64 - 1) for i in range(slot_count)]
    for line_number, (coefficient, offset) in enumerate(bins, first_bin_line):
        try:
            check_bin(coefficient, offset, slot_count)
        except ValueError as error:
            raise ValueError(f"{name}, line {line_number}: {error}") from None

    hash_file = HashFile(
        outer_a,
        outer_b,
        coefficients=tuple(coefficient for coefficient, _ in bins),
        bin_offsets=tuple(offset for _, offset in bins),
        slots=tuple(slots),
        unknown_id=lines.number("the unknown token's id", 2**ID_BITS - 1),
        first_id=lines.number("the first token's id", 2**ID_BITS - 1),
        separator_id=lines.number("the separator's id", 2**ID_BITS - 1),
    )
    if not lines.ended_with_newline and _separator_may_be_cut(hash_file):
        raise ValueError(
            lines.locate(
                f"the file seems cut short inside the separator's id, {hash_file.separator_id}; "
                "if that id is right, end the line with a line break"
            )
        )
    return hash_file


def _separator_may_be_cut(hash_file: HashFile) -> bool:
    """Whether an unfinished last line, such as `10`, could be the start of another id, `102`."""
    if hash_file.get("[SEP]") == hash_file.separator_id:
        return False
    digits = str(hash_file.separator_id)
    ids = (str(unpack_slot(slot)[1]) for slot in hash_file.slots)
    return any(other != digits and other.startswith(digits) for other in ids)


class _Lines:
    """Takes lines one at a time, so that no declared size is trusted with memory."""

    def __init__(self, text: str, name: str) -> None:
        self._stream = io.StringIO(text, newline=None)
        self._name = name
        self.line_number = 0
        self.ended_with_newline = False

    def locate(self, cause: str) -> str:
        return f"{self._name}, line {self.line_number}: {cause}"

    def number(self, what: str, limit: int) -> int:
        return self._parse(self._next(what), what, limit)

    def bin(self, what: str) -> tuple[int, int]:
        line = self._next(what)
        fields = line.split(maxsplit=1)
        if len(fields) < 2:
            cause = "no space" if self.ended_with_newline else "the file is cut short"
            raise RuntimeError(
                self.locate(f"{cause}: {what} should be 'coefficient offset', not {_shown(line)}")
            )
        return (
            self._parse(fields[0], f"the coefficient of {what}", 2**64 - 1),
            self._parse(fields[1], f"the offset of {what}", 2**32 - 1),
        )

    def _next(self, what: str) -> str:
        line = self._stream.readline()
        self.line_number += 1
        if not line:
            state = "empty" if self.line_number == 1 else "cut short"
            raise ValueError(self.locate(f"the file is {state}: it ends before {what}"))
        self.ended_with_newline = line.endswith("\n")
        return line.strip()

    def _parse(self, text: str, what: str, limit: int) -> int:
        # `int` alone would take signs, underscores and the digits of other scripts.
        if not (text.isascii() and text.isdigit()):
            raise ValueError(
                self.locate(f"{what} should be an unsigned whole number, not {_shown(text)}")
            )
        digits = text.lstrip("0") or "0"
        if len(digits) > 20 or int(digits) > limit:
            raise ValueError(self.locate(f"{what} is {_shown(text)}, over the limit of {limit}"))
        return int(digits)


def _shown(text: str) -> str:
    return repr(text) if len(text) <= 40 else f"{text[:40]!r}..."
