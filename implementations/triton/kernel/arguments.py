"""The kernel's arguments and their Triton types. The files of tables/ describe each array."""

from typing import Any, NamedTuple

from warppiece.implementations.gpu.backend import LONGEST_WORD, Upload
from warppiece.implementations.gpu.chunk import Chunk
from warppiece.implementations.tables import Tables


class Switches(NamedTuple):
    """Known when the kernel is compiled, so each choice is a kernel of its own."""

    hash_file: Any
    normalized_added: Any
    spans: Any


class DeviceTables(NamedTuple):
    """Each field's default is its type."""

    byte_classes: Any = "*u32"
    characters: Any = "*i32"
    expansions: Any = "*i32"

    edges: Any = "*u32"
    trie_multiplier: Any = "u32"
    trie_shift: Any = "u32"
    last_edge: Any = "u32"

    words: Any = "*u32"
    word_multiplier_0: Any = "u32"
    word_multiplier_1: Any = "u32"
    word_multiplier_2: Any = "u32"
    word_shift: Any = "u32"

    bins: Any = "*u64"
    hashed_slots: Any = "*u64"
    size_reciprocals: Any = "*u64"
    bin_count: Any = "u64"
    bins_reciprocal: Any = "u64"
    outer_a: Any = "u64"
    outer_b: Any = "u64"
    continuation_key: Any = "u64"

    unknown_id: Any = "i32"
    max_word_chars: Any = "i32"
    case_bits: Any = "u32"
    """The bit that lowercases ASCII, in each of four bytes; or zero, to keep the case."""


_CHUNK_POINTERS = {
    "data": "*u8",
    "offsets": "*i64",
    "status": "*u64",
    "group_tokens": "*i64",
    "segment_tokens": "*i64",
    "cuts": "*i64",
    "row_offsets": "*i64",
    "staged_ids": "*i32",
    "staged_spans": "*i64",
    "staged_word_starts": "*u8",
}
_CHUNK_TYPES: list[Any] = [_CHUNK_POINTERS.get(field, "i64") for field in Chunk._fields]
CHUNK_TYPES = Chunk(*_CHUNK_TYPES)


def switches_for(tables: Tables, spans: bool) -> Switches:
    return Switches(tables.hashed is not None, bool(tables.added.normalized), bool(spans))


def upload_tables(tables: Tables, upload: Upload) -> DeviceTables:
    characters, trie, words, hashed = tables.characters, tables.trie, tables.words, tables.hashed
    vocabulary = tables.vocabulary
    hash_file = [0] * 8
    if hashed is not None:
        hash_file = [
            *map(upload, (hashed.bins, hashed.slots, hashed.size_reciprocals)),
            *(len(hashed.bins), hashed.bins_reciprocal),
            *(hashed.outer_a, hashed.outer_b, hashed.continuation_key),
        ]
    return DeviceTables._make(
        (
            *map(upload, (tables.byte_classes, characters.entries, characters.expansions)),
            *(upload(trie.edges), trie.multiplier, trie.shift, len(trie.edges) - 1),
            *(upload(words.slots), *words.multipliers, words.shift),
            *hash_file,
            vocabulary.unknown_id,
            min(vocabulary.max_word_chars, LONGEST_WORD),
            0x20202020 if vocabulary.rules.lowercase else 0,
        )
    )
