"""What the launcher needs of this model: its kernel, its tables and its working memory."""

import numpy as np

from ...models.wordpiece.characters import MOST_GROWTH, PADDED
from ...models.wordpiece.tables import WordPieceTables
from ..common.memo import KEY_BYTES, new_memo
from .encode import PART_BYTES, encode
from .fragments import BATCH_CELLS, STRIP_BYTES, classify_bytes
from .tables import Lookup, Scratch

KERNEL = encode
EDGES = {"memo key": KEY_BYTES, "strip": STRIP_BYTES - 1, "part": PART_BYTES}


def new_scratch(lookup: Lookup, word_size: int, spans: bool) -> Scratch:
    """Most of it is only address space, since long runs of marks are seldom met."""
    size = MOST_GROWTH * word_size
    return Scratch(
        fragments=np.empty(BATCH_CELLS, np.int64),
        letters=np.empty(min(size, lookup.max_word_chars + 1), np.int32),
        parts=np.empty(word_size, np.int64),
        ordered_parts=np.empty(word_size, np.int64),
        normalized=np.empty(size, np.uint8),
        sources=np.empty(size if spans else 0, np.int64),
    )


def flatten(tables: WordPieceTables) -> Lookup:
    vocabulary, hashed = tables.vocabulary, tables.hashed
    nothing, starts = np.empty(0, np.int64), tables.added.patterns.starts()
    return Lookup(
        characters=tables.characters.entries,
        expansions=tables.characters.expansions.ravel(),
        orders=tables.characters.orders,
        padded=PADDED if tables.added.patterns.normalized else 0,
        cuts=tables.cuts,
        byte_classes=classify_bytes(tables),
        memo=new_memo(),
        edges=tables.trie.edges.ravel(),
        multiplier=tables.trie.multiplier,
        shift=tables.trie.shift,
        unknown_id=vocabulary.unknown_id,
        max_word_chars=min(vocabulary.max_word_chars, 2**63 - 1),
        added_starts=starts,
        added_kinds=int(np.bitwise_or.reduce(starts)),
        tokens_hold_spaces=int(tables.added.hold_spaces),
        bins=hashed.bins.ravel().view(np.int64) if hashed else nothing,
        slots=hashed.slots.view(np.int64) if hashed else nothing,
        outer_a=_as_signed(hashed.outer_a) if hashed else 0,
        outer_b=_as_signed(hashed.outer_b) if hashed else 0,
        continuation_key=hashed.continuation_key if hashed else 0,
    )


def _as_signed(value: int) -> int:
    return (value + 2**63) % 2**64 - 2**63
