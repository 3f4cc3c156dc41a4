"""What the launcher needs of this model: its kernel, its tables and its working memory."""

import numpy as np

from ...host.language import Int32s
from ...models.wordpiece.tables import WordPieceTables
from ..common.memo import KEY_BYTES, KEY_MASKS
from .encode import encode
from .fragments import BATCH_CELLS, STRIP_BYTES, classify_bytes
from .tables import Lookup, Scratch

KERNEL = encode
EDGES = {"memo key": KEY_BYTES, "strip": STRIP_BYTES - 1}


def new_scratch(memo: Int32s, word_size: int) -> Scratch:
    letters, sources = np.empty(word_size, np.int32), np.empty(word_size, np.int64)
    return Scratch(memo, np.empty(BATCH_CELLS, np.int64), letters, sources)


def flatten(tables: WordPieceTables) -> Lookup:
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
