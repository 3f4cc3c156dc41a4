"""The types of implementations/numba/language.py as Python objects, for the simulator."""

import ctypes
import operator
from collections.abc import Callable
from functools import cache
from typing import Any, ClassVar

from warppiece.implementations import structs
from warppiece.implementations.numba import language
from warppiece.implementations.structs import Integer, Pointer, declared_types

from ...emulators.errors import KernelError

_VECTOR_BYTES = 16
_CTYPES = {8: ctypes.c_uint8, 16: ctypes.c_uint16, 32: ctypes.c_uint32, 64: ctypes.c_uint64}


class Fixed(int):
    """An integer that wraps."""

    __slots__ = ()
    kind: ClassVar[Integer]
    wrap: ClassVar[Callable[[int], "Fixed"]]


@cache
def _fixed_class(kind: Integer) -> type[Fixed]:
    mask, bias = (1 << kind.bits) - 1, kind.signed << kind.bits - 1

    def wrap(value: int) -> Any:
        return value if type(value) is made else made((int.__add__(value, bias) & mask) - bias)

    namespace = {"__slots__": (), "kind": kind, "wrap": staticmethod(wrap)}
    made = type(repr(kind), (Fixed,), namespace)
    return made


def _common_wrap(left: type[Fixed], right: type) -> Callable[[int], Fixed]:
    kind = right.kind if issubclass(right, Fixed) else left.kind
    return _fixed_class(language.common_type(left.kind, kind)).wrap


_common: Callable[[type, type], Callable[[int], Fixed]] = cache(_common_wrap)


def _wrapping(name: str) -> Callable[[Fixed, int], Fixed]:
    """These give the same low bits whether or not the operands are converted first."""
    plain = getattr(int, name)
    return lambda left, right: _common(type(left), type(right))(plain(left, right))


def _comparing(name: str) -> Callable[[Fixed, int], bool]:
    plain = getattr(int, name)

    def compare(left: Fixed, right: int) -> bool:
        wrap = _common(type(left), type(right))
        return bool(plain(wrap(left), wrap(right)))

    return compare


def _dividing(name: str) -> Callable[[Fixed, int], Fixed]:
    def divide(left: Fixed, right: int) -> Fixed:
        if int(left) < 0 or int(right) <= 0:
            raise KernelError(f"{int(left)} was divided by {int(right)}")
        return _common(type(left), type(right))(getattr(int, name)(left, right))

    return divide


def _shifting(name: str) -> Callable[[Fixed, int], Fixed]:
    plain = getattr(int, name)

    def shift(value: Fixed, count: int) -> Fixed:
        if not 0 <= int(count) < value.kind.bits:
            raise KernelError(f"a {value.kind} was shifted by {int(count)}")
        return type(value).wrap(plain(value, count))

    return shift


def _define_operators() -> None:
    families = {
        _wrapping: "add radd sub rsub mul rmul and rand or ror xor rxor",
        _comparing: "lt le eq ne ge gt",
        _dividing: "floordiv mod",
        _shifting: "lshift rshift",
    }
    for family, names in families.items():
        for name in names.split():
            setattr(Fixed, f"__{name}__", family(f"__{name}__"))
    Fixed.__invert__ = lambda value: value ^ -1  # type: ignore[method-assign]


_define_operators()


class Address:
    """`Cells`, which know the bounds of their buffer."""

    __slots__ = ("address", "buffer", "cell", "size")

    def __init__(self, address: int, cell: Any, buffer: range) -> None:
        self.address, self.cell, self.buffer = address, cell, buffer
        self.size = cell.bits // 8 if isinstance(cell, Integer) else _VECTOR_BYTES

    def __add__(self, cells: int) -> "Address":
        return Address(self.address + int(cells) * self.size, self.cell, self.buffer)

    def __getitem__(self, index: int) -> Any:
        found = self._memory(index)
        if isinstance(self.cell, Integer):
            return _loader(self.cell)(found.value)
        return constructor(self.cell)(*found)

    def __setitem__(self, index: int, value: Any) -> None:
        if isinstance(self.cell, Integer):
            self._memory(index).value = value
        else:
            self._memory(index)[:] = value

    def _memory(self, index: int) -> Any:
        address, buffer = self.address + int(index) * self.size, self.buffer
        if address < buffer.start or address + self.size > buffer.stop or address % self.size:
            place = f"byte {address - buffer.start} of a buffer of {len(buffer)}"
            raise KernelError(f"{self.size} bytes at {place} are out of bounds or misaligned")
        return _ctype(self.cell).from_address(address)


@cache
def _ctype(cell: Any) -> Any:
    if isinstance(cell, Integer):
        return _CTYPES[cell.bits]
    return _CTYPES[8 * _VECTOR_BYTES // len(cell._fields)] * len(cell._fields)


@cache
def _loader(cell: Integer) -> Callable[[int], Fixed]:
    return _fixed_class(language.loaded_type(cell)).wrap


def converter(kind: Any) -> Callable[[Any], Any]:
    """What happens to a value that is passed where `kind` is declared."""
    if isinstance(kind, Integer):
        return _fixed_class(kind).wrap
    if isinstance(kind, Pointer):
        return lambda cells: Address(cells.address, kind.cell, cells.buffer)
    return bool if kind is bool else lambda value: value


@cache
def constructor(record: Any) -> Callable[..., Any]:
    converters = [converter(kind) for kind in declared_types(record).values()]
    return lambda *fields: record._make(map(operator.call, converters, fields))


def _atomic(combine: Callable[[int, int], int]) -> Callable[[Address, int, int], Any]:
    def update(cells: Address, index: int, value: int) -> Any:
        old = cells[index]
        cells[index] = combine(old, _loader(cells.cell)(value))
        return old

    return update


def _extreme(choose: Callable[[int, int], int]) -> Callable[[int, int], int]:
    # Adding zero times each operand gives the result their common type.
    return lambda left, right: choose(left, right) + 0 * left + 0 * right


def _shared_cells(array: Any) -> Address:
    start = array.ctypes.data
    return Address(start, structs.UINT8, range(start, start + array.nbytes))


BUILT_INS = {"min": _extreme(min), "max": _extreme(max)}
FUNCTIONS: dict[Any, Any] = {
    **{function: converter(kind) for function, kind in language.CONVERSIONS.items()},
    language.native: int,
    language.address_of: lambda cells: converter(structs.UINT64)(cells.address),
    language.shared_cells: _shared_cells,
    language.atomic_add: _atomic(operator.add),
    language.atomic_and: _atomic(operator.and_),
    language.atomic_or: _atomic(operator.or_),
    language.atomic_max: _atomic(max),
}
"""What stands in for each function that exists only in a kernel."""
