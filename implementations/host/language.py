"""The dialect of the host's kernels. It imports no Numba: extension.py teaches it to that.

Numba's own arrays count references, wrap negative indices, and yield unsigned numbers that turn
into floats when they meet signed ones. A kernel sees a NumPy array as `Cells` instead: a pointer
and a length, from which every load gives an int64. With NUMBA_BOUNDSCHECK=1 each access is checked.
"""

from collections.abc import Callable, Iterable
from typing import Annotated, Any, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])

ASCII_BLOCK = 32
UTF8_BLOCK = 16
SET_BLOCK = 64
UTF8_SPILL = 6
LEAST_BLOCK = 16
COMPARED_BYTES = 32

IS_INLINED: dict[Callable[..., Any], bool] = {}
"""Every function that a kernel may call."""


def compiled(function: Function) -> Function:
    IS_INLINED[function] = False
    return function


def inlined(function: Function) -> Function:
    IS_INLINED[function] = True
    return function


class Cells(Protocol):
    """A contiguous, one-dimensional array of integers."""

    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> int: ...
    def __setitem__(self, index: int, value: int, /) -> None: ...


Bytes: TypeAlias = Annotated[Cells, np.uint8]
UInt16s: TypeAlias = Annotated[Cells, np.uint16]
Int32s: TypeAlias = Annotated[Cells, np.int32]
UInt32s: TypeAlias = Annotated[Cells, np.uint32]
Int64s: TypeAlias = Annotated[Cells, np.int64]


def load_eight_bytes(cells: Cells, index: int) -> int:
    """The bytes from `cells[index]` on as one number, however they are aligned."""
    raise NotImplementedError


def store_eight_bytes(cells: Cells, index: int, value: int) -> None:
    raise NotImplementedError


def copy_cells(target: Cells, to: int, source: Cells, start: int, count: int) -> None:
    """With a constant `count`, this is a vector move or two."""
    raise NotImplementedError


def ascii_set(members: Iterable[int]) -> NDArray[np.uint8]:
    """For `bytes_in_set`: a byte for each low half of a character, and a bit for each high one."""
    table = np.zeros(16, np.uint8)
    for code in members:
        table[code & 15] |= 1 << (code >> 4)
    return table


@inlined
def is_in_set(byte: int, members: Cells) -> bool:
    return members[byte & 15] >> (byte >> 4) & 1 != 0


def bytes_in_set(data: Cells, start: int, members: Cells) -> int:
    """A bit for each of `SET_BLOCK` bytes, which is set if it is in that `ascii_set`."""
    raise NotImplementedError


def copy_ascii(target: Cells, to: int, source: Cells, start: int) -> int:
    """Copies `ASCII_BLOCK` cells to bytes. Returns a bit for each that is not ASCII."""
    raise NotImplementedError


def store_utf8(target: Cells, to: int, source: Cells, start: int) -> int:
    """Encodes `UTF8_BLOCK` code points with no branch. Returns their end, or -1 for a surrogate.

    It overwrites up to `UTF8_SPILL` bytes after that end.
    """
    raise NotImplementedError


def utf8_size(source: Cells, start: int, count: int) -> int:
    """The bytes that the first `count` of the `ASCII_BLOCK` code points from `start` on take."""
    raise NotImplementedError


def least_cell(cells: Cells, start: int) -> int:
    """The first least of `LEAST_BLOCK` cells of 32 bits, each below 2**28: value << 32 | index."""
    raise NotImplementedError


def prefetch(cells: Cells, index: int) -> None:
    """Start to bring `cells[index]` into the cache, without waiting for it."""
    raise NotImplementedError


def lowest_bit(mask: int) -> int:
    """The place of the lowest set bit."""
    raise NotImplementedError


def highest_bit(mask: int) -> int:
    raise NotImplementedError


def differing_bytes(first: Cells, at: int, second: Cells, start: int) -> int:
    """A bit for each of the `COMPARED_BYTES` from `first[at]` and `second[start]` on."""
    raise NotImplementedError


def non_ascii_bytes(cells: Cells, start: int) -> int:
    """A bit for each of the `ASCII_BLOCK` bytes from `start` on."""
    raise NotImplementedError


def load_shared(cells: Cells, index: int) -> int:
    """Eight aligned bytes that other threads write. No other load is moved across it."""
    raise NotImplementedError


def store_shared(cells: Cells, index: int, value: int) -> None:
    """A thread that loads this value also sees all that was stored before it."""
    raise NotImplementedError


def replace_shared(cells: Cells, index: int, old: int, new: int) -> bool:
    """Stores `new` if the eight bytes are still `old`, in one step and before any later store."""
    raise NotImplementedError


def prefetch_to_write(cells: Cells, index: int) -> None:
    """As `prefetch`, but it also takes the line from the caches of other cores."""
    raise NotImplementedError
