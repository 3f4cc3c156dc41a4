"""The structs that GPU kernels take, each declared once as a named tuple with C's types.

The host packs them from that, Numba compiles against it, and CUDA C++'s and Triton's declarations
are made from it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from struct import Struct
from typing import Annotated, Any, Protocol, TypeAlias, TypeVar, cast, get_type_hints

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

Table32: TypeAlias = Annotated[Cells[int], Pointer(UINT32, constant=True)]
Table64: TypeAlias = Annotated[Cells[int], Pointer(UINT64, constant=True)]

RECORDS: list[Any] = []


class RecordClass(type):
    """Keeps Numba from taking a record for an ordinary named tuple."""


def record(named_tuple: type[Cell]) -> type[Cell]:
    """Make a `NamedTuple` a struct. A kernel makes one from all its fields, in order."""
    fields = cast(Any, named_tuple)._fields  # which Triton looks for in the class itself
    namespace = {"__slots__": (), "__module__": named_tuple.__module__, "_fields": fields}
    marked = RecordClass(named_tuple.__name__, (named_tuple,), namespace)
    RECORDS.append(marked)
    return cast(type[Cell], marked)


@cache
def declared_types(declared: Any) -> dict[str, Any]:
    """Of a record's fields, or of a function's arguments and "return"."""
    hints = get_type_hints(declared, include_extras=True)
    return {name: getattr(hint, "__metadata__", [hint])[0] for name, hint in hints.items()}


def filled(record: type[Cell], **fields: int) -> Cell:
    """On the host, where a pointer is an address. Fields that are left out are 0."""
    return record(**dict.fromkeys(cast(Any, record)._fields, 0) | fields)


def pack(filled: tuple[Any, ...]) -> bytes:
    """As a launch takes it."""
    return layout_of(type(filled)).pack(*filled)


def packer(record: Any, **fixed: int) -> Callable[..., bytes]:
    """`pack(filled(record, **fixed, **more))` as a function of `more`, in a third of the time."""
    usual, pack_values = filled(record, **fixed)._asdict(), layout_of(record).pack
    return lambda **more: pack_values(*(usual | more).values())


def pack_fields(*fields: int) -> bytes:
    """A struct whose fields all have 64 bits."""
    return _layout_of_words(len(fields)).pack(*fields)


@cache
def layout_of(record: Any) -> Struct:
    codes = {INT32: "i", UINT32: "I", INT64: "q"}
    kinds = declared_types(record).values()
    return Struct("".join(codes.get(kind, "Q") for kind in kinds) + "0Q")  # padded as in C


@cache
def _layout_of_words(fields: int) -> Struct:
    return Struct(f"{fields}q")
