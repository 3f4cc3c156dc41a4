"""Strict UTF-8."""

from .language import Bytes, inlined, load_eight_bytes

LONGEST = 4
TOP_BITS = 0x8080808080808080 - 2**64
"""Eight bytes of ASCII have none of them."""
INVALID = -1
"""In place of a code point or a count: the text is not UTF-8."""


@inlined
def decode(data: Bytes, position: int, end: int) -> tuple[int, int]:
    """The code point at `position` and its size in bytes, or `INVALID` and 1."""
    lead = data[position]
    if lead < 0x80:
        return lead, 1
    # Without its marker, a continuation byte is below 0x40 and any other is not.
    if lead < 0xE0:
        if lead >= 0xC2 and position + 2 <= end:
            second = data[position + 1] ^ 0x80
            if second < 0x40:
                return (lead & 0x1F) << 6 | second, 2
    elif lead < 0xF0:
        if position + 3 <= end:
            second, third = data[position + 1] ^ 0x80, data[position + 2] ^ 0x80
            code = (lead & 0x0F) << 12 | second << 6 | third
            if second | third < 0x40 and code >= 0x800 and not is_surrogate(code):
                return code, 3
    elif position + 4 <= end:
        second, third = data[position + 1] ^ 0x80, data[position + 2] ^ 0x80
        fourth = data[position + 3] ^ 0x80
        code = (lead & 0x0F) << 18 | second << 12 | third << 6 | fourth
        if second | third | fourth < 0x40 and 0x10000 <= code <= 0x10FFFF:
            return code, 4
    return INVALID, 1


@inlined
def is_valid(data: Bytes, position: int, end: int) -> bool:
    while position < end:
        if position + 8 <= end and not load_eight_bytes(data, position) & TOP_BITS:
            position += 8
            continue
        code, size = decode(data, position, end)
        if code == INVALID:
            return False
        position += size
    return True


@inlined
def is_surrogate(code: int) -> bool:
    return 0xD800 <= code <= 0xDFFF


@inlined
def encode(code: int, data: Bytes, position: int) -> int:
    """Writes a code point beyond ASCII, and returns where it ends."""
    if code < 0x800:
        data[position] = 0xC0 | code >> 6
        end = position + 2
    elif code < 0x10000:
        data[position] = 0xE0 | code >> 12
        data[position + 1] = 0x80 | code >> 6 & 0x3F
        end = position + 3
    else:
        data[position] = 0xF0 | code >> 18
        data[position + 1] = 0x80 | code >> 12 & 0x3F
        data[position + 2] = 0x80 | code >> 6 & 0x3F
        end = position + 4
    data[end - 1] = 0x80 | code & 0x3F
    return end


@inlined
def character_end(data: Bytes, position: int) -> int:
    """Where the valid character at `position` ends."""
    lead = data[position]
    return position + 1 + (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0)


@inlined
def character_start(data: Bytes, position: int, begin: int) -> int:
    """Of the character that holds `position`, if it is valid and starts at `begin` or later."""
    earliest = max(position - (LONGEST - 1), begin)
    while position > earliest and data[position] & 0xC0 == 0x80:
        position -= 1
    return position


@inlined
def decode_before(data: Bytes, begin: int, position: int) -> tuple[int, int]:
    """As `decode`, for the character that ends at `position`."""
    start = character_start(data, position - 1, begin)
    code, size = decode(data, start, position)
    return (code, size) if start + size == position else (INVALID, 1)
