"""The typing and lowering of language.py, through Numba's extension interfaces."""

import operator
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from llvmlite import ir
from numba.cuda import types
from numba.cuda.compiler import compile_cuda
from numba.cuda.core import imputils
from numba.cuda.descriptor import cuda_target
from numba.cuda.extending import models, register_model, typeof_impl
from numba.cuda.typeconv import Conversion
from numba.cuda.typing import templates

from .. import structs
from ..structs import Integer, Pointer, declared_types
from . import language
from .build import has_line_info
from .compatibility import load_numba_cuda

Emit = Callable[[Any, Any, Any, Any], Any]
"""Numba's lowering: from the context, builder, signature and argument values to a value."""

_ANY_GPU = (7, 5)  # Numba's IR is the same for all; NVVM is told the real one
_VECTOR_BYTES = 16

_typing, _lowering = templates.Registry(), imputils.Registry("warppiece")
_installed: set[Any] = set()


class KernelType(types.Type):  # type: ignore[misc]
    """One LLVM value."""

    def __init__(self, kind: Any, llvm: Any) -> None:
        self.kind, self.llvm = kind, llvm
        super().__init__(
            f"{kind.__module__}.{kind.__name__}" if isinstance(kind, type) else repr(kind)
        )

    @property
    def mangling_args(self) -> tuple[str, tuple[()]]:
        return type(self).__name__, ()


class IntegerType(KernelType):
    def unify(self, context: Any, other: Any) -> Any:
        return self if isinstance(other, types.Integer) else None

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.unsafe if _is_number(other) else None


class PointerType(KernelType):
    def can_convert_from(self, context: Any, other: Any) -> Any:
        same_space = isinstance(other, PointerType) and other.kind.space == self.kind.space
        return Conversion.unsafe if same_space else None


class RecordType(KernelType):
    pass


for _class in (IntegerType, PointerType, RecordType):
    register_model(_class)(lambda manager, type_: models.PrimitiveModel(manager, type_, type_.llvm))


@cache
def numba_type(kind: Any) -> Any:
    if kind in (bool, type(None)):
        return types.boolean if kind is bool else types.none
    if isinstance(kind, Integer):
        return IntegerType(kind, ir.IntType(kind.bits))
    if isinstance(kind, Pointer):
        cell = numba_type(kind.cell).llvm
        if isinstance(cell, ir.LiteralStructType):
            cell = ir.VectorType(cell.elements[0], len(cell.elements))
        return PointerType(kind, cell.as_pointer(kind.space))
    if not isinstance(kind, structs.RecordClass):
        return None
    fields = [ir.IntType(1) if it is types.boolean else it.llvm for it in _field_types(kind)]
    return RecordType(kind, ir.LiteralStructType(fields))


def compile_function(function: Any, *given: Any, inline: bool = True) -> Any:
    """Numba's result for a function, with the types that it is annotated with, or else `given`."""
    load_numba_cuda()
    for declared in (*structs.RECORDS, *language.DEVICE_FUNCTIONS):
        if declared not in _installed:
            _installed.add(declared)
            (_define_record if isinstance(declared, type) else _define_device_function)(declared)
    cuda_target.typing_context.install_registry(_typing)
    cuda_target.target_context.install_registry(_lowering)
    *arguments, result = _field_types(function)
    options = {"forceinline": inline, "lineinfo": has_line_info(), "cc": _ANY_GPU}
    return compile_cuda(function, result, given or tuple(arguments), **options)


_compile_once = cache(compile_function)


def _field_types(declared: Any) -> list[Any]:
    """None for a template's parameter."""
    return [numba_type(kind) for kind in declared_types(declared).values()]


def _is_number(type_: Any) -> bool:
    return isinstance(type_, IntegerType | types.Integer | types.Boolean)


def _define(function: Any, typer: Callable[..., Any], emit: Emit, *only_for: Any) -> None:
    """`typer` gives the types of the result and of the arguments, which Numba converts, or None."""

    def generic(_: Any, arguments: Any, keywords: Any) -> Any:
        found = None if keywords else typer(*arguments)
        return found and templates.signature(*found)

    template = type(
        "Template", (templates.AbstractTemplate,), {"key": function, "generic": generic}
    )
    _typing.register_global(function, types.Function(template))
    _lowering.lower(function, *only_for, types.VarArg(types.Any))(emit)


def _takes(result: Any, parameters: list[Any]) -> Callable[..., Any]:
    def typer(*arguments: Any) -> Any:
        if len(arguments) != len(parameters):
            return None
        taken = [declared or given for declared, given in zip(parameters, arguments, strict=True)]
        fits = all(map(cuda_target.typing_context.can_convert, arguments, taken))
        return (result, *taken) if fits else None

    return typer


def _define_device_function(function: Any) -> None:
    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        compiled = _compile_once(function, *signature.args)
        context.add_linking_libs([compiled.library])
        return context.call_internal(builder, compiled.fndesc, signature, arguments)

    *parameters, result = _field_types(function)
    _define(function, _takes(result, parameters), call)


# Records.


def _define_record(record: Any) -> None:
    def construct(context: Any, builder: Any, signature: Any, fields: Any) -> Any:
        return _join(builder, signature.return_type, fields)

    _define(record, _takes(numba_type(record), _field_types(record)), construct)


# With no type of its own, a record's class is looked up among the functions.
typeof_impl.register(structs.RecordClass)(lambda record, context: None)


def _join(builder: Any, record: RecordType, fields: Any) -> Any:
    value = record.llvm(ir.Undefined)
    for index, field in enumerate(fields):
        value = builder.insert_value(value, field, index)
    return value


@_typing.register_attr
class _Fields(templates.AttributeTemplate):  # type: ignore[misc]
    key = RecordType

    def generic_resolve(self, record: RecordType, name: str) -> Any:
        kind = declared_types(record.kind).get(name)
        return kind and numba_type(kind)


def _read_field(context: Any, builder: Any, record: RecordType, value: Any, name: str) -> Any:
    return builder.extract_value(value, record.kind._fields.index(name))


_lowering.lower_getattr_generic(RecordType)(_read_field)


# Integers.


def _resize(context: Any, builder: Any, source: Any, target: IntegerType, value: Any) -> Any:
    if isinstance(source, types.Literal):
        return target.llvm(int(source.literal_value) % (1 << target.kind.bits))
    if value.type.width >= target.kind.bits:
        return builder.trunc(value, target.llvm)
    signed = getattr(getattr(source, "kind", source), "signed", False)
    return (builder.sext if signed else builder.zext)(value, target.llvm)


for _source in (IntegerType, types.Integer, types.Boolean, types.IntegerLiteral):
    _lowering.lower_cast(_source, IntegerType)(_resize)


def _operand_type(*operands: Any) -> Any:
    kinds = [operand.kind for operand in operands if isinstance(operand, IntegerType)]
    if not kinds or not all(map(_is_number, operands)):
        return None
    return numba_type(language.common_type(kinds[0], kinds[-1]))


def _arithmetic(*operands: Any) -> Any:
    common = _operand_type(*operands)
    return common and (common, *[common] * len(operands))


def _comparison(*operands: Any) -> Any:
    common = _operand_type(*operands)
    return common and (types.boolean, *[common] * len(operands))


def _shift(value: Any, count: Any) -> Any:
    return (value, value, value) if isinstance(value, IntegerType) and _is_number(count) else None


def _instruction(name: str, context: Any, builder: Any, signature: Any, operands: Any) -> Any:
    if name == "shr":
        name = "ashr" if signature.return_type.kind.signed else "lshr"
    return getattr(builder, name)(*operands)


def _compare(symbol: str, context: Any, builder: Any, signature: Any, operands: Any) -> Any:
    left, right = (*operands, operands[0].type(0))[:2]  # a lone operand is compared with 0
    compare = builder.icmp_signed if signature.args[0].kind.signed else builder.icmp_unsigned
    return compare(symbol, left, right)


def _choose(symbol: str, context: Any, builder: Any, signature: Any, operands: Any) -> Any:
    return builder.select(_compare(symbol, context, builder, signature, operands), *operands)


def _unchanged(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return arguments[0]


def _native(value: IntegerType) -> Any:
    return types.Integer.from_bitwidth(value.kind.bits, value.kind.signed), value


_INSTRUCTIONS = {"add": "add", "sub": "sub", "mul": "mul", "floordiv": "udiv", "mod": "urem"}
_INSTRUCTIONS |= {"and": "and_", "or": "or_", "xor": "xor", "lshift": "shl", "rshift": "shr"}
_COMPARISONS = {"lt": "<", "le": "<=", "eq": "==", "ne": "!=", "ge": ">=", "gt": ">"}


def _define_integers() -> None:
    for name, instruction in _INSTRUCTIONS.items():
        typer = _shift if name.endswith("shift") else _arithmetic
        for function in (getattr(operator, f"__{name}__"), getattr(operator, f"__i{name}__")):
            _define(function, typer, partial(_instruction, instruction), IntegerType)
    _define(operator.invert, _arithmetic, partial(_instruction, "not_"), IntegerType)
    for name, symbol in _COMPARISONS.items():
        _define(
            getattr(operator, name),
            _comparison,
            partial(_compare, symbol),
            IntegerType,
            IntegerType,
        )
    _define(bool, _comparison, partial(_compare, "!="), IntegerType)
    _define(min, _arithmetic, partial(_choose, "<"), IntegerType)
    _define(max, _arithmetic, partial(_choose, ">"), IntegerType)
    for conversion, kind in language.CONVERSIONS.items():
        _define(conversion, _takes(numba_type(kind), [numba_type(kind)]), _unchanged)
    _define(language.native, _native, _unchanged)


# Pointers.


def _reinterpret(context: Any, builder: Any, source: Any, target: PointerType, value: Any) -> Any:
    return builder.bitcast(value, target.llvm)


_lowering.lower_cast(PointerType, PointerType)(_reinterpret)


def _access(result: Callable[[Any], Any]) -> Callable[..., Any]:
    """The typer of an operation on cells, an index and perhaps a value."""

    def typer(cells: Any, index: Any, *value: Any) -> Any:
        if not (isinstance(cells, PointerType) and _is_number(index)):
            return None
        # LLVM takes an index as signed, so an unsigned one is widened first.
        index = index if index == numba_type(structs.INT32) else numba_type(structs.INT64)
        return result(cells), cells, index, *[numba_type(cells.kind.cell)] * len(value)

    return typer


def _loaded(cells: PointerType) -> Any:
    return numba_type(language.loaded_type(cells.kind.cell))


def _offset(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.gep(arguments[0], [arguments[1]], inbounds=True)


def _load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    result, is_vector = signature.return_type, isinstance(signature.return_type, RecordType)
    address = _offset(context, builder, signature, arguments)
    value = builder.load(address, align=_VECTOR_BYTES if is_vector else None)
    if signature.args[0].kind.constant:
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
    if not is_vector:
        return builder.zext(value, result.llvm)
    indices = map(ir.IntType(32), range(value.type.count))
    return _join(builder, result, [builder.extract_element(value, index) for index in indices])


def _store(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    address, value = _offset(context, builder, signature, arguments), arguments[2]
    if isinstance(signature.args[2], RecordType):
        vector = address.type.pointee(ir.Undefined)
        for index in range(vector.type.count):
            field = builder.extract_value(value, index)
            vector = builder.insert_element(vector, field, ir.IntType(32)(index))
        builder.store(vector, address, align=_VECTOR_BYTES)
    else:
        builder.store(value, address)
    return context.get_dummy_value()


def _atomic(name: str, context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    address = _offset(context, builder, signature, arguments)
    return builder.atomic_rmw(name, address, arguments[2], "monotonic")


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.ptrtoint(arguments[0], signature.return_type.llvm)


def _shared_bytes(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.addrspacecast(array.data, signature.return_type.llvm)


def _define_pointers() -> None:
    _define(operator.add, _access(lambda cells: cells), _offset, PointerType)
    _define(operator.getitem, _access(_loaded), _load, PointerType)
    _define(operator.setitem, _access(lambda cells: types.none), _store, PointerType)
    _define(language.atomic_add, _access(_loaded), partial(_atomic, "add"))
    _define(language.atomic_and, _access(_loaded), partial(_atomic, "and"))
    _define(language.atomic_or, _access(_loaded), partial(_atomic, "or"))
    _define(language.atomic_max, _access(_loaded), partial(_atomic, "umax"))
    _define(language.address_of, lambda cells: (numba_type(structs.UINT64), cells), _address)
    shared = numba_type(Pointer(structs.UINT8, structs.SHARED))
    _define(language.shared_cells, lambda array: (shared, array), _shared_bytes)


_define_integers()
_define_pointers()
