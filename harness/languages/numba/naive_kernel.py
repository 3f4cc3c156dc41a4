"""The naive kernel in ordinary Numba: a thread a row, a character at a time, no shared memory.

A word's characters are collected where its tokens will go, and split there.
"""

from typing import Any, NamedTuple

from numba import cuda, uint32

from warppiece.implementations.models.cuts import CODE_POINTS
from warppiece.implementations.models.ids import NO_ID, RARE_ID
from warppiece.implementations.models.trie import (
    CODE,
    FLAGS,
    ID,
    LEAF,
    PARENT,
    SPILL_FLAGS,
    SPILL_STRIDE,
    Root,
)
from warppiece.implementations.models.wordpiece.characters import (
    ALONE,
    CODE_MASK,
    DROPPED,
    EXPANDS,
    KIND_MASK,
    LETTER,
    LONGEST_EXPANSION,
    RARE_CODE,
)

Array = Any

_INVALID = -1
_RAW_ROOT = Root.RAW_ADDED.value
_WORD_ROOT = Root.WORD.value
_CONTINUATION_ROOT = Root.CONTINUATION.value


class Tables(NamedTuple):
    characters: Array
    expansions: Array
    edges: Array
    edge_multiplier: int
    edge_shift: int
    unknown_id: int
    max_word_chars: int


@cuda.jit(device=True)
def _longest_match(
    tables: Tables, node: int, codes: Array, begin: int, end: int
) -> tuple[int, int]:
    """Its id or NO_ID, and its end. models/trie.py explains the table."""
    longest = NO_ID, begin
    position, detour = begin, 0
    while position < end:
        code = codes[position]
        hashed = uint32(node * tables.edge_multiplier) >> tables.edge_shift
        slot = (hashed + code + detour) & len(tables.edges) - 1
        edge = tables.edges[slot]
        found = (edge[PARENT] == node) & (edge[CODE] == code)
        position += found
        if found & (edge[ID] != NO_ID):
            longest = edge[ID], position
        spilled = edge[FLAGS] >> code % SPILL_FLAGS & 1
        if found & (edge[FLAGS] >= LEAF) | (not found) & (spilled == 0):
            break
        node, detour = (slot, 0) if found else (node, detour + SPILL_STRIDE)
    return longest


@cuda.jit(device=True)
def _split_word(tables: Tables, slots: Array, begin: int, end: int) -> int:
    """Turns the characters from `begin` to `end` into tokens, and returns where those end."""
    token = position = begin
    while position < end:
        root = _WORD_ROOT if position == begin else _CONTINUATION_ROOT
        piece, after = _longest_match(tables, root, slots, position, end)
        if piece == NO_ID or end - begin > tables.max_word_chars:
            slots[begin] = RARE_ID if slots[position] == RARE_CODE else tables.unknown_id
            return begin + 1
        slots[token] = piece
        token += 1
        position = after
    return token


@cuda.jit(device=True)
def _read_character(text: Array, position: int) -> tuple[int, int]:
    """Its code and its length, which is 0 if it is not UTF-8."""
    lead = text[position]
    if lead < 0x80:
        return lead & 0x7F, 1
    length = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
    if lead < 0xC0 or lead >= 0xF8 or position + length > len(text):
        return 0, 0
    code = lead & 0x7F >> length
    for index in range(1, length):
        if text[position + index] & 0xC0 != 0x80:
            return 0, 0
        code = code << 6 | text[position + index] & 0x3F
    smallest = 0x80 if length == 2 else 0x800 if length == 3 else 0x10000
    is_valid = smallest <= code < CODE_POINTS and not 0xD800 <= code < 0xE000
    return code, length if is_valid else 0


@cuda.jit(device=True)
def _encode_row(tables: Tables, text: Array, slots: Array) -> int:
    word = filled = position = 0
    while position < len(text):
        added, after = _longest_match(tables, _RAW_ROOT, text, position, len(text))
        if added != NO_ID:
            filled = _split_word(tables, slots, word, filled)
            slots[filled] = added & NO_ID
            word = filled = filled + 1
            position = after
            continue
        code, length = _read_character(text, position)
        if length == 0:
            return _INVALID
        position += length
        entry = tables.characters[code]
        kind, code = entry & KIND_MASK, entry & CODE_MASK
        if entry & EXPANDS:
            for index in range(LONGEST_EXPANSION):
                part = tables.expansions[code, index]
                if part != 0:
                    slots[filled] = part
                    filled += 1
        elif kind == LETTER:
            slots[filled] = code
            filled += 1
        elif kind != DROPPED:
            word = filled = _split_word(tables, slots, word, filled)
            if kind == ALONE:
                slots[word] = code
                word = filled = _split_word(tables, slots, word, word + 1)
    return _split_word(tables, slots, word, filled)


@cuda.jit
def encode_rows(tables: Tables, data: Array, offsets: Array, staged: Array, ends: Array) -> None:
    row = cuda.grid(1)
    if row < len(offsets) - 1:
        start, end = offsets[row], offsets[row + 1]
        ends[row + 1] = _encode_row(tables, data[start:end], staged[start:end])
