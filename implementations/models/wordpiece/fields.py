"""What the WordPiece kernel takes, in every GPU language. tables.py fills it in."""

from typing import Annotated, NamedTuple

from ...structs import I32, U32, U64, Cells, Pointer, Table32, Table64, record
from ..trie import Edge
from ..words import WordSlot


class Switches(NamedTuple):
    """Known when the kernel is compiled, so each choice is a kernel of its own."""

    hash_file: bool
    spans: bool
    normalized_added_tokens: bool
    single_word_tokens: bool = False


@record
class AlphanumericNode(NamedTuple):
    low_children: U32
    high_children: U32
    before_children: U32
    piece: U32


@record
class Bin(NamedTuple):
    coefficient: U64
    offset: U64


@record
class DeviceTables(NamedTuple):
    byte_classes: Table32
    characters: Table32
    expansions: Table32
    alone_ids: Table32
    alphanumeric: Annotated[Cells[AlphanumericNode], Pointer(AlphanumericNode, constant=True)]
    unknown_id: U32
    max_word_chars: I32
    lowercase: I32

    edges: Annotated[Cells[Edge], Pointer(Edge, constant=True)]
    edge_multiplier: U32
    edge_shift: U32
    last_edge: U32

    words: Annotated[Cells[WordSlot], Pointer(WordSlot, constant=True)]
    front_multiplier: U32
    middle_multiplier: U32
    back_multiplier: U32
    word_shift: U32

    # Only with a hash file.
    bins: Annotated[Cells[Bin], Pointer(Bin, constant=True)]
    hashed_slots: Table64
    key_filter: Table32
    size_reciprocals: Table64
    bin_count: U32
    bins_reciprocal: U64
    outer_a: U64
    outer_b: U64
    continuation_key: U64
