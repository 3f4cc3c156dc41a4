"""All the tables of one vocabulary."""

import random
from collections.abc import Mapping
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from warppiece.reference.cudf.hash_file import ID_BITS, HashFile
from warppiece.reference.wordpiece.vocabulary import Vocabulary

from ...structs import filled
from ..added import SINGLE_WORD
from ..cuts import Cuts
from ..tables import Tables, Upload
from ..trie import Root, Trie, build_trie
from ..words import WordTable, build_word_table
from .added import AddedTokens
from .alone import build_alone_ids
from .alphanumeric import build_alphanumeric_trie, served_letters
from .characters import PADDED, REORDERS, Characters, build_byte_classes, build_characters
from .cuts import Separators, cuts_round, filler_flags, find_separators
from .fields import DeviceTables, Switches
from .hashed import HashedPieces, build_hashed_pieces

_LONGEST_WORD = 1 << 30
"""A greater `max_word_chars` is lowered to this, which keeps a kernel's counts within 32 bits."""


class WordPieceTables(Tables):
    vocabulary: Vocabulary
    has_filler = True

    @cached_property
    def added(self) -> AddedTokens:
        return AddedTokens(self.reference, self.vocabulary.rules)

    @cached_property
    def characters(self) -> Characters:
        return build_characters(self.vocabulary.rules)

    @cached_property
    def separators(self) -> Separators:
        return find_separators(self.characters.entries, self.added)

    @cached_property
    def cuts(self) -> Cuts:
        cuts = cuts_round(self.separators, self.characters.entries, self.added)
        return cuts | filler_flags(self.characters, self.added)

    @cached_property
    def byte_classes(self) -> NDArray[np.uint32]:
        letters = None if self.hashed else served_letters(self._branches)
        return build_byte_classes(self.characters, self.added.patterns.raw, letters)

    @cached_property
    def trie(self) -> Trie:
        """The added tokens, and the pieces too unless they are in a hash file."""
        added = self.added.patterns.branches()
        added[Root.NORMALIZED_CODES] = self.added.unpadded.normalized
        return build_trie(self._branches | added, random.Random(f"trie {self.seed}"))

    @cached_property
    def alphanumeric(self) -> NDArray[np.void]:
        return build_alphanumeric_trie(self._branches)

    @cached_property
    def alone_ids(self) -> NDArray[np.uint32]:
        return build_alone_ids(self.vocabulary, self.hashed)

    @cached_property
    def highest_id(self) -> int:
        vocabulary, hashed = self.vocabulary, self.hashed
        pieces = (hashed.slots % (1 << ID_BITS)).tolist() if hashed else self._strings.values()
        return int(max(vocabulary.unknown_id, 0, *pieces, *vocabulary.added_tokens.values()))

    @cached_property
    def words(self) -> WordTable:
        words = {word.encode(): id_ for word, id_ in self._word_starts.items() if word.isascii()}
        return build_word_table(words, random.Random(f"words {self.seed}"))

    @cached_property
    def hashed(self) -> HashedPieces | None:
        """The pieces of a cuDF hash file, or None if the vocabulary has strings."""
        pieces = self.vocabulary.pieces
        if not isinstance(pieces, HashFile):
            return None
        return build_hashed_pieces(pieces, self.vocabulary.continuation_prefix)

    def switches(self, spans: bool) -> Switches:
        added = self.added.patterns
        has_tokens = bool(added.normalized), added.any_has(SINGLE_WORD)
        return Switches(self.hashed is not None, bool(spans), *has_tokens)

    def on_device(self, upload: Upload) -> DeviceTables:
        fields = {
            "byte_classes": upload(self.byte_classes),
            "characters": upload(self._characters_on_device),
            "expansions": upload(self.characters.expansions),
            "alone_ids": upload(self.alone_ids),
            "alphanumeric": upload(self.alphanumeric),
            "unknown_id": self.vocabulary.unknown_id,
            "max_word_chars": min(self.vocabulary.max_word_chars, _LONGEST_WORD),
            "lowercase": int(self.vocabulary.rules.lowercase),
            **self.trie.on_device(upload),
            **self.words.on_device(upload),
        }
        if hashed := self.hashed:
            fields |= {
                "bins": upload(hashed.bins),
                "hashed_slots": upload(hashed.slots),
                "key_filter": upload(hashed.key_filter),
                "size_reciprocals": upload(hashed.size_reciprocals),
                "bin_count": len(hashed.bins),
                "bins_reciprocal": hashed.bins_reciprocal,
                "outer_a": hashed.outer_a,
                "outer_b": hashed.outer_b,
                "continuation_key": hashed.continuation_key,
            }
        return filled(DeviceTables, **fields)

    @cached_property
    def _characters_on_device(self) -> NDArray[np.uint32]:
        return self.characters.with_rare(REORDERS | PADDED * self.added.may_take_pads)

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


TABLES = WordPieceTables
