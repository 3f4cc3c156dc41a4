"""Added tokens as the patterns that kernels seek."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from warppiece.reference.tokenizer import ReferenceTokenizer

from ..trie import Root

# An entry of `AddedPatterns.entries` is an id with these flags.
LSTRIP, RSTRIP, SINGLE_WORD = 1 << 21, 1 << 22, 1 << 23

STARTS_RAW, STARTS_NORMALIZED = 1, 2


@dataclass(frozen=True)
class AddedPatterns:
    texts: list[str]
    entries: NDArray[np.uint32]
    branches: dict[Root, dict[str, int]]
    """For the trie: each one's bytes, and its place in the lists above."""
    starts: NDArray[np.uint8]
    """For two bytes, at first + 256 * second: which kinds of pattern may start with them."""


def find_patterns(reference: ReferenceTokenizer) -> AddedPatterns:
    texts: list[str] = []
    entries: list[int] = []
    branches: dict[Root, dict[str, int]] = {Root.RAW_ADDED: {}, Root.NORMALIZED_ADDED: {}}
    starts = np.zeros((256, 256), np.uint8)
    for root, flag in zip(branches, (STARTS_RAW, STARTS_NORMALIZED), strict=True):
        for text, (token, id_) in reference.patterns(root is Root.NORMALIZED_ADDED).items():
            data = text.encode()
            branches[root][data.decode("latin-1")] = len(entries)
            starts[data[1] if len(data) > 1 else slice(None), data[0]] |= flag
            flags = LSTRIP * token.lstrip | RSTRIP * token.rstrip | SINGLE_WORD * token.single_word
            texts.append(text)
            entries.append(id_ | flags)
    return AddedPatterns(texts, np.array(entries, np.uint32), branches, starts.ravel())
