"""All the tables of one vocabulary."""

import operator
import random
from collections.abc import Mapping
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from warppiece.implementations.tables.added import AddedPatterns, find_patterns
from warppiece.implementations.tables.alone import build_alone_ids
from warppiece.implementations.tables.alphanumeric import build_alphanumeric_trie, served_letters
from warppiece.implementations.tables.characters import (
    Characters,
    build_byte_classes,
    build_characters,
    mark_cuts,
)
from warppiece.implementations.tables.hashed import HashedPieces, build_hashed_pieces
from warppiece.implementations.tables.trie import Root, Trie, build_trie
from warppiece.implementations.tables.words import WordTable, build_word_table
from warppiece.reference.hash_file import ID_BITS, HashFile
from warppiece.reference.tokenizer import ReferenceTokenizer
from warppiece.reference.vocabulary import Vocabulary


class Tables:
    """What a backend is made from. Each table is built when it is first read.

    A backend from another package may rely on `vocabulary` and `seed`. The other attributes, and
    the layouts of their arrays, change with the built-in kernels.
    """

    def __init__(self, vocabulary: Vocabulary, seed: int = 0) -> None:
        self.vocabulary = vocabulary
        self.seed = operator.index(seed)

    @cached_property
    def reference(self) -> ReferenceTokenizer:
        return ReferenceTokenizer(self.vocabulary)

    @cached_property
    def added(self) -> AddedPatterns:
        return find_patterns(self.reference, self.vocabulary.rules)

    @cached_property
    def characters(self) -> Characters:
        plain = build_characters(self.vocabulary.rules)
        return mark_cuts(plain, self.added.raw, self.added.normalized)

    @cached_property
    def byte_classes(self) -> NDArray[np.uint32]:
        letters = None if self.hashed else served_letters(self._branches)
        return build_byte_classes(self.characters, self.added.raw, letters)

    @cached_property
    def trie(self) -> Trie:
        """The added tokens, and the pieces too unless they are in a hash file."""
        raw = {text.encode().decode("latin-1"): token for text, token in self.added.raw.items()}
        added = {Root.RAW_ADDED: raw, Root.NORMALIZED_ADDED: self.added.normalized}
        return build_trie(self._branches | added, random.Random(f"trie {self.seed}"))

    @cached_property
    def alphanumeric(self) -> NDArray[np.void]:
        return build_alphanumeric_trie(self._branches)

    @cached_property
    def alone_ids(self) -> NDArray[np.uint32]:
        return build_alone_ids(self.vocabulary, self.hashed)

    @cached_property
    def highest_id(self) -> int:
        """Of any that a kernel may emit, but for `RARE_ID`."""
        vocabulary, hashed = self.vocabulary, self.hashed
        pieces = (hashed.slots % (1 << ID_BITS)).tolist() if hashed else self._strings.values()
        return int(max(vocabulary.unknown_id, 0, *pieces, *vocabulary.added_tokens.values()))

    @cached_property
    def words(self) -> WordTable:
        return build_word_table(self._word_starts, random.Random(f"words {self.seed}"))

    @cached_property
    def hashed(self) -> HashedPieces | None:
        """The pieces of a cuDF hash file, or None if the vocabulary has strings."""
        pieces = self.vocabulary.pieces
        if not isinstance(pieces, HashFile):
            return None
        return build_hashed_pieces(pieces, self.vocabulary.continuation_prefix)

    @cached_property
    def _strings(self) -> Mapping[str, int]:
        pieces = self.vocabulary.pieces
        if isinstance(pieces, HashFile):
            return {}
        if not isinstance(pieces, Mapping):
            raise TypeError(f"pieces must be a mapping or a HashFile, not {type(pieces).__name__}")
        return pieces

    @cached_property
    def _branches(self) -> dict[Root, Mapping[str, int]]:
        prefix, longest = self.vocabulary.continuation_prefix, self.vocabulary.max_word_chars
        continuations = {
            piece[len(prefix) :]: token
            for piece, token in self._strings.items()
            if piece.startswith(prefix) and len(piece) - len(prefix) <= longest
        }
        return {Root.WORD: self._word_starts, Root.CONTINUATION: continuations}

    @cached_property
    def _word_starts(self) -> dict[str, int]:
        # "#" is a word of its own, so no word starts with "##"; another prefix may start one.
        longest = self.vocabulary.max_word_chars
        return {
            piece: token
            for piece, token in self._strings.items()
            if len(piece) <= longest and not piece.startswith("##")
        }
