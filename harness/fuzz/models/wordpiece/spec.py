"""A case's vocabulary, and the tables that a backend is given for it."""

import re
from dataclasses import astuple, dataclass, field, replace
from enum import StrEnum
from functools import lru_cache
from itertools import product
from random import Random

from warppiece._formats.wordpiece.hash_file import parse_hash_file
from warppiece.implementations.models.wordpiece.tables import WordPieceTables
from warppiece.reference.cudf.hash_builder import build_hash_file
from warppiece.reference.cudf.hash_file import HashFile, key_of, unpack_coefficient
from warppiece.reference.wordpiece.normalizer import TextRules, normalize
from warppiece.reference.wordpiece.vocabulary import Vocabulary

from ...case import BLANK, COLLISION, Spec
from ...characters import SURVIVING_MARK, classes_of

UNKNOWN = "[UNK]"

_IGNORED_BIT = 1 << 8
_LONGEST_ADDED_TOKEN = 100
_MANY_DROPPED = 100
_NEARLY_A_TILE = 600
_WORD_LENGTHS = (99, 100, 101)
_LONG_WORD = re.compile(r"(?<![^ ])[a-z]{99,101}(?![^ ])")


class Kind(StrEnum):
    ORDINARY = "ordinary"
    TINY = "tiny"
    LONG_TOKENS = "long tokens"
    DEEP_PREFIXES = "deep shared prefixes"
    MISSING_PIECES = "missing continuations"
    NON_LATIN = "non-Latin"
    ASCII = "ASCII alone"
    HUGE = "over 65,536 tokens"


class Storage(StrEnum):
    """How the pieces reach a backend: as strings, or in a cuDF hash file from that generator."""

    STRINGS = "strings"
    CURRENT = "current"
    LEGACY = "legacy"
    UNUSUAL = "unusual"
    """A hash file that the format allows but no builder would write."""


@dataclass(frozen=True)
class VocabularySpec(Spec):
    """Ids count from `first_id`: the unknown token, then `pieces`, then the new added tokens."""

    model = "wordpiece"

    rules: TextRules = field(default_factory=TextRules)
    prefix: str = "##"
    max_word_chars: int = 100
    first_id: int = 0
    storage: Storage = Storage.STRINGS

    def piece_ids(self) -> dict[str, int]:
        distinct = dict.fromkeys([UNKNOWN, *self.pieces])
        return {piece: index for index, piece in enumerate(distinct, self.first_id)}

    def with_strings(self) -> Vocabulary:
        pieces = self.piece_ids()
        added = self.added_ids(pieces, self.first_id)
        return Vocabulary(
            pieces, self.first_id, self.rules, added, self.prefix, self.max_word_chars
        )

    def for_oracle(self) -> Vocabulary:
        if self.storage is Storage.STRINGS:
            return self.with_strings()
        return replace(self.with_strings(), pieces=_PiecesByKey(self.piece_ids()))

    def build_tables(self, seed: int) -> WordPieceTables:
        vocabulary = self.with_strings()
        if self.storage is Storage.STRINGS:
            return WordPieceTables(vocabulary, seed)
        generator = "legacy" if self.storage is Storage.LEGACY else "current"
        roles = [UNKNOWN] * 3
        file = build_hash_file(self.piece_ids(), *roles, seed=seed, generator=generator)
        if self.storage is Storage.UNUSUAL:
            file = _with_junk(file, Random(seed))
        return WordPieceTables(replace(vocabulary, pieces=parse_hash_file(file.to_text())), seed)

    @property
    def word_limit(self) -> int:
        return self.max_word_chars

    def has_rare_tokens(self) -> bool:
        """Whether an added token is very long, or has a space at an edge that others may want."""
        unpadded = replace(self.rules, tokenize_chinese_chars=False)
        strips = any(token.lstrip or token.rstrip for token in self.added)
        for token in self.added:
            pattern = normalize(token.content, unpadded) if token.normalized else token.content
            is_spaced = any("space" in classes_of(edge) for edge in pattern[:1] + pattern[-1:])
            takes_pads = token.normalized and self.rules.tokenize_chinese_chars
            if is_spaced and (strips or token.single_word or takes_pads):
                return True
            if len(pattern) > _LONGEST_ADDED_TOKEN:
                return True
        return False

    def is_rare_row(self, row: str) -> bool:
        """Whether it has a mark to reorder, or could fill a tile with one word or one match."""
        if len(row.encode()) >= _NEARLY_A_TILE and any(token.single_word for token in self.added):
            return True
        if self.rules.strip_accents and any(SURVIVING_MARK in classes_of(c) for c in set(row)):
            return True
        if len(row) < _MANY_DROPPED or not any(token.normalized for token in self.added):
            return False
        return sum(row.count(c) for c in set(row) if not normalize(c, self.rules)) >= _MANY_DROPPED

    def classes(self, rows: list[str]) -> set[str]:
        words = _LONG_WORD.findall(" ".join(rows)) if self.max_word_chars == 100 else ()
        found = {f"text: a word of {len(word)}" for word in words}
        return found | {_rules_class(self.rules), f"storage: {self.storage}"}

    @classmethod
    def wanted_classes(cls, of_backend: bool) -> set[str]:
        return {
            *(f"text: a word of {length}" for length in _WORD_LENGTHS),
            *(_rules_class(TextRules(*switches)) for switches in product([False, True], repeat=4)),
            *(f"vocabulary: {kind}" for kind in Kind),
            *(f"storage: {storage}" for storage in Storage if of_backend),
            *(COLLISION, BLANK),
        }


class _PiecesByKey:
    """What a hash file must say, found without one, so that its builder is under test too."""

    def __init__(self, pieces: dict[str, int]) -> None:
        self._ids = {key_of(piece): token for piece, token in pieces.items()}
        self._key_of = lru_cache(maxsize=1 << 14)(key_of)

    def get(self, piece: str, /) -> int | None:
        return self._ids.get(self._key_of(piece))


def _rules_class(rules: TextRules) -> str:
    names = ("clean", "CJK", "strip", "lower")
    chosen = [name for name, is_on in zip(names, astuple(rules), strict=True) if is_on]
    return f"rules: {'+'.join(chosen) or 'none'}"


def _with_junk(file: HashFile, rng: Random) -> HashFile:
    """The same answers, with the bins in another order and junk wherever the format ignores it."""
    coefficients, offsets = list(file.coefficients), list(file.bin_offsets)
    slots: list[int] = []
    for index in rng.sample(range(len(offsets)), len(offsets)):
        _, _, size = unpack_coefficient(coefficients[index])
        slots += [rng.choice([0, rng.getrandbits(64)])] * rng.randint(0, 1)
        start, offsets[index] = offsets[index], len(slots)
        slots += file.slots[start : start + size]
        coefficients[index] |= rng.choice([0, _IGNORED_BIT]) if size else rng.getrandbits(56) << 8
    return replace(
        file, coefficients=tuple(coefficients), bin_offsets=tuple(offsets), slots=tuple(slots)
    )
