"""The typing and lowering of language.py, through Numba's extension interfaces."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import config, extending, types
from numba.core import boxing, cgutils
from numba.core.typing import templates

from .language import (
    ASCII_BLOCK,
    COMPARED_BYTES,
    IS_INLINED,
    LEAST_BLOCK,
    SET_BLOCK,
    UTF8_BLOCK,
    Function,
    bytes_in_set,
    copy_ascii,
    copy_cells,
    differing_bytes,
    highest_bit,
    least_cell,
    load_eight_bytes,
    load_shared,
    lowest_bit,
    non_ascii_bytes,
    prefetch,
    prefetch_to_write,
    replace_shared,
    store_eight_bytes,
    store_shared,
    store_utf8,
    utf8_size,
)

OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
"""A kernel allocates nothing and raises nothing."""

_INT64 = ir.IntType(64)
_SHUFFLED = 16
_BYTES_SUBCLASS = 1 << 27  # among the flags of a type, in CPython's stable interface
_UTF8_FORMS = (0x80, 0x80C0), (0x800, 0x8080E0), (0x10000, 0x808080F0)
"""For two, three and four bytes: the least code point, and the marker bits from last to first."""

_registered: set[Callable[..., Any]] = set()


def register_functions() -> None:
    """Tell Numba of those that have been declared since the last call."""
    for function in IS_INLINED.keys() - _registered:
        extending.register_jitable(forceinline=IS_INLINED[function], **OPTIONS)(function)
        _registered.add(function)


class CellsType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Cells({dtype})")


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


class RecordType(types.NamedTuple):  # type: ignore[misc]
    """A kernel's argument, which may come as a tuple or `Frozen`."""


def _unbox_record(record: RecordType, value: Any, unboxer: Any) -> Any:
    context, builder, python = unboxer.context, unboxer.builder, unboxer.pyapi
    kind = context.get_value_type(record)
    found = cgutils.alloca_once(builder, kind)
    is_error = cgutils.alloca_once_value(builder, cgutils.false_bit)
    with builder.if_else(_is_bytes(builder, python, value)) as (frozen, otherwise):
        with frozen:
            size = cgutils.alloca_once(builder, python.py_ssize_t)
            start = cgutils.alloca_once(builder, python.cstring)
            python.bytes_as_string_and_size(value, start, size)
            wanted = python.py_ssize_t(context.get_abi_sizeof(kind))
            with builder.if_else(builder.icmp_signed("==", builder.load(size), wanted)) as fits:
                with fits[0]:
                    words = builder.bitcast(builder.load(start), kind.as_pointer())
                    builder.store(builder.load(words, align=1), found)
                with fits[1]:
                    name = record.instance_class.__name__
                    python.err_set_string("PyExc_TypeError", f"this is not a frozen {name}")
                    builder.store(cgutils.true_bit, is_error)
        with otherwise:
            native = boxing.unbox_tuple(record, value, unboxer)
            builder.store(native.value, found)
            builder.store(native.is_error, is_error)
    return extending.NativeValue(builder.load(found), is_error=builder.load(is_error))


def _is_bytes(builder: Any, python: Any, value: Any) -> Any:
    kind = ir.FunctionType(python.ulong, [python.pyobj])
    get_flags = cgutils.get_or_insert_function(builder.module, kind, "PyType_GetFlags")
    flags = builder.call(get_flags, [python.get_type(value)])
    return cgutils.is_not_null(builder, builder.and_(flags, flags.type(_BYTES_SUBCLASS)))


extending.register_model(RecordType)(extending.models.TupleModel)
extending.unbox(RecordType)(_unbox_record)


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

    def load_bytes(self, index: Any, count: int) -> Any:
        kind = ir.VectorType(cgutils.int8_t, count)
        address = self.address(index, count // self.cell_bytes)
        return self._builder.load(self._builder.bitcast(address, kind.as_pointer()), align=1)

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


@_primitive(bytes_in_set, types.int64, CellsType, types.Integer, CellsType)
def _bytes_in_set(builder: Any, data: _Memory, start: Any, members: _Memory) -> Any:
    table, found = builder.load(members.vector(_INT64(0), _SHUFFLED), align=1), _INT64(0)
    high_bits = table.type([1 << high if high < 8 else 0 for high in range(_SHUFFLED)])
    for part in map(_INT64, range(0, SET_BLOCK, _SHUFFLED)):
        block = builder.load(data.vector(builder.add(start, part), _SHUFFLED), align=1)
        columns = _shuffle(builder, table, builder.and_(block, _each(block, 15)))
        wanted = _shuffle(builder, high_bits, builder.lshr(block, _each(block, 4)))
        is_member = _at_least(builder, builder.and_(columns, wanted), 1)
        found = builder.or_(found, builder.shl(_bits(builder, is_member), part))
    return found


def _shuffle(builder: Any, table: Any, indices: Any) -> Any:
    """LLVM makes one instruction of this, where the processor has one."""
    found = table.type(ir.Undefined)
    for lane in map(_INT64, range(table.type.count)):
        index = builder.zext(builder.extract_element(indices, lane), _INT64)
        found = builder.insert_element(found, builder.extract_element(table, index), lane)
    return found


@_primitive(copy_ascii, types.int64, CellsType, types.Integer, CellsType, types.Integer)
def _copy_ascii(builder: Any, target: _Memory, to: Any, source: _Memory, start: Any) -> Any:
    block = builder.load(source.vector(start, ASCII_BLOCK), align=1)
    if source.cell_bytes > 1:  # saturated, a byte still tells whether its cell was ASCII
        most = _each(block, 0xFF)
        block = builder.select(builder.icmp_unsigned("<", block, most), block, most)
        block = builder.trunc(block, ir.VectorType(target.cell, ASCII_BLOCK))
    builder.store(block, target.vector(to, ASCII_BLOCK), align=1)
    return _bits(builder, _at_least(builder, block, 0x80))


@_primitive(store_utf8, types.int64, CellsType, types.Integer, CellsType, types.Integer)
def _store_utf8(builder: Any, target: _Memory, to: Any, source: _Memory, start: Any) -> Any:
    codes = _load_codes(builder, source, start, UTF8_BLOCK)
    each = partial(_each, codes)
    encoded, sizes, digits = codes, each(1), builder.and_(codes, each(0x3F))
    for size, (least, markers) in enumerate(_UTF8_FORMS, start=2):
        digit = builder.and_(builder.lshr(codes, each(6 * (size - 1))), each(0x3F))
        digits = builder.or_(builder.shl(digits, each(8)), digit)
        needs_it = _at_least(builder, codes, least)
        encoded = builder.select(needs_it, builder.or_(digits, each(markers)), encoded)
        sizes = builder.add(sizes, builder.zext(needs_it, codes.type))

    # Closing the gap between neighbours halves the stores.
    first, second = _neighbours(builder, encoded)
    first_size, second_size = _neighbours(builder, sizes)
    pairs = builder.or_(first, builder.shl(second, builder.mul(first_size, _each(first, 8))))
    pair_sizes = builder.add(first_size, second_size)
    for pair in map(_INT64, range(UTF8_BLOCK // 2)):
        builder.store(builder.extract_element(pairs, pair), target.eight_bytes(to), align=1)
        to = builder.add(to, builder.extract_element(pair_sizes, pair))

    surrogates = builder.icmp_unsigned("==", builder.and_(codes, each(~0x7FF)), each(0xD800))
    return builder.select(cgutils.is_null(builder, _bits(builder, surrogates)), to, _INT64(-1))


@_primitive(utf8_size, types.int64, CellsType, types.Integer, types.Integer)
def _utf8_size(builder: Any, source: _Memory, start: Any, count: Any) -> Any:
    codes = _load_codes(builder, source, start, ASCII_BLOCK)
    counted = builder.sub(builder.shl(_INT64(1), count), _INT64(1))
    size = count
    for least, _ in _UTF8_FORMS:
        longer = _bits(builder, _at_least(builder, codes, least))
        size = builder.add(size, builder.ctpop(builder.and_(longer, counted)))
    return size


def _load_codes(builder: Any, source: _Memory, start: Any, count: int) -> Any:
    block = builder.load(source.vector(start, count), align=1)
    return builder.zext(block, ir.VectorType(cgutils.int32_t, count))


def _neighbours(builder: Any, vector: Any) -> tuple[Any, Any]:
    """The even and the odd lanes of 32 bits, each widened to 64."""
    both = builder.bitcast(vector, ir.VectorType(_INT64, vector.type.count // 2))
    return builder.and_(both, _each(both, 0xFFFFFFFF)), builder.lshr(both, _each(both, 32))


def _each(vector: Any, value: int) -> Any:
    """A vector of the same type, with `value` in each lane."""
    return vector.type([value] * vector.type.count)


def _at_least(builder: Any, vector: Any, value: int) -> Any:
    return builder.icmp_unsigned(">=", vector, _each(vector, value))


def _bits(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(flags.type.count)), _INT64)


@_primitive(least_cell, types.int64, CellsType, types.Integer)
def _least_cell(builder: Any, cells: _Memory, start: Any) -> Any:
    block = builder.load(cells.vector(start, LEAST_BLOCK), align=1)
    lanes = block.type(list(range(LEAST_BLOCK)))
    tagged = builder.or_(builder.mul(block, _each(block, LEAST_BLOCK)), lanes)
    kind = ir.FunctionType(cells.cell, [block.type])
    name = f"llvm.vector.reduce.umin.v{LEAST_BLOCK}i32"
    least = builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [tagged])
    least, size = builder.zext(least, _INT64), _INT64(LEAST_BLOCK)
    value, index = builder.udiv(least, size), builder.add(start, builder.urem(least, size))
    return builder.or_(builder.shl(value, _INT64(32)), index)


@_primitive(differing_bytes, types.int64, CellsType, types.Integer, CellsType, types.Integer)
def _differing_bytes(builder: Any, first: _Memory, at: Any, second: _Memory, start: Any) -> Any:
    blocks = first.load_bytes(at, COMPARED_BYTES), second.load_bytes(start, COMPARED_BYTES)
    return _bits(builder, builder.icmp_unsigned("!=", *blocks))


@_primitive(non_ascii_bytes, types.int64, CellsType, types.Integer)
def _non_ascii_bytes(builder: Any, cells: _Memory, start: Any) -> Any:
    return _bits(builder, _at_least(builder, cells.load_bytes(start, ASCII_BLOCK), 0x80))


@_primitive(load_shared, types.int64, CellsType, types.Integer)
def _load_shared(builder: Any, cells: _Memory, index: Any) -> Any:
    builder.fence("acquire")
    return builder.load_atomic(cells.eight_bytes(index), "acquire", align=8)


@_primitive(store_shared, types.none, CellsType, types.Integer, types.Integer)
def _store_shared(builder: Any, cells: _Memory, index: Any, value: Any) -> None:
    builder.store_atomic(value, cells.eight_bytes(index), "release", align=8)


@_primitive(replace_shared, types.boolean, CellsType, types.Integer, types.Integer, types.Integer)
def _replace_shared(builder: Any, cells: _Memory, index: Any, old: Any, new: Any) -> Any:
    outcome = builder.cmpxchg(cells.eight_bytes(index), old, new, "acquire")
    builder.fence("release")
    return builder.extract_value(outcome, 1)


@_primitive(prefetch_to_write, types.none, CellsType, types.Integer)
def _prefetch_to_write(builder: Any, cells: _Memory, index: Any) -> None:
    _prefetch(builder, cells, index, to_write=True)


@_primitive(prefetch, types.none, CellsType, types.Integer)
def _prefetch(builder: Any, cells: _Memory, index: Any, to_write: bool = False) -> None:
    address = builder.bitcast(cells.address(index), cgutils.voidptr_t)
    purpose, to_every_level, as_data = map(cgutils.int32_t, (int(to_write), 3, 1))
    operands = address, purpose, to_every_level, as_data
    kind = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
    builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), operands)


@_primitive(lowest_bit, types.int64, types.Integer)
def _lowest_bit(builder: Any, mask: Any) -> Any:
    return builder.cttz(mask, cgutils.false_bit)


@_primitive(highest_bit, types.int64, types.Integer)
def _highest_bit(builder: Any, mask: Any) -> Any:
    return builder.sub(_INT64(63), builder.ctlz(mask, cgutils.false_bit))
