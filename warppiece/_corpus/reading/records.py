"""Where the records and cells of CSV end.

pyarrow lets a quote that is never closed swallow the rest of a file, and drops the quotes of
`"Yes" she said`. These patterns refuse both, and find the ends that let extents parse in parallel.
"""

import re
from collections.abc import Iterator

import numpy as np

from .content import BrokenStreamError

_STRIP_BYTES = 1 << 18
"""Quotes are listed for so many bytes at a time, since a huge cell may be full of them."""
_ADVICE = "pass --no-quotes if quotes are just text in this file"


class Syntax:
    """A quote opens a cell only as its first byte, and must then close it."""

    def __init__(self, delimiter: str, quotes: bool) -> None:
        self.delimiter, self.quotes = delimiter, quotes
        ends = re.escape(delimiter.encode()) + rb"\r\n"
        quoted = rb'"[^"]*+(?>(?:""[^"]*+)*)"'
        quote = rb'(?:(?<![^%b])%b(?![^%b])|(?<=[^%b])")' % (ends, quoted, ends, ends)
        rest = rb'(?>(?:[^"\r\n]*+%b)*)[^"\r\n]*+' % quote
        # Leaping from quote to quote is several times faster than going cell by cell.
        self._quoted_records = re.compile(rb'(?>(?:[^"]*+%b%b(?:\r\n|\n|\r))*)' % (quote, rest))
        self._beside_quote = np.isin(np.arange(256), list(f'{delimiter}"\r\n'.encode()))
        self._record_start = re.compile(rest)
        self._quoted = re.compile(quoted)
        bare = rb"[^%b]*+" % ends
        cell = rb"(?:(%b)(?![^%b])|(%b))" % (quoted if quotes else b"(?!)", ends, bare)
        self._cell = re.compile(cell + rb"(\r\n|[%b]|\Z)" % ends)

    def find_end(self, data: bytes, is_last: bool) -> int:
        """Where the last whole record ends."""
        # A last CR may be half of a CRLF.
        size = len(data) - (data.endswith(b"\r") and not is_last)
        if not is_last and not _last_break(data, 0, size):
            return 0
        if self.quotes and not is_last and (end := self._cut_by_parity(data, size)) is not None:
            return end
        start, quote = 0, -1
        if self.quotes:
            start = _end(self._quoted_records, data, 0, size)
            quote = data.find(b'"', start, size)
        stop = size if quote < 0 else quote
        end = _last_break(data, start, stop)
        stuck = size if quote < 0 else _end(self._record_start, data, end, size)
        if stuck == size:
            return size if is_last else end
        if self._quoted.match(data, stuck, size):
            raise BrokenStreamError(f"text follows a closing quote: {_ADVICE}", data[:stuck])
        if is_last:
            raise BrokenStreamError(f"a quote is never closed: {_ADVICE}", data[:stuck])
        return end

    def _cut_by_parity(self, data: bytes, size: int) -> int | None:
        """Faster, and without the GIL, if quotes only open and close cells in turn."""
        array = np.frombuffer(data, np.uint8, size)
        strips, is_open = [], 0
        for start in range(0, size, _STRIP_BYTES):
            strips.append((start, min(start + _STRIP_BYTES, size), is_open))
            quotes = np.flatnonzero(array[start : start + _STRIP_BYTES] == ord('"')) + start
            # At either end of the data, a quote is its own neighbour.
            outside = np.concatenate((quotes[is_open::2] - 1, quotes[1 - is_open :: 2] + 1))
            if not self._beside_quote[array.take(outside, mode="clip")].all():
                return None
            is_open = (is_open + len(quotes)) % 2
        for start, stop, is_open in reversed(strips):
            strip = array[start:stop]
            breaks = np.flatnonzero((strip == ord("\n")) | (strip == ord("\r")))
            quotes_before = np.searchsorted(np.flatnonzero(strip == ord('"')), breaks)
            if len(ends := breaks[quotes_before % 2 == is_open]):
                return start + int(ends[-1]) + 1
        return 0

    def records(self, data: bytes, start: int = 0) -> Iterator[tuple[int, int, list[bytes]]]:
        """The start, end and cells of each record, none for a blank line. Slow, and lenient."""
        while start < len(data):
            cells, end = [], start
            for found in self._cell.finditer(data, start):
                quoted, bare, mark = found.groups()
                cells.append(bare if quoted is None else quoted[1:-1].replace(b'""', b'"'))
                end = found.end()
                if mark != self.delimiter.encode():
                    break
            yield start, end, cells if data[start] not in b"\r\n" else []
            start = end


def _last_break(data: bytes, start: int, stop: int) -> int:
    """The place after the last CR or LF in a range, or else its start."""
    after_lf = max(data.rfind(b"\n", start, stop) + 1, start)
    return max(data.rfind(b"\r", after_lf, stop) + 1, after_lf)


def _end(pattern: re.Pattern[bytes], data: bytes, start: int, stop: int) -> int:
    found = pattern.match(data, start, stop)
    assert found is not None  # the patterns match the empty string
    return found.end()
