"""What the launcher needs of this model: its kernel, its tables and its working memory."""

import numpy as np

from ...models.bpe.characters import CLASS_MASK
from ...models.bpe.normalizer import MOST_GROWTH
from ...models.bpe.pairs import PairTable
from ...models.bpe.tables import BpeTables
from ..common.memo import KEY_BYTES, new_memo
from .encode import encode
from .merges import HEAP_CELLS_PER_BYTE, LONGEST_SCANNED
from .ranks import build_ranks
from .split import MOST_WORDS, build_double_steps
from .tables import BEFORE_STRETCHES, BEFORE_WORDS, NO_PREFIX, Batch, Lookup, Pairs, Scratch, Tokens
from .whole_words import KEY_MASKS

KERNEL = encode
EDGES = {"memo key": KEY_BYTES, "scanned word": LONGEST_SCANNED}


def new_scratch(lookup: Lookup, word_size: int, spans: bool) -> Scratch:
    normalized_size = MOST_GROWTH * word_size if lookup.nfc else 0
    places = word_size + MOST_WORDS * LONGEST_SCANNED
    return Scratch(
        batch=Batch(*(np.empty(MOST_WORDS + 1, np.int64) for _ in Batch._fields)),
        recalled=np.empty((MOST_WORDS + 1) * KEY_BYTES, np.int32),
        tokens=Tokens(
            ids=np.empty(places, np.int32),
            nexts=np.empty(places, np.int32),
            previous=np.empty(places, np.int32),
            ranks=np.empty(places, np.int32),
            heap=np.empty(HEAP_CELLS_PER_BYTE * places, np.int64),
            unfinished=np.empty(2 * MOST_WORDS, np.int64),
            best_pairs=np.empty(MOST_WORDS, np.int64),
            changed=np.empty(2 * MOST_WORDS, np.int64),
            lookups=np.empty(4 * MOST_WORDS, np.int64),
        ),
        parts=np.empty(normalized_size, np.int64),
        ordered_parts=np.empty(normalized_size, np.int64),
        normalized=np.empty(normalized_size, np.uint8),
        sources=np.empty(normalized_size, np.int64),
    )


def flatten(tables: BpeTables) -> Lookup:
    splitter, merges = tables.vocabulary.splitter, tables.merges
    starts = tables.added.starts()
    prefix = BEFORE_STRETCHES if splitter.pattern is None else BEFORE_WORDS
    return Lookup(
        characters=tables.characters,
        ascii_classes=(tables.characters[:0x80] & CLASS_MASK).astype(np.uint8),
        double_steps=build_double_steps(tables.automaton),
        cuts=tables.cuts,
        normalizer=_flatten_pairs(tables.normalizer),
        nfc=int(tables.vocabulary.nfc),
        digits=int(splitter.digits),
        prefix=prefix if splitter.add_prefix_space else NO_PREFIX,
        added_starts=starts,
        added_kinds=int(np.bitwise_or.reduce(starts)),
        edges=tables.trie.edges.ravel(),
        multiplier=tables.trie.multiplier,
        shift=tables.trie.shift,
        has_unreachable_tokens=int(bool(tables.unreachable)),
        words=tables.words.slots.ravel(),
        word_multipliers=np.array(tables.words.multipliers, np.uint32),
        word_shift=tables.words.shift,
        byte_ids=merges.byte_ids,
        byte_ranks=merges.byte_ranks,
        ranks=build_ranks(merges.ranks),
        merged_ids=merges.merged_ids,
        widths=tables.widths,
        key_masks=KEY_MASKS,
        memo=new_memo(),
    )


def _flatten_pairs(table: PairTable) -> Pairs:
    a, b, c, d = table.multipliers
    return Pairs(table.slots, a, b, c, d, table.shift)
