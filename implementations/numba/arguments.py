"""What the host gives the kernel. The files of tables/ describe each array."""

from typing import Annotated, NamedTuple, TypeAlias

from warppiece.implementations.numba.language import (
    I32,
    I64,
    INT64,
    U32,
    U64,
    UINT8,
    UINT16,
    UINT32,
    UINT64,
    Cells,
    Pointer,
    record,
)

WARP = 32
LANE_BYTES = 32
WINDOW_BYTES = WARP * LANE_BYTES
VECTOR_BYTES = 16
LIST_SIZE = WINDOW_BYTES // 2
"""Most windows need no more, and the L1 cache gets what shared memory leaves."""


@record
class Variant(NamedTuple):
    """What is constant in one build of the kernel."""

    hash_file: bool
    spans: bool
    normalized_added_tokens: bool
    block_warps: I32
    refill_lanes: I32
    """Starting words holds up the other lanes, so this many start at once."""
    steps_per_check: I32
    """How many lookups pass between two counts of the idle lanes."""


@record
class Vector(NamedTuple):
    x: U32
    y: U32
    z: U32
    w: U32


@record
class Edge(NamedTuple):
    parent: U32
    code: U32
    id: U32
    flags: U32


@record
class AlphanumericNode(NamedTuple):
    low_children: U32
    high_children: U32
    before_children: U32
    piece: U32


@record
class WordSlot(NamedTuple):
    front: U32
    middle: U32
    back: U32
    id: U32


@record
class Bin(NamedTuple):
    coefficient: U64
    offset: U64


TextBytes: TypeAlias = Annotated[Cells[int], Pointer(UINT8, constant=True)]
Table32: TypeAlias = Annotated[Cells[int], Pointer(UINT32, constant=True)]
Table64: TypeAlias = Annotated[Cells[int], Pointer(UINT64, constant=True)]
Ids: TypeAlias = Annotated[Cells[int], Pointer(UINT32)]
NarrowIds: TypeAlias = Annotated[Cells[int], Pointer(UINT16)]
Positions: TypeAlias = Annotated[Cells[int], Pointer(INT64)]
Counters: TypeAlias = Annotated[Cells[int], Pointer(UINT64)]


@record
class Chunk(NamedTuple):
    """The struct of gpu/chunk.py, with its types. gpu/chunk.cuh explains it."""

    data: TextBytes
    size: I64
    offsets: Positions
    rows: I64
    start_byte: I64
    start_row: I64
    segment_bytes: I64
    segments: I64
    narrow: I64
    status: Counters
    group_tokens: Counters
    segment_tokens: Positions
    cuts: Positions
    row_offsets: Positions
    staged_ids: Ids
    staged_spans: Positions
    staged_word_starts: Annotated[Cells[int], Pointer(UINT8)]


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
    slots: Table64
    key_filter: Table32
    size_reciprocals: Table64
    bin_count: U32
    bins_reciprocal: U64
    outer_a: U64
    outer_b: U64
    continuation_key: U64
