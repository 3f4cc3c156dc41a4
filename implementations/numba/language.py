"""The dialect that the kernel is written in, over ../structs.py. extension.py teaches it to Numba.

Numba widens all integer arithmetic to 64 bits, which a GPU pays for twice over, and its arrays
carry a shape and strides and test each index for being negative. So the kernel's annotations are
binding, as in C: an argument, a result or a field is converted to the type that it is declared as.

- Arithmetic wraps at the width of the wider operand, and is unsigned if the widths are equal and
  either is. A plain integer takes the type of the other operand, and a shift that of its left one.
- `//` and `%` are for values that are not negative.
- `Cells` are a bare pointer into one address space. A narrow cell loads as an `I32`.
- A parameter that is declared as anything else, such as `AnyContext` or a `Callable`, takes the
  type of its argument. Its function is then a template, compiled once for each set of types.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from ..structs import INT32, INT64, U64, UINT8, UINT16, UINT32, UINT64, Cells, Integer

Function = TypeVar("Function", bound=Callable[..., Any])
AnyContext = TypeVar("AnyContext", bound=Any)
"""A model's `Context`: it has a `chunk`, `tables`, a `tile` and a `variant` that is constant."""
AnyTables = TypeVar("AnyTables", bound=Any)
"""A model's `DeviceTables`."""

DEVICE_FUNCTIONS: list[Any] = []


def device(function: Function) -> Function:
    """Make a function callable from a kernel. It is always inlined."""
    DEVICE_FUNCTIONS.append(function)
    return function


def common_type(left: Integer, right: Integer) -> Integer:
    return max(left, right, key=lambda integer: (integer.bits, not integer.signed))


def loaded_type(cell: Any) -> Any:
    return INT32 if cell in (UINT8, UINT16) else cell


# The rest exist only in a kernel.


def i32(value: int) -> int:
    raise NotImplementedError


def u32(value: int) -> int:
    raise NotImplementedError


def i64(value: int) -> int:
    raise NotImplementedError


def u64(value: int) -> int:
    raise NotImplementedError


CONVERSIONS = {i32: INT32, u32: UINT32, i64: INT64, u64: UINT64}


def native(value: int) -> int:
    """As Numba's own integer of the same width, to pass to one of `numba.cuda`'s functions."""
    raise NotImplementedError


def address_of(cells: Cells[Any]) -> U64:
    raise NotImplementedError


def shared_cells(array: Any) -> Cells[Any]:
    """The bytes of a `cuda.shared.array`."""
    raise NotImplementedError


def atomic_add(cells: Cells[int], index: int, value: int) -> int:
    """Returns what the cell held before, as the others do."""
    raise NotImplementedError


def atomic_and(cells: Cells[int], index: int, value: int) -> int:
    raise NotImplementedError


def atomic_or(cells: Cells[int], index: int, value: int) -> int:
    raise NotImplementedError


def atomic_max(cells: Cells[int], index: int, value: int) -> int:
    """For unsigned cells."""
    raise NotImplementedError
