"""A case's vocabulary, and the rows that a GPU backend may hand to `cpu` with it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from random import Random

from warppiece._formats.bpe import decoding
from warppiece.reference.bpe.alphabet import ALPHABET, unspell
from warppiece.reference.bpe.patterns import PATTERNS, compile_pattern
from warppiece.reference.bpe.splitter import Splitter
from warppiece.reference.bpe.vocabulary import BpeVocabulary

from ...case import Spec
from .runs import Run, active_characters, runs_across, to_nfc

BYTE_LEVEL = "ByteLevel's own"
SPLITS = (BYTE_LEVEL, *PATTERNS)
CATEGORIES = ("Lu", "Lt", "Ll", "Lm", "Lo", "M", "N")

_LONGEST_UNCUT = 900
_LONG_WORD = 192
_SURE_CUT = re.compile(b"(?<=[A-Za-z])(?= )")
_WORD_LIMITS = (8, 12, 16, 24, 32, 64, 100, 128, 256, 900, 1024, 4096)
_SWITCHES = ("digits", "add_prefix_space", "nfc", "ignore_merges")
_HAS_HUGE_WORD = "text: a word of 2 KiB or more"
_LOSES_A_BYTE = "text: a byte that has no token"
_CHANGES = "text: changed by NFC"


class Trait(StrEnum):
    """A vocabulary may have any number of them."""

    TINY = "tiny"
    HUGE = "over 65,536 merges"
    LONG_TOKENS = "long tokens"
    FALLING_RANKS = "falling ranks"
    UNREACHABLE = "unreachable tokens"
    LISTED_TWICE = "pairs listed twice"
    EVERY_SPLIT = "every split of a token listed"
    MISSING_BYTES = "missing bytes"
    SHUFFLED_IDS = "ids not in the order of ranks"
    HIGH_IDS = "ids above 65,535"
    RANKS = "tiktoken's ranks"


@dataclass(frozen=True)
class BpeSpec(Spec):
    """Ids count from `first_id`: the bytes, then `pieces`, then the new added tokens."""

    model = "bpe"
    features = tuple(Run)
    lists = ("pieces", "merges")

    merges: tuple[str, ...] = field(default=(), repr=False)
    """Each is "left right". One counts only if both, and what they make, are tokens."""
    ranks: bool = False
    """As in tiktoken: `merges` is not read, and a whole word is always looked up first."""
    missing: bytes = b""
    split: str = BYTE_LEVEL
    digits: bool = False
    add_prefix_space: bool = False
    nfc: bool = False
    ignore_merges: bool = False
    first_id: int = 0
    id_seed: int = 0
    """Unless it is 0, it shuffles the ids."""

    def __post_init__(self) -> None:
        if self.split not in SPLITS:
            raise ValueError(f"there is no split {self.split!r:.40}")

    def with_strings(self) -> BpeVocabulary:
        letters = (letter for byte, letter in enumerate(ALPHABET) if byte not in self.missing)
        lost = {ALPHABET[byte] for byte in self.missing}
        order = [piece for piece in dict.fromkeys([*letters, *self.pieces]) if piece not in lost]
        if self.id_seed:
            Random(self.id_seed).shuffle(order)
        pieces = {piece: index for index, piece in enumerate(order, self.first_id)}
        pairs = (merge.partition(" ")[::2] for merge in self.merges)
        merges = tuple((a, b) for a, b in pairs if a in pieces and b in pieces and a + b in pieces)
        return BpeVocabulary(
            pieces,
            None if self.ranks else merges,
            Splitter(PATTERNS.get(self.split), self.digits, self.add_prefix_space),
            self.nfc,
            self.ignore_merges or self.ranks,
            self.added_ids(pieces, self.first_id),
        )

    @property
    def word_limit(self) -> int:
        """BPE has none of its own, so this is one of the sizes that a kernel is likely to have."""
        return _WORD_LIMITS[self.hash_seed % len(_WORD_LIMITS)]

    def has_rare_tokens(self) -> bool:
        return self.add_prefix_space

    def is_rare_row(self, row: str) -> bool:
        if self._loses_a_byte(row) or (self.nfc and active_characters().search(row)):
            return True
        if any(pattern in row for pattern in self._rare_patterns):
            return True
        data = row.encode()
        if any(front in data for front in self._long_fronts):
            return True
        stretches = _SURE_CUT.split(data) if self._has_sure_cuts else [data]
        return max(map(len, stretches)) >= _LONGEST_UNCUT

    def decoding_fault(self, row: str, tokens: list[str]) -> str | None:
        """Only NFC, a prefix space and a missing byte may change the text."""
        wanted = to_nfc(row) if self.nfc else row
        if self._loses_a_byte(wanted + " " * self.add_prefix_space):
            return None
        found = decoding.decode(tokens, decoding.BYTE_LEVEL, False)
        if self.add_prefix_space:
            wanted, found = wanted.replace(" ", ""), found.replace(" ", "")
        return None if found == wanted else found

    def classes(self, rows: list[str]) -> set[str]:
        text = "\n".join(rows)
        found = {f"rules: split {self.split}"}
        found |= {f"rules: {switch}" for switch in _SWITCHES if getattr(self, switch)}
        distinct = "".join(set(text))
        found |= {
            f"category: {name}"
            for name in CATEGORIES
            if compile_pattern(rf"\p{{{name}}}").search(distinct)
        }
        facts = {
            _HAS_HUGE_WORD: any(len(word) >= 2048 for word in re.findall("[a-z]+", text)),
            _LOSES_A_BYTE: any(map(self._loses_a_byte, rows)),
            _CHANGES: self.nfc and active_characters().search(distinct) and to_nfc(text) != text,
        }
        return found | {name for name, holds in facts.items() if holds}

    @classmethod
    def wanted_classes(cls, of_backend: bool) -> set[str]:
        return {
            *(f"rules: split {split}" for split in SPLITS),
            *(f"rules: {switch}" for switch in _SWITCHES),
            *(f"category: {name}" for name in CATEGORIES),
            *(f"vocabulary: {trait}" for trait in Trait),
            *(_HAS_HUGE_WORD, _LOSES_A_BYTE, _CHANGES),
        }

    def features_at(self, row: bytes, place: int) -> Iterator[str]:
        return (run for run in runs_across(row, place) if self.nfc or run is not Run.NOT_NFC)

    def _loses_a_byte(self, text: str) -> bool:
        return bool(self.missing) and not set(self.missing).isdisjoint(text.encode())

    @cached_property
    def _rare_patterns(self) -> list[str]:
        patterns = {
            t: to_nfc(t.content) if t.normalized and self.nfc else t.content for t in self.added
        }
        any_blank_start = any(pattern[:1].isspace() for pattern in patterns.values())
        return [p for t, p in patterns.items() if t.rstrip and any_blank_start]

    @cached_property
    def _long_fronts(self) -> list[bytes]:
        """How the long tokens begin that a word could be without merging."""
        pieces = self.pieces if self.ignore_merges or self.ranks else ()
        fronts = (unspell(piece[:_LONG_WORD]) for piece in pieces if len(piece) >= _LONG_WORD)
        return [front for front in fronts if front]

    @cached_property
    def _has_sure_cuts(self) -> bool:
        """Whether no added token can reach over a space that follows a letter."""
        return not any(t.rstrip or t.single_word or " " in to_nfc(t.content) for t in self.added)
