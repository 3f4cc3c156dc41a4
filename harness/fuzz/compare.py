"""Says where a backend's answer first leaves the oracle's."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warppiece.implementations.packing.layout import IDS, LENGTHS, SAMPLES
from warppiece.implementations.ragged import Ragged
from warppiece.implementations.text import InvalidUtf8Error

from .case import Answer, Batch, Outputs
from .packing import BOUNDS

_SHOWN_CHARACTERS = 120
_SHOWN_TOKENS = 3


def difference(
    batch: Batch, expected: Answer, found: Answer, names: Mapping[int, str]
) -> str | None:
    """None if there is none."""
    if isinstance(expected, ValueError):
        if _is_same_refusal(expected, found):
            return None
        answer = f"{type(found).__name__}: {found}" if isinstance(found, ValueError) else "tokens"
        both = f"expected ValueError: {expected}\nfound    {answer}"
        if isinstance(expected, InvalidUtf8Error) and not batch.call.pairs:
            return f"{_row(batch, expected.row)}\n{both}"
        return both
    if isinstance(found, ValueError):
        return f"valid text was refused with {type(found).__name__}: {found}"
    if isinstance(expected, Ragged) and isinstance(found, Ragged):
        return _ragged_difference(batch, expected, found, names)
    if isinstance(expected, dict) and isinstance(found, dict):
        return _packed_difference(expected, found, names)
    return f"expected {type(expected).__name__}, not {type(found).__name__}"


def _packed_difference(expected: Outputs, found: Outputs, names: Mapping[int, str]) -> str | None:
    if list(found) != list(expected):
        return f"the outputs should be {list(expected)}, not {list(found)}"
    for name in sorted(expected, key=lambda name: name != BOUNDS):  # the rest are read by them
        wanted, got = expected[name], found[name]
        if (got.dtype, got.shape) != (wanted.dtype, wanted.shape):
            kind = f"{got.dtype} of shape {got.shape}"
            return f"{name} should be {wanted.dtype} of shape {wanted.shape}, not {kind}"
        if (index := _first_difference(wanted, got)) is None:
            continue
        if name in (BOUNDS, LENGTHS, SAMPLES):
            return f"{name} from output row {index}\n{_both(wanted, got, index, {})}"
        cells: slice | int
        if BOUNDS in expected:
            row = int(np.searchsorted(expected[BOUNDS], index, side="right")) - 1
            cells = slice(*expected[BOUNDS][row : row + 2])
        else:
            row = cells = index
        wanted, got = wanted[cells], got[cells]
        column = _first_difference(wanted, got) or 0
        both = _both(wanted, got, column, names if name == IDS else {})
        return f"{name} of output row {row}, from column {column}\n{both}"
    return None


def _ragged_difference(
    batch: Batch, expected: Ragged, found: Ragged, names: Mapping[int, str]
) -> str | None:
    fields = ["ids", "offsets", *(["spans", "word_starts"] if expected.spans is not None else [])]
    for field in fields:
        wanted, got = getattr(expected, field), getattr(found, field)
        if got is None or (got.dtype, got.shape[1:]) != (wanted.dtype, wanted.shape[1:]):
            kind = "None" if got is None else f"{got.dtype} of shape {got.shape}"
            return f"{field} should be {wanted.dtype} of shape {wanted.shape}, not {kind}"
    for field in fields:
        wanted, got = getattr(expected, field), getattr(found, field)
        index = _first_difference(wanted, got)
        if index is None:
            continue
        if field == "offsets":
            where = _row(batch, max(index - 1, 0))
            return f"{where}\nfrom offsets[{index}]\n{_both(wanted, got, index, {})}"
        row = int(np.searchsorted(expected.offsets[1:-1], index, side="right"))
        where = f"{_row(batch, row)}\n{field} from its token {index - expected.offsets[row]}"
        return f"{where}\n{_both(wanted, got, index, names if field == 'ids' else {})}"
    if found.slow_rows > expected.slow_rows:
        return f"{found.slow_rows} rows took the slow path, but {expected.slow_rows} are rare"
    return None


def show(text: bytes) -> str:
    """Short, and in ASCII, so that invisible characters show."""
    string = text.decode(errors="surrogateescape")
    string = re.sub(r"(?s)(.)\1{19,}", lambda run: f"{run[1]}<x{len(run[0])}>", string)
    if len(string) <= _SHOWN_CHARACTERS:
        return ascii(string)
    half = _SHOWN_CHARACTERS // 2
    return f"{string[:half]!a}...{string[-half:]!a} ({len(text):,} bytes)"


def _is_same_refusal(expected: ValueError, found: Answer) -> bool:
    if not isinstance(expected, InvalidUtf8Error):
        return type(found) is type(expected) and str(found) == str(expected)
    if isinstance(found, InvalidUtf8Error):
        return found.args == expected.args
    return isinstance(found, ValueError) and bool(re.search(rf"\brow {expected.row}\b", str(found)))


def _first_difference(wanted: NDArray[Any], got: NDArray[Any]) -> int | None:
    if wanted.dtype == np.bool_:  # junk may be true without being 1
        wanted, got = wanted.view(np.uint8), got.view(np.uint8)
    common = min(len(wanted), len(got))
    differing = np.nonzero(wanted[:common] != got[:common])[0]
    if len(differing):
        return int(differing[0])
    return None if len(wanted) == len(got) else common


def _row(batch: Batch, index: int) -> str:
    if index >= batch.count:
        return f"after all {batch.count} rows"
    return f"row {index} of {batch.count}: {show(batch.row(index))}"


def _both(wanted: NDArray[Any], got: NDArray[Any], index: int, names: Mapping[int, str]) -> str:
    def some(array: NDArray[Any]) -> str:
        part = array[index : index + _SHOWN_TOKENS]
        values = (part.view(np.uint8) if part.dtype == np.bool_ else part).tolist()
        shown = [f"{v} {show(names[v].encode())}" if names and v in names else v for v in values]
        return ", ".join(map(str, shown)) or "the end"

    return f"expected {some(wanted)}\nfound    {some(got)}"
