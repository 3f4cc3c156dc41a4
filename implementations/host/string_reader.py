"""Writing a list of Python's strings as UTF-8, straight from where they keep their characters.

Rows are written a block of characters at a time, at a fixed stride, so that no load waits for the
block before it. This code holds the GIL.
"""

import ctypes
from typing import Annotated, Any, TypeAlias

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from . import utf8
from .extension import CellsType
from .language import (
    ASCII_BLOCK,
    UTF8_BLOCK,
    UTF8_SPILL,
    Bytes,
    Cells,
    Int64s,
    compiled,
    copy_ascii,
    copy_cells,
    inlined,
    lowest_bit,
    prefetch,
    store_utf8,
    utf8_size,
)
from .utf8 import INVALID

_NOT_A_STRING = 0
_FEW = 4
"""With more characters beyond ASCII than this, a block is quicker to encode whole."""

_ROWS_AHEAD, _BYTES_AHEAD, _CACHE_LINE = 3, 768, 64

# CPython's lists and strings are read in place: calling its API takes as long as copying a row.
_WORD = 8
_TYPE_AT = object.__basicsize__ - _WORD
_LENGTH_AT = _TYPE_AT + _WORD
_ITEMS_AT = _LENGTH_AT + _WORD
_STATE_AT = _LENGTH_AT + 2 * _WORD
_ASCII_CHARACTERS_AT = "".__sizeof__() - 1
_OTHER_CHARACTERS_AT = str.__basicsize__ - _WORD
_WIDTH_UNIT, _WIDTH, _COMPACT, _ASCII = 1 << 2, 7 << 2, 1 << 5, 1 << 6
_STATE_IS_AS_EXPECTED = all(
    ctypes.c_uint8.from_address(id(sample) + _STATE_AT).value & (_WIDTH | _COMPACT | _ASCII)
    == width * _WIDTH_UNIT | _COMPACT | sample.isascii() * _ASCII
    for sample, width in (("a", 1), ("é", 1), ("中", 2), ("😀", 4))
)
"""These bits are private to CPython. Where they have moved, every row goes through its API."""


class _ListType(types.Opaque):  # type: ignore[misc]
    """A Python list, left as it is."""


extending.register_model(_ListType)(extending.models.OpaqueModel)
extending.unbox(_ListType)(lambda _type, value, _unboxer: extending.NativeValue(value))

Strings: TypeAlias = Annotated[list[str], _ListType("Strings")]


def write_rows(rows: Strings, data: Bytes, offsets: Int64s) -> int:
    """The size of the text, or `INVALID`. With no `data`, the room that is sure to be enough.

    One function does both, so that one entry point is compiled and cached.
    Rows that do not fit are `INVALID` too, since another thread may change them between the calls.
    """
    if len(data) == 0:
        return _room(rows)
    count = _count(rows)
    if count != len(offsets) - 1:
        return INVALID
    end = offsets[0] = 0
    for row in range(count):
        if row + _ROWS_AHEAD < count:
            _prefetch_string(_string(rows, row + _ROWS_AHEAD))
        start, length, most = _characters(_string(rows, row))
        if most == _NOT_A_STRING or end + most * length + UTF8_SPILL > len(data):
            return INVALID
        if most == 1:
            copy_cells(data, end, _cells(start, length, types.uint8), 0, length)
            end += length
        elif most == 2:
            end = _write_row(_cells(start, length, types.uint8), data, end)
        elif most == 3:
            end = _write_row(_cells(start, length, types.uint16), data, end)
        else:
            end = _write_row(_cells(start, length, types.uint32), data, end)
        if end == INVALID:
            return INVALID
        offsets[row + 1] = end
    return end


@inlined
def _room(rows: Strings) -> int:
    room = UTF8_SPILL
    for row in range(_count(rows)):
        _, length, most = _characters(_string(rows, row))
        if most == _NOT_A_STRING:
            return INVALID
        room += most * length
    return room


@inlined
def _write_row(characters: Cells, data: Bytes, end: int) -> int:
    position, last = 0, len(characters) - ASCII_BLOCK
    if last < 0:
        return _write_short_row(characters, data, end)
    while position < last:
        end = _write_block(characters, position, data, end)
        if end == INVALID:
            return INVALID
        position += ASCII_BLOCK
    # The last block overlaps the one before it, so that it ends with the row.
    return _write_block(characters, last, data, end - utf8_size(characters, last, position - last))


@inlined
def _write_block(characters: Cells, position: int, data: Bytes, end: int) -> int:
    others = copy_ascii(data, end, characters, position)
    if others == 0:
        return end + ASCII_BLOCK
    if _has_few_bits(others):
        return _insert_others(others, characters, position, data, end)
    for part in range(0, ASCII_BLOCK, UTF8_BLOCK):
        end = store_utf8(data, end, characters, position + part)
        if end == INVALID:
            break
    return end


@inlined
def _has_few_bits(mask: int) -> bool:
    for _ in range(_FEW):
        mask &= mask - 1
    return mask == 0


@inlined
def _insert_others(others: int, characters: Cells, position: int, data: Bytes, end: int) -> int:
    """Mends a block that was copied as ASCII, by writing again from each other character on."""
    while others:
        place = lowest_bit(others)
        code, rest = characters[position + place], position + place + 1
        if utf8.is_surrogate(code):
            return INVALID
        after = utf8.encode(code, data, end + place)
        if rest + ASCII_BLOCK <= len(characters):
            copy_ascii(data, after, characters, rest)
        else:
            for index in range(position + ASCII_BLOCK - rest):
                data[after + index] = characters[rest + index]
        end = after - place - 1
        others &= others - 1
    return end + ASCII_BLOCK


@compiled
def _write_short_row(characters: Cells, data: Bytes, end: int) -> int:
    for position in range(len(characters)):
        code = characters[position]
        if code < 0x80:
            data[end] = code
            end += 1
        elif utf8.is_surrogate(code):
            return INVALID
        else:
            end = utf8.encode(code, data, end)
    return end


@inlined
def _characters(string: int) -> tuple[int, int, int]:
    """Where they start, how many there are, and the most bytes of UTF-8 that one can take."""
    is_plain = _STATE_IS_AS_EXPECTED and _word_at(string + _TYPE_AT) == _str_type()
    state = _word_at(string + _STATE_AT) if is_plain else 0
    if state & _COMPACT:
        width, is_ascii = (state & _WIDTH) // _WIDTH_UNIT, state & _ASCII != 0
        start = string + (_ASCII_CHARACTERS_AT if is_ascii else _OTHER_CHARACTERS_AT)
        length = _word_at(string + _LENGTH_AT)
    else:  # a subclass of str, or no string at all
        start, length, width, is_ascii = _ask_python(string)
        if width == 0:
            return 0, 0, _NOT_A_STRING
    return start, length, min(width + 1 - is_ascii, utf8.LONGEST)


@inlined
def _prefetch_string(string: int) -> None:
    """Its length is not known yet, but a prefetch beyond its end reads nothing."""
    for line in range(0, _BYTES_AHEAD, _CACHE_LINE):
        prefetch(_cells(string, _BYTES_AHEAD, types.uint8), line)


@inlined
def _string(rows: Strings, row: int) -> int:
    return int(_word_at(_word_at(_address(rows) + _ITEMS_AT) + _WORD * row))


@inlined
def _count(rows: Strings) -> int:
    return int(_word_at(_address(rows) + _LENGTH_AT))


@extending.intrinsic  # type: ignore[untyped-decorator]
def _address(_typing: Any, rows: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ptrtoint(arguments[0], cgutils.intp_t)

    return types.int64(rows), emit


@extending.intrinsic  # type: ignore[untyped-decorator]
def _word_at(_typing: Any, _address: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.load(builder.inttoptr(arguments[0], cgutils.intp_t.as_pointer()))

    return types.int64(types.int64), emit


@extending.intrinsic  # type: ignore[untyped-decorator]
def _str_type(_typing: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        kind = context.get_python_api(builder).get_c_object("PyUnicode_Type")
        return builder.ptrtoint(kind, cgutils.intp_t)

    return types.int64(), emit


@extending.intrinsic  # type: ignore[untyped-decorator]
def _cells(_typing: Any, _start: Any, _length: Any, cell: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        start, length, _ = arguments
        data = builder.inttoptr(start, context.get_data_type(cell.dtype).as_pointer())
        return cgutils.make_anonymous_struct(builder, (data, length))

    return CellsType(cell.dtype)(types.int64, types.int64, cell), emit


@extending.intrinsic  # type: ignore[untyped-decorator]
def _ask_python(_typing: Any, _string: Any) -> Any:
    """The characters' start, count and width, and whether all are ASCII. Zeros if not a `str`."""
    result = types.Tuple([types.int64, types.int64, types.int64, types.boolean])

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        python = context.get_python_api(builder)
        row = builder.inttoptr(arguments[0], python.pyobj)
        kind = ir.FunctionType(python.py_ssize_t, [python.pyobj])
        get_length = cgutils.get_or_insert_function(builder.module, kind, "PyUnicode_GetLength")
        is_string = builder.not_(cgutils.is_neg_int(builder, builder.call(get_length, [row])))
        found = cgutils.alloca_once_value(builder, context.get_constant_null(result))
        with builder.if_else(is_string, likely=True) as (then, otherwise):
            with then:
                _, start, length, width, is_ascii, _ = python.string_as_string_size_and_kind(row)
                start = builder.ptrtoint(start, length.type)
                width = builder.zext(width, length.type)
                fields = start, length, width, cgutils.is_not_null(builder, is_ascii)
                builder.store(context.make_tuple(builder, result, fields), found)
            with otherwise:
                python.err_clear()
        return builder.load(found)

    return result(types.int64), emit
