"""Calling the kernel: its tables, its working memory and its results."""

from collections import deque
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from warppiece.implementations.cpu.compiler import load_kernel
from warppiece.implementations.cpu.kernel.arguments import (
    INVALID,
    WORD_TOO_LONG,
    Lookup,
    Output,
    Scratch,
)
from warppiece.implementations.cpu.kernel.chunk import NO_FRAME, ROW_UNITS
from warppiece.implementations.cpu.kernel.fragments import (
    BATCH_CELLS,
    WINDOW_BYTES,
    classify_bytes,
)
from warppiece.implementations.cpu.kernel.machine import Int32s
from warppiece.implementations.cpu.kernel.memo import KEY_BYTES, KEY_MASKS, MEMO_CELLS
from warppiece.implementations.cpu.tokens import Chunk, Tokens, new_tokens
from warppiece.implementations.ragged import Frame
from warppiece.implementations.tables import Tables
from warppiece.implementations.text import Text, check_offsets, decode_row

_USUAL_WORD_CHARS = 1024
_GROWTH = 8
_USUAL_CALLERS = 16
"""Workspaces are kept for this many threads beyond the pool's."""
_SPARE_TOKENS = 1024
"""A chunk runs on to the next cut, which is seldom further than this."""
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
        self._idle: deque[tuple[Scratch, Output]] = deque(maxlen=threads + _USUAL_CALLERS)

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
            workspace = self._idle.pop()
        except IndexError:
            workspace = self._new_workspace()
        scratch, output = workspace
        if spans:
            output = _new_output(end_unit - first_unit + _SPARE_TOKENS, spans)
        first_id, last_id = frame or _UNFRAMED
        try:
            while True:
                count, first_row, end_row, is_rare = self._kernel(
                    self._lookup, scratch, output, text.data, text.offsets, token_offsets,
                    first_unit, end_unit, first_id, last_id,
                )  # fmt: skip
                if count == INVALID:
                    _raise_for_row(text, end_row)
                elif count == WORD_TOO_LONG:
                    scratch = _new_scratch(scratch.memo, len(scratch.letters) * _GROWTH)
                elif count > len(output.ids):  # the chunk ran far on to find a cut
                    output = _new_output(count, spans)
                else:
                    return Chunk(_copy_tokens(output, count, spans), first_row, end_row, is_rare)
        finally:
            self._idle.append(workspace)

    def _new_workspace(self) -> tuple[Scratch, Output]:
        scratch = _new_scratch(_new_memo(), _USUAL_WORD_CHARS)
        return scratch, _new_output(self._room, spans=False)


def _raise_for_row(text: Text, row: int) -> NoReturn:
    check_offsets(text)
    decode_row(text, row)
    raise RuntimeError(f"row {row} changed while it was being encoded")


def _new_output(count: int, spans: bool) -> Output:
    ids, *rest = new_tokens(count, spans)
    ranges, word_starts = rest or _NO_SPANS
    return Output(ids, ranges.ravel(), word_starts)


def _copy_tokens(output: Any, count: int, spans: bool) -> Tokens:
    ids = output.ids[:count].copy()
    if not spans:
        return (ids,)
    return ids, output.spans.reshape(-1, 2)[:count].copy(), output.word_starts[:count].copy()


def _new_scratch(memo: Int32s, word_chars: int) -> Scratch:
    letters, sources = np.empty(word_chars, np.int32), np.empty(word_chars, np.int64)
    return Scratch(memo, np.empty(BATCH_CELLS, np.int64), letters, sources)


def _new_memo() -> NDArray[np.int32]:
    """Aligned to a huge page, which NumPy asks Linux to use for any array of 4 MiB or more."""
    padded = np.zeros(4 * MEMO_CELLS + _HUGE_PAGE_BYTES, np.uint8)
    start = -padded.ctypes.data % _HUGE_PAGE_BYTES
    return padded[start : start + 4 * MEMO_CELLS].view(np.int32)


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
