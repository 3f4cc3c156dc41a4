"""The types that the kernel is written in. extension.py teaches them to Numba.

Numba widens all integer arithmetic to 64 bits, which a GPU pays for twice over, and its arrays
carry a shape and strides and test each index for being negative. So the kernel's annotations are
binding, as in C: an argument, a result or a field is converted to the type that it is declared as.

- Arithmetic wraps at the width of the wider operand, and is unsigned if the widths are equal and
  either is. A plain integer takes the type of the other operand, and a shift that of its left one.
- `//` and `%` are for values that are not negative.
- `Cells` are a bare pointer into one address space. A narrow cell loads as an `I32`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Protocol, TypeAlias, TypeVar, cast, get_type_hints

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])
Cell = TypeVar("Cell")

GLOBAL, SHARED = 1, 3
"""NVVM's numbers for the address spaces."""


@dataclass(frozen=True)
class Integer:
    bits: int
    signed: bool

    def __repr__(self) -> str:
        return f"{'I' if self.signed else 'U'}{self.bits}"


@dataclass(frozen=True)
class Pointer:
    cell: Any
    """An `Integer`, or a record of 16 bytes that is aligned and moves in one instruction."""
    space: int = GLOBAL
    constant: bool = False
    """Whether nothing writes there during a launch, so that it may use the read-only cache."""


class Cells(Protocol[Cell]):
    def __getitem__(self, index: int, /) -> Cell: ...
    def __setitem__(self, index: int, value: Cell, /) -> None: ...
    def __add__(self, cells: int, /) -> "Cells[Any]": ...


UINT8, UINT16 = Integer(8, False), Integer(16, False)
INT32, UINT32 = Integer(32, True), Integer(32, False)
INT64, UINT64 = Integer(64, True), Integer(64, False)

I32: TypeAlias = Annotated[int, INT32]
U32: TypeAlias = Annotated[int, UINT32]
I64: TypeAlias = Annotated[int, INT64]
U64: TypeAlias = Annotated[int, UINT64]

DECLARED: list[Any] = []
"""Every device function and record."""


def device(function: Function) -> Function:
    """Make a function callable from a kernel. It is always inlined."""
    DECLARED.append(function)
    return function


class RecordClass(type):
    """Keeps Numba from taking a record for an ordinary named tuple."""


def record(named_tuple: type[Cell]) -> type[Cell]:
    """Make a `NamedTuple` a struct. A kernel makes one from all its fields, in order."""
    namespace = {"__slots__": (), "__module__": named_tuple.__module__}
    marked = RecordClass(named_tuple.__name__, (named_tuple,), namespace)
    DECLARED.append(marked)
    return cast(type[Cell], marked)


@cache
def declared_types(declared: Any) -> dict[str, Any]:
    """Of a record's fields, or of a function's arguments and "return"."""
    hints = get_type_hints(declared, include_extras=True)
    return {name: getattr(hint, "__metadata__", [hint])[0] for name, hint in hints.items()}


def common_type(left: Integer, right: Integer) -> Integer:
    return max(left, right, key=lambda integer: (integer.bits, not integer.signed))


def loaded_type(cell: Any) -> Any:
    return INT32 if cell in (UINT8, UINT16) else cell


def struct_dtype(record: Any) -> np.dtype[Any]:
    """The layout of a record of integers and addresses."""
    fields = {
        name: UINT64 if isinstance(kind, Pointer) else kind
        for name, kind in declared_types(record).items()
    }
    layout = [(name, f"{'i' if it.signed else 'u'}{it.bits // 8}") for name, it in fields.items()]
    return np.dtype(layout, align=True)


def pack_struct(record: Any, **fields: int) -> bytes:
    """A record as a launch takes it. Fields left out are 0."""
    struct = np.zeros(1, struct_dtype(record))
    for name, value in fields.items():
        struct[name] = value
    return struct.tobytes()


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
