"""All the tables of one vocabulary."""

import random
from functools import cached_property
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from warppiece.reference.bpe.alphabet import unspell
from warppiece.reference.bpe.patterns import GPT2
from warppiece.reference.bpe.vocabulary import BpeVocabulary

from ...structs import filled
from ..added import IS_WORD, STARTS_NORMALIZED, STARTS_RAW, AddedPatterns, find_patterns
from ..cuts import Cuts
from ..ids import NO_ID, check_ids
from ..tables import Tables, Upload
from ..trie import Root, Trie, build_trie
from ..words import KEY_BYTES, LONG_KEY_BYTES, WordTable, build_word_table
from . import fields
from .automaton import build_automaton
from .characters import CLASS_MASK, ISOLATED, WHITESPACE, build_characters
from .cuts import cuts_of_characters, cuts_of_classes
from .fields import DeviceTables, Switches
from .lookahead import Passes, build_passes
from .merges import Merges, build_merges
from .normalizer import MOST_GROWTH, build_normalizer
from .pairs import PairTable


class BpeTables(Tables):
    vocabulary: BpeVocabulary

    @property
    def tokens_per_byte(self) -> int:
        growth = MOST_GROWTH if self.vocabulary.nfc else 1
        return 2 * growth if self.vocabulary.splitter.add_prefix_space else growth

    @property
    def every_row_is_rare(self) -> bool:
        """A GPU kernel can put a space before a row, but not before its every word or digit."""
        splitter = self.vocabulary.splitter
        return splitter.add_prefix_space and (splitter.digits or splitter.pattern is not None)

    @cached_property
    def highest_id(self) -> int:
        ids = [0, *self.vocabulary.pieces.values(), *self.vocabulary.added_tokens.values()]
        check_ids(ids)
        return max(ids)

    @property
    def automaton(self) -> NDArray[np.uint16]:
        return build_automaton(self.vocabulary.splitter.pattern or GPT2)

    @cached_property
    def passes(self) -> Passes:
        return build_passes(self.automaton)

    @property
    def characters(self) -> NDArray[np.uint32]:
        return build_characters(self.vocabulary.splitter.digits, self.vocabulary.nfc)

    @property
    def normalizer(self) -> PairTable:
        return build_normalizer(self.vocabulary.nfc)

    @cached_property
    def added(self) -> AddedPatterns:
        return find_patterns(self.reference)

    @cached_property
    def cuts(self) -> Cuts:
        nfc = self.vocabulary.nfc
        return cuts_of_characters(self._class_cuts, self.characters, self.added, nfc)

    @cached_property
    def merges(self) -> Merges:
        return build_merges(self.vocabulary, random.Random(f"merges {self.seed}"))

    @cached_property
    def words(self) -> WordTable:
        return self._word_table(0, KEY_BYTES)

    @cached_property
    def unreachable(self) -> dict[str, int]:
        """The tokens that a whole word gives though merging would not, each byte a character."""
        if not self.vocabulary.ignore_merges:
            return {}
        missed = compress(self._pieces.items(), ~self.merges.make_one_token(list(self._pieces)))
        return {word.decode("latin-1"): id_ for word, id_ in missed}

    @cached_property
    def trie(self) -> Trie:
        branches = {Root.WORD: self.unreachable, **self.added.branches()}
        return build_trie(branches, random.Random(f"trie {self.seed}"))

    @cached_property
    def widths(self) -> NDArray[np.uint32]:
        """For each id, the bytes of its spelling as UTF-8, by which Hugging Face finds offsets."""
        pieces, widths = self.vocabulary.pieces, np.zeros(self.highest_id + 1, np.uint32)
        widths[list(pieces.values())] = [len(piece.encode()) for piece in pieces]
        return widths

    def switches(self, spans: bool) -> Switches:
        ranks_are_ids = len(self.merges.merged_ids) == 0
        prefix = self.vocabulary.splitter.add_prefix_space and not self.every_row_is_rare
        nfc, unreachable = self.vocabulary.nfc, bool(self.unreachable)
        return Switches(bool(spans), nfc, prefix, ranks_are_ids, unreachable)

    def on_device(self, upload: Upload) -> DeviceTables:
        byte_flags, kinds, characters = self._for_tiles
        return filled(
            DeviceTables,
            byte_flags=upload(byte_flags),
            kinds=upload(kinds),
            characters=upload(characters),
            automaton=upload(self.automaton),
            class_offsets=upload(2 * (kinds & CLASS_MASK).astype(np.uint8)),
            backward=upload(self.passes.backward),
            forward=upload(self.passes.forward),
            byte_pairs=upload(self._byte_pairs),
            byte_ids=upload(self.merges.byte_ids),
            merged_ids=upload(self.merges.merged_ids),
            **_pair_fields("ranks", self.merges.ranks, upload),
            **_pair_fields("compositions", self.normalizer, upload),
            **self.trie.on_device(upload),
            **self.words.on_device(upload),
            **self._long_words.on_device(upload, "long_"),
        )

    @cached_property
    def _class_cuts(self) -> Cuts:
        return cuts_of_classes(self.automaton, self.vocabulary.splitter.add_prefix_space)

    def _word_table(self, too_short: int, longest: int) -> WordTable:
        """A word that is a piece is that token only if merging leads there, or is ignored."""
        words = {
            word: id_ for word, id_ in self._pieces.items() if too_short < len(word) <= longest
        }
        if not self.vocabulary.ignore_merges:
            words = dict(compress(words.items(), self.merges.make_one_token(list(words))))
        return build_word_table(words, random.Random(f"words {self.seed}"), longest)

    @cached_property
    def _long_words(self) -> WordTable:
        return self._word_table(KEY_BYTES, LONG_KEY_BYTES)

    @cached_property
    def _byte_pairs(self) -> NDArray[np.uint32]:
        ranks, left_ids = self.merges.byte_ranks, np.tile(self.merges.byte_ids, 256)
        return np.where(ranks == NO_ID, left_ids | fields.NO_PAIR, ranks << fields.POSITION_BITS)

    @cached_property
    def _pieces(self) -> dict[bytes, int]:
        """Those that are spelled in the alphabet."""
        pieces = self.vocabulary.pieces.items()
        return {word: id_ for piece, id_ in pieces if (word := unspell(piece))}

    @cached_property
    def _for_tiles(self) -> tuple[NDArray[np.integer], ...]:
        """The byte flags, the kinds and the characters, as fields.py describes them."""
        flags = np.zeros(256, np.uint32)
        flags[0x80:0xC0], flags[0xC0:] = fields.BYTE_CONTINUES, fields.BYTE_LEADS
        starts = np.bitwise_or.reduce(self.added.starts().reshape(256, 256))
        flags[starts & STARTS_RAW != 0] |= fields.BYTE_STARTS_RAW
        flags[starts & STARTS_NORMALIZED != 0] |= fields.BYTE_STARTS_NORMALIZED

        characters = self.characters.copy()
        lacking = np.flatnonzero(self.cuts != self._class_cuts[characters & CLASS_MASK])
        characters[lacking] |= fields.LACKS_CUTS
        wide = np.arange(fields.WIDE_KINDS, dtype=np.uint32)
        wide_cuts, lacking = self._class_cuts[wide & CLASS_MASK], lacking[lacking >= len(wide)]
        np.bitwise_and.at(wide_cuts, characters[lacking] & fields.KIND_MASK, self.cuts[lacking])
        cuts = np.concatenate((self.cuts[: fields.WIDE_KINDS], wide_cuts)).astype(np.uint32)
        classes = np.concatenate((characters[: fields.WIDE_KINDS], wide))
        classes[fields.TAKEN] = ISOLATED
        kinds = cuts << fields.CUTS_SHIFT | classes & (CLASS_MASK | WHITESPACE)
        kinds[classes & IS_WORD != 0] |= fields.ASCII_WORD
        return flags, kinds, characters


def _pair_fields(name: str, table: PairTable, upload: Upload) -> dict[str, int]:
    multipliers = zip("abcd", table.multipliers, strict=True)
    numbers = {f"{name}_{letter}": multiplier for letter, multiplier in multipliers}
    return {name: upload(table.slots), f"{name}_shift": table.shift, **numbers}


TABLES = BpeTables
