"""Writing a list of Python's strings as UTF-8, straight from where they keep their characters.

This code holds the GIL.
"""

from typing import Annotated, Any, TypeAlias

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from warppiece.implementations.cpu.kernel import utf8
from warppiece.implementations.cpu.kernel.arguments import INVALID
from warppiece.implementations.cpu.kernel.machine import (
    ASCII_BLOCK,
    Bytes,
    Cells,
    CellsType,
    Int64s,
    compiled,
    copy_ascii,
    inlined,
)

_NOT_A_STRING = 0


class _ListType(types.Opaque):  # type: ignore[misc]
    """A Python list, left as it is."""


extending.register_model(_ListType)(extending.models.OpaqueModel)
extending.unbox(_ListType)(lambda _type, value, _unboxer: extending.NativeValue(value))

Strings: TypeAlias = Annotated[list[str], _ListType("Strings")]


def write_rows(rows: Strings, data: Bytes, offsets: Int64s) -> int:
    """The size of the text, or `INVALID`. With no `data`, the room that is sure to be enough."""
    end = offsets[0] = 0
    for row in range(len(offsets) - 1):
        width, narrow, middle, wide = _characters(rows, row)
        if width == _NOT_A_STRING:
            return INVALID
        if len(data) == 0:
            end += len(narrow) * min(width + 1, utf8.LONGEST)
        elif width == 1:
            end = _write_row(narrow, data, end)
        elif width == 2:
            end = _write_row(middle, data, end)
        else:
            end = _write_row(wide, data, end)
        if end == INVALID:
            return INVALID
        offsets[row + 1] = end
    return end


@compiled
def _write_row(characters: Cells, data: Bytes, end: int) -> int:
    position, count = 0, len(characters)
    while position < count:
        code = characters[position]
        if code >= 0x80:
            if utf8.is_surrogate(code):
                return INVALID
            end = utf8.encode(code, data, end)
            position += 1
        else:
            run = _write_ascii(characters, position, data, end)
            position += run
            end += run
    return end


@inlined
def _write_ascii(characters: Cells, position: int, data: Bytes, end: int) -> int:
    """Writes the run of ASCII that starts at `position`, and says how long it is."""
    run, remaining = 0, len(characters) - position
    while run + ASCII_BLOCK <= remaining:
        copied = copy_ascii(data, end + run, characters, position + run)
        if copied < ASCII_BLOCK:
            return run + copied
        run += ASCII_BLOCK  # a constant, so that the next load need not wait for this one
    while run < remaining and characters[position + run] < 0x80:
        data[end + run] = characters[position + run]
        run += 1
    return run


@extending.intrinsic  # type: ignore[untyped-decorator]
def _characters(_typing: Any, rows: Any, index: Any) -> Any:
    """How many bytes each character of a row takes, and the row as cells of 1, 2 and 4 bytes."""
    views = [CellsType(cell) for cell in (types.uint8, types.uint16, types.uint32)]
    result = types.Tuple([types.int64, *views])

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        python = context.get_python_api(builder)
        row = python.list_getitem(*arguments)
        kind = ir.FunctionType(python.py_ssize_t, [python.pyobj])
        get_length = cgutils.get_or_insert_function(builder.module, kind, "PyUnicode_GetLength")
        is_string = builder.not_(cgutils.is_neg_int(builder, builder.call(get_length, [row])))
        found = cgutils.alloca_once_value(builder, context.get_constant_null(result))
        with builder.if_else(is_string, likely=True) as (then, otherwise):
            with then:
                _, address, length, width, *_ = python.string_as_string_size_and_kind(row)
                fields = [builder.zext(width, length.type)]
                for view in views:
                    cells = builder.bitcast(address, context.get_data_type(view.dtype).as_pointer())
                    fields.append(cgutils.make_anonymous_struct(builder, (cells, length)))
                builder.store(context.make_tuple(builder, result, fields), found)
            with otherwise:
                python.err_clear()
        return builder.load(found)

    return result(rows, types.int64), emit
