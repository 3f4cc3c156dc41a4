"""Compiles the kernels for a vocabulary and launches them."""

import struct
from collections.abc import Callable

from warppiece.implementations.gpu.backend import LONGEST_WORD, GpuBackend, Upload
from warppiece.implementations.gpu.kernels import EncodeKernel, PaddedRowsKernel
from warppiece.implementations.gpu.short_batch import MOST_ROWS
from warppiece.implementations.tables import Tables

_MOST_BLOCKS = 2048  # more than any GPU runs at once; warps take segments until none is left


class CupyBackend(GpuBackend):
    name = "cupy"

    def _load_kernel(self, upload: Upload, spans: bool) -> EncodeKernel:
        return self._load("encode", upload, spans, _MOST_BLOCKS)

    def _load_padded_rows_kernel(self, upload: Upload) -> PaddedRowsKernel | None:
        if self.tables.hashed is not None:
            return None  # its lookups are too slow for one warp to take a whole row
        return self._load("padded_rows", upload, False, MOST_ROWS)

    def _load(
        self, name: str, upload: Upload, spans: bool, most_blocks: int
    ) -> Callable[[bytes, int], None]:
        hashed, normalized = self.tables.hashed is not None, bool(self.tables.added.normalized)
        defines = defines_for(hashed, spans, normalized)
        kernel = self._compile_later(f"cupy/{name}.cu", name, **defines)
        tables, block_warps = _tables_struct(self.tables, upload), defines["BLOCK_WARPS"]

        def launch(work: bytes, warps: int) -> None:
            kernel()(min(-(-warps // block_warps), most_blocks), 32 * block_warps, work, tables)

        return launch


def defines_for(hash_file: bool, spans: bool, normalized_added_tokens: bool) -> dict[str, int]:
    return {
        "HASH_FILE": hash_file,
        "SPANS": spans,
        "NORMALIZED_ADDED_TOKENS": normalized_added_tokens,
        "BLOCK_WARPS": 4 if spans else 8,  # their windows must fit in 48 KiB
    }


def _tables_struct(tables: Tables, upload: Upload) -> bytes:
    """`Tables` of tables.cuh."""
    characters, trie, words, hashed = tables.characters, tables.trie, tables.words, tables.hashed
    vocabulary = tables.vocabulary
    arrays = (
        tables.byte_classes,
        characters.entries,
        characters.expansions,
        tables.alone_ids,
        tables.alphanumeric,
    )
    hash_file = [0] * 9
    if hashed is not None:
        hash_file = [
            upload(hashed.bins),
            upload(hashed.slots),
            upload(hashed.key_filter),
            upload(hashed.size_reciprocals),
            len(hashed.bins),
            hashed.bins_reciprocal,
            hashed.outer_a,
            hashed.outer_b,
            hashed.continuation_key,
        ]
    longest = min(vocabulary.max_word_chars, LONGEST_WORD)
    return (
        struct.pack("5Q", *map(upload, arrays))
        + struct.pack("Q3I4x", upload(trie.edges), trie.multiplier, trie.shift, len(trie.edges) - 1)
        + struct.pack("Q4I", upload(words.slots), *words.multipliers, words.shift)
        + struct.pack("9Q", *hash_file)
        + struct.pack("I2i4x", vocabulary.unknown_id, longest, vocabulary.rules.lowercase)
    )
