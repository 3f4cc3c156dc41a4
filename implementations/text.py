"""Rows of text as backends see them: UTF-8 bytes and offsets."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from .arrays import Array, array_module, beside, is_on_device, to_host

_DLPACK_HOST_DEVICES = (1, 3)  # ordinary and pinned host memory
_LONGEST_CHARACTER = 4
_MOST_UNUSED_BYTES = 1 << 16


class Text:
    """Row `r` is the UTF-8 in `data[offsets[r]:offsets[r + 1]]`.

    `data` is bytes or a one-dimensional array of them, and `offsets` holds one integer more than
    there are rows. NumPy, CuPy and DLPack arrays are taken, and `data` is not copied if it is
    contiguous. The offsets are moved to where the data is, and checked when the text is encoded.
    """

    __slots__ = ("data", "offsets")

    def __init__(self, data: Any, offsets: Any) -> None:
        self.data: Array = _as_bytes(data)
        self.offsets: Array = _as_offsets(offsets, self.data)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __repr__(self) -> str:
        place = "device" if is_on_device(self.data) else "host"
        return f"Text({len(self)} rows, {len(self.data)} bytes on the {place})"


def ready_text(data: Array, offsets: Array) -> Text:
    """`Text` without its conversions, which take longer than encoding a short row."""
    text = Text.__new__(Text)
    text.data, text.offsets = data, offsets
    return text


def checked_on_host(text: Text) -> Text:
    """`text` on the host with sound offsets, and without any large part that no row covers.

    Batches are often cut from one buffer by slicing the offsets, and each would pay for all of it.
    """
    data, offsets = text.data, to_host(text.offsets)
    check_offsets(ready_text(data, offsets))
    begin, end = offsets.item(0), offsets.item(-1)
    if len(data) - (end - begin) > _MOST_UNUSED_BYTES:
        return ready_text(to_host(data[begin:end]), offsets - begin)
    return ready_text(to_host(data), offsets) if is_on_device(data) else text


def text_from_bytes(rows: Sequence[bytes]) -> Text:
    offsets = np.fromiter(accumulate(map(len, rows), initial=0), np.int64, len(rows) + 1)
    return ready_text(np.frombuffer(b"".join(rows), np.uint8), offsets)


def check_offsets(text: Text, rows_before: int = 0) -> None:
    """Raise a ValueError that names the first row that does not lie in the data."""
    offsets, size = text.offsets, len(text.data)
    if offsets[0] >= 0 and offsets[-1] <= size and not (offsets[1:] < offsets[:-1]).any():
        return
    offsets = to_host(offsets)
    wrong = (offsets < 0) | (offsets > size)
    wrong[1:] |= offsets[1:] < offsets[:-1]
    index = int(wrong.argmax())
    value = offsets[index]
    where = f"row {rows_before + max(index - 1, 0)} {'ends' if index else 'starts'} at {value}"
    if value > size:
        raise ValueError(f"offsets pass the end of the data: {where}, but there are {size} bytes")
    if index == 0:
        raise ValueError(f"offsets are negative: {where}")
    raise ValueError(f"offsets decrease: {where}, before its start at {offsets[index - 1]}")


class InvalidUtf8Error(ValueError):
    """A row is not UTF-8."""

    def __init__(self, row: int, byte: int, reason: str) -> None:
        super().__init__(row, byte, reason)
        self.row, self.byte, self.reason = row, byte, reason

    def __str__(self) -> str:
        return f"row {self.row} is not valid UTF-8: {self.reason} at byte {self.byte} of the row"


def decode_row(text: Text, row: int) -> str:
    begin, end = to_host(text.offsets[row : row + 2])
    try:
        return str(to_host(text.data[begin:end]).data, "utf-8")
    except UnicodeDecodeError as error:
        raise InvalidUtf8Error(row, error.start, error.reason) from None


def check_utf8(text: Text, rows: Iterable[int]) -> None:
    """Raise for the first of `rows` that is not UTF-8."""
    for row in rows:
        decode_row(text, row)


def raise_invalid_utf8(text: Text, near: int) -> None:
    """Raise for the first invalid row, which a kernel placed within a character of byte `near`."""
    positions = np.arange(near - _LONGEST_CHARACTER, near + _LONGEST_CHARACTER + 1)
    rows = np.unique(np.searchsorted(to_host(text.offsets), positions, side="right") - 1)
    check_utf8(text, rows[(rows >= 0) & (rows < len(text))].tolist())
    raise RuntimeError(f"a kernel reported invalid UTF-8 at byte {near}, but the text is valid")


def _as_array(value: Any) -> Array:
    if isinstance(value, np.ndarray):
        return value
    if isinstance(value, bytes | bytearray):
        return np.frombuffer(value, np.uint8)
    if type(value).__module__ == "cupy":
        return value
    has_dlpack = hasattr(value, "__dlpack_device__")
    if has_dlpack and value.__dlpack_device__()[0] not in _DLPACK_HOST_DEVICES:
        return _cupy().from_dlpack(value)
    if not has_dlpack and hasattr(value, "__cuda_array_interface__"):
        return _cupy().asarray(value)
    if has_dlpack and not hasattr(value, "__array__"):
        return np.from_dlpack(value)
    return np.asarray(value)


def _cupy() -> Any:
    try:
        import cupy
    except ImportError as error:
        raise ImportError("text in GPU memory needs CuPy: install the `cupy` extra") from error
    return cupy


def _as_bytes(data: Any) -> Array:
    array = _as_array(data)
    if array.ndim != 1 or array.dtype.kind not in "iuS" or array.dtype.itemsize != 1:
        raise TypeError(
            "data must be bytes or a one-dimensional array of uint8, not "
            f"{type(data).__name__} with dtype {array.dtype} and shape {array.shape}"
        )
    with beside(array):
        array = array_module(array).ascontiguousarray(array)
    return array if array.dtype == np.uint8 else array.view(np.uint8)


def _as_offsets(offsets: Any, data: Array) -> Array:
    array = _as_array(offsets)
    if array.ndim != 1 or array.size == 0:
        raise ValueError(f"offsets must be rows + 1 integers, but their shape is {array.shape}")
    if array.dtype.kind not in "iu":
        raise TypeError(f"offsets must be integers, not {array.dtype}")
    if not is_on_device(data):
        return np.require(to_host(array), np.int64, ["C", "A", "E"])
    xp = array_module(data)
    with beside(data):
        return xp.ascontiguousarray(xp.asarray(array), np.int64)
