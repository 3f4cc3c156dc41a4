"""Compiles encode.cu for a vocabulary and launches it."""

import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warppiece.implementations.gpu.backend import LONGEST_WORD, GpuBackend, Upload
from warppiece.implementations.gpu.kernels import EncodeKernel
from warppiece.implementations.tables import Tables

_BLOCK_WARPS = 4
_BLOCK_THREADS = 32 * _BLOCK_WARPS
_MOST_BLOCKS = 2048  # more than any GPU runs at once; warps take segments until none is left


class CupyBackend(GpuBackend):
    name = "cupy"

    def _load_kernel(self, upload: Upload, spans: bool) -> EncodeKernel:
        kernel = self._compile(
            "cupy/encode.cu",
            "encode",
            HASH_FILE=self.tables.hashed is not None,
            SPANS=spans,
            NORMALIZED_ADDED_TOKENS=bool(self.tables.added.normalized),
        )
        tables = _tables_struct(self.tables, upload)

        def launch(chunk: NDArray[Any], segments: int) -> None:
            kernel(min(-(-segments // _BLOCK_WARPS), _MOST_BLOCKS), _BLOCK_THREADS, chunk, tables)

        return launch


def _tables_struct(tables: Tables, upload: Upload) -> NDArray[Any]:
    """`Tables` of tables.cuh."""
    characters, trie, words, hashed = tables.characters, tables.trie, tables.words, tables.hashed
    vocabulary = tables.vocabulary
    arrays = (tables.byte_classes, characters.entries, characters.expansions)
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
    packed = (
        struct.pack("3Q", *map(upload, arrays))
        + struct.pack("Q3I4x", upload(trie.edges), trie.multiplier, trie.shift, len(trie.edges) - 1)
        + struct.pack("Q4I", upload(words.slots), *words.multipliers, words.shift)
        + struct.pack("9Q", *hash_file)
        + struct.pack("I2i4x", vocabulary.unknown_id, longest, vocabulary.rules.lowercase)
    )
    return np.frombuffer(packed, f"V{len(packed)}")
