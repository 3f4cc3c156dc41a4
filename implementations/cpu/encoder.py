"""Calling the kernel: its tables, its working memory and its results."""

from collections import deque
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warppiece.implementations.cpu.compiler import load_kernel
from warppiece.implementations.cpu.kernel.arguments import INVALID, Lookup, Output, Scratch
from warppiece.implementations.cpu.kernel.chunk import NO_FRAME, ROW_UNITS
from warppiece.implementations.cpu.kernel.fragments import (
    BATCH_CELLS,
    WINDOW_BYTES,
    classify_bytes,
)
from warppiece.implementations.cpu.kernel.memo import KEY_BYTES, KEY_MASKS, MEMO_CELLS
from warppiece.implementations.cpu.tokens import Chunk, Tokens, new_tokens
from warppiece.implementations.ragged import Frame
from warppiece.implementations.tables import Tables
from warppiece.implementations.text import Text, check_offsets, decode_row

_USUAL_WORD_CHARS = 1024
_SPARE_TOKENS = 1024
"""A chunk runs on to the next cut, and the kernel likes a margin."""
_HUGE_PAGE_BYTES = 2 << 20
_UNFRAMED = Frame(NO_FRAME, NO_FRAME)
_NO_SPANS = np.empty(0, np.int64), np.empty(0, np.bool_)


class ChunkEncoder:
    """The kernel with one vocabulary, for any number of threads at once."""

    def __init__(self, tables: Tables, largest_chunk: int, threads: int) -> None:
        self.edges = {"memo key": KEY_BYTES, "window": WINDOW_BYTES - 1}
        self._kernel = load_kernel()
        self._lookup = _flatten(tables)
        self._room = largest_chunk + _SPARE_TOKENS
        self._idle: deque[tuple[Scratch, Any]] = deque(maxlen=threads)

    @staticmethod
    def count_units(text: Text) -> int:
        """The size of the work, which no count of tokens exceeds."""
        offsets = text.offsets
        units: int = offsets.item(-1) - offsets.item(0) + ROW_UNITS * (len(offsets) - 1)
        return units

    def encode(
        self,
        text: Text,
        first_unit: int,
        end_unit: int,
        frame: Frame | None,
        spans: bool,
        token_offsets: NDArray[np.int64],
    ) -> Chunk:
        """`encode_chunk`, with its tokens in arrays of their own."""
        try:
            scratch, reused_output = self._idle.pop()
        except IndexError:
            scratch = _new_scratch(_in_huge_pages(MEMO_CELLS, np.int32), _USUAL_WORD_CHARS)
            reused_output = _as_output(new_tokens(self._room, spans=False))
        output = reused_output
        if spans:
            output = _as_output(new_tokens(end_unit - first_unit + _SPARE_TOKENS, spans))
        roomy = scratch
        if self._lookup.max_word_chars > _USUAL_WORD_CHARS:
            roomy = _new_scratch(scratch.memo, min(self._lookup.max_word_chars, len(text.data)))
        first_id, last_id = frame or _UNFRAMED

        while True:
            count, first_row, end_row, is_rare = self._kernel(
                self._lookup, roomy, output, text.data, text.offsets, token_offsets,
                first_unit, end_unit, first_id, last_id,
            )  # fmt: skip
            if count == INVALID:
                check_offsets(text)
                decode_row(text, end_row)
                raise RuntimeError(f"row {end_row} changed while it was being encoded")
            if count <= len(output.ids):
                break
            output = _as_output(new_tokens(count, spans))  # the chunk ran far on to find a cut

        tokens: Tokens = (output.ids[:count].copy(),)
        if spans:
            tokens += output.spans.reshape(-1, 2)[:count].copy(), output.word_starts[:count].copy()
        self._idle.append((scratch, reused_output))
        return Chunk(tokens, first_row, end_row, is_rare)


def _as_output(tokens: Tokens) -> Any:
    ids, *rest = tokens
    spans, word_starts = rest or _NO_SPANS
    return Output(ids, spans.ravel(), word_starts)


def _new_scratch(memo: Any, word_chars: int) -> Scratch:
    # One more, so that a word that is too long keeps its first letter apart from its last.
    letters, sources = np.empty(word_chars + 1, np.int32), np.empty(word_chars + 1, np.int64)
    return Scratch(memo, np.empty(BATCH_CELLS, np.int64), letters, sources)


def _in_huge_pages(count: int, dtype: type[np.integer]) -> NDArray[Any]:
    """Zeros to be read at random. NumPy asks Linux for huge pages for 4 MiB or more."""
    size = count * np.dtype(dtype).itemsize
    padded = np.zeros(size + 2 * _HUGE_PAGE_BYTES, np.uint8)
    start = _HUGE_PAGE_BYTES - padded.ctypes.data % _HUGE_PAGE_BYTES
    return padded[start : start + size].view(dtype)


def _flatten(tables: Tables) -> Lookup:
    vocabulary, hashed = tables.vocabulary, tables.hashed
    nothing = np.empty(0, np.int64)
    return Lookup(
        characters=tables.characters.entries,
        expansions=tables.characters.expansions.ravel(),
        byte_classes=classify_bytes(tables),
        key_masks=KEY_MASKS,
        edges=tables.trie.edges.ravel(),
        multiplier=tables.trie.multiplier,
        shift=tables.trie.shift,
        unknown_id=vocabulary.unknown_id,
        max_word_chars=min(vocabulary.max_word_chars, 2**63 - 1),
        has_normalized_patterns=bool(tables.added.normalized),
        bins=hashed.bins.ravel().view(np.int64) if hashed else nothing,
        slots=hashed.slots.view(np.int64) if hashed else nothing,
        outer_a=_as_signed(hashed.outer_a) if hashed else 0,
        outer_b=_as_signed(hashed.outer_b) if hashed else 0,
        continuation_key=hashed.continuation_key if hashed else 0,
    )


def _as_signed(value: int) -> int:
    return (value + 2**63) % 2**64 - 2**63
