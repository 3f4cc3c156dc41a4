"""What the BPE kernel takes, in every GPU language. tables.py fills it in."""

from typing import Annotated, NamedTuple

from ...structs import U32, UINT8, UINT16, Cells, Pointer, Table32, Table64, record
from ..trie import Edge
from ..words import WordSlot

# An entry of `DeviceTables.byte_flags`. The flags are a byte apart, so that eight can be summed.
BYTE_LEADS = 1 << 0
"""It is not ASCII, and does not continue a character."""
BYTE_CONTINUES = 1 << 8
BYTE_STARTS_RAW = 1 << 16
BYTE_STARTS_NORMALIZED = 1 << 24

# A kernel keeps a byte, its kind, for each byte of text. An ASCII character's is its code. Any
# other's is WIDE_KINDS plus the bits KIND_MASK of its entry in `DeviceTables.characters`.
WIDE_KINDS = 0x80
LACKS_CUTS = 1 << 5
"""It lacks some that its class has, so a kernel uses only those that all such characters have."""
KIND_MASK = 0x7F
TAKEN = WIDE_KINDS
"""The kind that a kernel gives the bytes of an added token. No character has its class, `END`."""
ASCII_WORD = 1 << 7
"""In an entry of `DeviceTables.kinds`: it is ASCII, and has `IS_WORD`."""
CUTS_SHIFT = 16
"""An entry of `DeviceTables.kinds` has its entry of the cuts above its class and `WHITESPACE`."""

POSITION_BITS = 10
NO_PAIR = 1 << 31


class Switches(NamedTuple):
    """Known when the kernel is compiled, so each choice is a kernel of its own."""

    spans: bool
    nfc: bool
    prefix_space: bool
    ranks_are_ids: bool
    unreachable_tokens: bool


@record
class DeviceTables(NamedTuple):
    byte_flags: Table32
    kinds: Table32
    characters: Table32

    automaton: Annotated[Cells[int], Pointer(UINT16, constant=True)]
    class_offsets: Annotated[Cells[int], Pointer(UINT8, constant=True)]
    """By kind: how many bytes into a row of `backward` its class lies."""
    backward: Annotated[Cells[int], Pointer(UINT16, constant=True)]
    forward: Annotated[Cells[int], Pointer(UINT8, constant=True)]

    byte_ids: Table32
    byte_pairs: Table32
    """At left + 256 * right: `rank << POSITION_BITS`, or else `NO_PAIR` and the left byte's id."""
    merged_ids: Table32
    ranks: Table64
    ranks_a: U32
    ranks_b: U32
    ranks_c: U32
    ranks_d: U32
    ranks_shift: U32

    compositions: Table64
    compositions_a: U32
    compositions_b: U32
    compositions_c: U32
    compositions_d: U32
    compositions_shift: U32

    edges: Annotated[Cells[Edge], Pointer(Edge, constant=True)]
    edge_multiplier: U32
    edge_shift: U32
    last_edge: U32

    words: Annotated[Cells[WordSlot], Pointer(WordSlot, constant=True)]
    front_multiplier: U32
    middle_multiplier: U32
    back_multiplier: U32
    word_shift: U32

    long_words: Annotated[Cells[WordSlot], Pointer(WordSlot, constant=True)]
    """Two make a slot: seven parts of a key, and the id."""
    long_front_multiplier: U32
    long_middle_multiplier: U32
    long_back_multiplier: U32
    long_word_shift: U32
