"""Builds kernel/encode.py for a vocabulary and launches it."""

from typing import NamedTuple

from warppiece.implementations.gpu.backend import LONGEST_WORD, GpuBackend, Upload
from warppiece.implementations.gpu.kernels import EncodeKernel
from warppiece.implementations.gpu.runtime import Kernel
from warppiece.implementations.numba.arguments import (
    WARP,
    DeviceTables,
    Variant,
)
from warppiece.implementations.numba.language import pack_struct
from warppiece.implementations.numba.launch import Bounds, Build, load_kernel, why_numba_cannot_run
from warppiece.implementations.tables import Tables

_MOST_BLOCKS = 2048  # more than any GPU runs at once; warps take segments until none is left


class Tuning(NamedTuple):
    """Choices that change the speed and nothing else. `Variant` describes the last two."""

    block_warps: int = 4
    resident_blocks: int = 9
    """On an H100 they leave 60 KiB to the L1 cache. It bounds the registers of a thread."""
    resident_blocks_with_spans: int = 7
    refill_lanes: int = 8
    steps_per_check: int = 2

    def build(self, hash_file: bool, spans: bool, normalized_added_tokens: bool) -> Build:
        switches = hash_file, spans, normalized_added_tokens
        variant = Variant(*switches, self.block_warps, self.refill_lanes, self.steps_per_check)
        blocks = self.resident_blocks_with_spans if spans else self.resident_blocks
        bounds = Bounds(WARP * self.block_warps, blocks)
        return Build("warppiece.implementations.numba.kernel.encode", (variant,), bounds)


class NumbaBackend(GpuBackend):
    name = "numba"

    tuning = Tuning()

    @classmethod
    def unavailable_reason(cls) -> str | None:
        return why_numba_cannot_run()

    def _load_kernel(self, upload: Upload, spans: bool) -> EncodeKernel:
        hash_file, normalized = self.tables.hashed is not None, bool(self.tables.added.normalized)
        kernel = self._load(self.tuning.build(hash_file, spans, normalized))
        tables, warps = tables_struct(self.tables, upload), self.tuning.block_warps

        def launch(chunk: bytes, segments: int) -> None:
            kernel(min(-(-segments // warps), _MOST_BLOCKS), WARP * warps, chunk, tables)

        return launch

    def _load(self, build: Build) -> Kernel:
        return load_kernel(build)


def tables_struct(tables: Tables, upload: Upload) -> bytes:
    trie, words, hashed, vocabulary = tables.trie, tables.words, tables.hashed, tables.vocabulary
    front, middle, back = words.multipliers
    hash_file = {}
    if hashed is not None:
        hash_file = {
            "bins": upload(hashed.bins),
            "slots": upload(hashed.slots),
            "key_filter": upload(hashed.key_filter),
            "size_reciprocals": upload(hashed.size_reciprocals),
            "bin_count": len(hashed.bins),
            "bins_reciprocal": hashed.bins_reciprocal,
            "outer_a": hashed.outer_a,
            "outer_b": hashed.outer_b,
            "continuation_key": hashed.continuation_key,
        }
    return pack_struct(
        DeviceTables,
        byte_classes=upload(tables.byte_classes),
        characters=upload(tables.characters.entries),
        expansions=upload(tables.characters.expansions),
        alone_ids=upload(tables.alone_ids),
        alphanumeric=upload(tables.alphanumeric),
        unknown_id=vocabulary.unknown_id,
        max_word_chars=min(vocabulary.max_word_chars, LONGEST_WORD),
        lowercase=vocabulary.rules.lowercase,
        edges=upload(trie.edges),
        edge_multiplier=trie.multiplier,
        edge_shift=trie.shift,
        last_edge=len(trie.edges) - 1,
        words=upload(words.slots),
        front_multiplier=front,
        middle_multiplier=middle,
        back_multiplier=back,
        word_shift=words.shift,
        **hash_file,
    )
