"""What the kernel needs of the machine and Numba does not offer.

Numba's own arrays count references, wrap negative indices, and yield unsigned numbers that turn
into floats when they meet signed ones. The kernel sees a NumPy array as `Cells` instead: a pointer
and a length, from which every load gives an int64. With NUMBA_BOUNDSCHECK=1 each access is checked.
"""

import operator
from collections.abc import Callable
from typing import Annotated, Any, Protocol, TypeAlias, TypeVar, cast

from llvmlite import ir
from numba import config, extending, types
from numba.core import cgutils
from numba.core.typing import templates

Function = TypeVar("Function", bound=Callable[..., Any])

OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
"""The kernel allocates nothing and raises nothing."""

ASCII_BLOCK = 16

_INT64 = ir.IntType(64)


def compiled(function: Function) -> Function:
    """Make a function callable from the kernel."""
    return cast(Function, extending.register_jitable(**OPTIONS)(function))


def inlined(function: Function) -> Function:
    return cast(Function, extending.register_jitable(forceinline=True, **OPTIONS)(function))


class Cells(Protocol):
    """A contiguous, one-dimensional array of integers."""

    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> int: ...
    def __setitem__(self, index: int, value: int, /) -> None: ...


class CellsType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Cells({dtype})")


Bytes: TypeAlias = Annotated[Cells, CellsType(types.uint8)]
Int32s: TypeAlias = Annotated[Cells, CellsType(types.int32)]
UInt32s: TypeAlias = Annotated[Cells, CellsType(types.uint32)]
Int64s: TypeAlias = Annotated[Cells, CellsType(types.int64)]


def load_eight_bytes(cells: Cells, index: int) -> int:
    """The bytes from `cells[index]` on as one number, however they are aligned."""
    raise NotImplementedError


def store_eight_bytes(cells: Cells, index: int, value: int) -> None:
    raise NotImplementedError


def copy_cells(target: Cells, to: int, source: Cells, start: int, count: int) -> None:
    """With a constant `count`, this is a vector move or two."""
    raise NotImplementedError


def copy_ascii(target: Cells, to: int, source: Cells, start: int) -> int:
    """Copies `ASCII_BLOCK` cells to bytes, and says how many come before one that is not ASCII."""
    raise NotImplementedError


def prefetch(cells: Cells, index: int) -> None:
    """Start to bring `cells[index]` into the cache, without waiting for it."""
    raise NotImplementedError


def lowest_bit(mask: int) -> int:
    """The place of the lowest set bit."""
    raise NotImplementedError


def highest_bit(mask: int) -> int:
    raise NotImplementedError


class _CellsModel(extending.models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, cells: CellsType) -> None:
        members = [("data", types.CPointer(cells.dtype)), ("length", types.int64)]
        super().__init__(manager, cells, members)


def _unbox_cells(cells: CellsType, value: Any, unboxer: Any) -> Any:
    array_type = types.Array(cells.dtype, 1, "C", readonly=True)
    native = unboxer.unbox(array_type, value)
    array = unboxer.context.make_array(array_type)(unboxer.context, unboxer.builder, native.value)
    pair = cgutils.make_anonymous_struct(unboxer.builder, (array.data, array.nitems))
    return extending.NativeValue(pair, is_error=native.is_error)


extending.register_model(CellsType)(_CellsModel)
extending.unbox(CellsType)(_unbox_cells)


def _primitive(
    function: Callable[..., Any], result: Any, *parameters: Any
) -> Callable[[Function], Function]:
    """Compile calls of `function` with the decorated emitter. Any integer passes for an int64."""

    def register(emit: Function) -> Function:
        class Template(templates.AbstractTemplate):  # type: ignore[misc]
            key = function

            def generic(self, arguments: Any, _keywords: Any) -> Any:
                pairs = list(zip(arguments, parameters, strict=False))
                if not all(isinstance(given, wanted) for given, wanted in pairs):
                    return None
                return result(*(a if kind is CellsType else types.int64 for a, kind in pairs))

        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            operands = [
                _Memory(context, builder, kind, value) if isinstance(kind, CellsType) else value
                for kind, value in zip(signature.args, values, strict=True)
            ]
            return emit(builder, *operands) or context.get_dummy_value()

        templates.infer_global(function)(Template)
        extending.lower_builtin(function, *parameters)(lower)
        return emit

    return register


class _Memory:
    """`Cells` while code is being generated."""

    def __init__(self, context: Any, builder: Any, cells: CellsType, value: Any) -> None:
        self._context, self._builder = context, builder
        self._data, self.length = cgutils.unpack_tuple(builder, value, 2)
        self.cell = ir.IntType(cells.dtype.bitwidth)
        self.cell_bytes = cells.dtype.bitwidth // 8
        self.signed = cells.dtype.signed

    def address(self, index: Any, count: Any = 1) -> Any:
        """Where `count` cells from `index` on lie."""
        builder = self._builder
        if config.BOUNDSCHECK:
            end = builder.add(index, _INT64(count) if isinstance(count, int) else count)
            before = builder.icmp_signed("<", index, _INT64(0))
            beyond = builder.icmp_signed(">", end, self.length)
            with cgutils.if_unlikely(builder, builder.or_(before, beyond)):
                self._context.call_conv.return_user_exc(builder, IndexError, ("out of bounds",))
        return builder.gep(self._data, [index])

    def vector(self, index: Any, count: int) -> Any:
        kind = ir.VectorType(self.cell, count)
        return self._builder.bitcast(self.address(index, count), kind.as_pointer())

    def eight_bytes(self, index: Any) -> Any:
        return self._builder.bitcast(self.address(index, 8 // self.cell_bytes), _INT64.as_pointer())


@_primitive(len, types.int64, CellsType)
def _length(_builder: Any, cells: _Memory) -> Any:
    return cells.length


@_primitive(operator.getitem, types.int64, CellsType, types.Integer)
def _load(builder: Any, cells: _Memory, index: Any) -> Any:
    widen = builder.sext if cells.signed else builder.zext
    return widen(builder.load(cells.address(index), align=1), _INT64)


@_primitive(operator.setitem, types.none, CellsType, types.Integer, types.Integer)
def _store(builder: Any, cells: _Memory, index: Any, value: Any) -> None:
    builder.store(builder.trunc(value, cells.cell), cells.address(index))


@_primitive(load_eight_bytes, types.int64, CellsType, types.Integer)
def _load_eight_bytes(builder: Any, cells: _Memory, index: Any) -> Any:
    return builder.load(cells.eight_bytes(index), align=1)


@_primitive(store_eight_bytes, types.none, CellsType, types.Integer, types.Integer)
def _store_eight_bytes(builder: Any, cells: _Memory, index: Any, value: Any) -> None:
    builder.store(value, cells.eight_bytes(index), align=1)


@_primitive(
    copy_cells, types.none, CellsType, types.Integer, CellsType, types.Integer, types.Integer
)
def _copy(builder: Any, target: _Memory, to: Any, source: _Memory, start: Any, count: Any) -> None:
    places = target.address(to, count), source.address(start, count)
    cgutils.raw_memcpy(builder, *places, count, target.cell_bytes)


@_primitive(copy_ascii, types.int64, CellsType, types.Integer, CellsType, types.Integer)
def _copy_ascii(builder: Any, target: _Memory, to: Any, source: _Memory, start: Any) -> Any:
    block = builder.load(source.vector(start, ASCII_BLOCK), align=1)
    place = target.vector(to, ASCII_BLOCK)
    builder.store(builder.trunc(block, ir.VectorType(target.cell, ASCII_BLOCK)), place, align=1)
    beyond = builder.icmp_unsigned(">=", block, block.type([0x80] * ASCII_BLOCK))
    mask = builder.bitcast(beyond, ir.IntType(ASCII_BLOCK))
    return builder.zext(builder.cttz(mask, cgutils.false_bit), _INT64)


@_primitive(prefetch, types.none, CellsType, types.Integer)
def _prefetch(builder: Any, cells: _Memory, index: Any) -> None:
    address = builder.bitcast(cells.address(index), cgutils.voidptr_t)
    to_read, to_every_level, as_data = map(cgutils.int32_t, (0, 3, 1))
    operands = address, to_read, to_every_level, as_data
    kind = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
    builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), operands)


@_primitive(lowest_bit, types.int64, types.Integer)
def _lowest_bit(builder: Any, mask: Any) -> Any:
    return builder.cttz(mask, cgutils.false_bit)


@_primitive(highest_bit, types.int64, types.Integer)
def _highest_bit(builder: Any, mask: Any) -> Any:
    return builder.sub(_INT64(63), builder.ctlz(mask, cgutils.false_bit))
