"""Added tokens as the patterns that kernels seek."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from warppiece.reference.tokenizer import ReferenceTokenizer
from warppiece.reference.unicode import load_tables

from .cuts import CODE_POINTS, members
from .ids import check_ids
from .trie import Root

# A pattern's entry in the trie is its id with these flags.
LSTRIP, RSTRIP, SINGLE_WORD = 1 << 21, 1 << 22, 1 << 23
NEEDS_HOST = 1 << 24
"""A GPU kernel that finds it leaves its row as rare."""

# Every model's table of characters has these flags.
IS_STRIPPED = 1 << 29
"""`lstrip` and `rstrip` take it."""
IS_WORD = 1 << 30
"""A `single_word` token may not touch it."""

STARTS_RAW, STARTS_NORMALIZED = 1, 2


@dataclass(frozen=True)
class AddedPatterns:
    """The entry of each string that is sought in the raw text, and in the normalised text."""

    raw: dict[str, int]
    normalized: dict[str, int]

    def items(self) -> list[tuple[str, int]]:
        return [*self.raw.items(), *self.normalized.items()]

    def any_has(self, flags: int) -> bool:
        return any(entry & flags for _, entry in self.items())

    def branches(self) -> dict[Root, dict[str, int]]:
        """For the trie, with a character for each byte."""
        kinds = {Root.RAW_ADDED: self.raw, Root.NORMALIZED_ADDED: self.normalized}
        return {
            root: {text.encode().decode("latin-1"): entry for text, entry in patterns.items()}
            for root, patterns in kinds.items()
        }

    def starts(self) -> NDArray[np.uint8]:
        """For two bytes, at first + 256 * second: which kinds of pattern may start with them."""
        starts = np.zeros((256, 256), np.uint8)
        for patterns, flag in ((self.raw, STARTS_RAW), (self.normalized, STARTS_NORMALIZED)):
            for data in map(str.encode, patterns):
                starts[data[1] if len(data) > 1 else slice(None), data[0]] |= flag
        return starts.ravel()


def find_patterns(reference: ReferenceTokenizer) -> AddedPatterns:
    def entries(normalized: bool) -> dict[str, int]:
        found = reference.patterns(normalized)
        check_ids([id_ for _, id_ in found.values()])
        return {
            text: id_ | LSTRIP * each.lstrip | RSTRIP * each.rstrip | SINGLE_WORD * each.single_word
            for text, (each, id_) in found.items()
        }

    return AddedPatterns(entries(normalized=False), entries(normalized=True))


@cache
def neighbour_flags() -> NDArray[np.uint32]:
    flags = np.zeros(CODE_POINTS, np.uint32)
    flags[members(load_tables().strippable)] |= IS_STRIPPED
    flags[members(load_tables().word_characters)] |= IS_WORD
    return flags
