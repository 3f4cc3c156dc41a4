"""What ids and spans do not tell: the whitespace of added tokens, and words that have no token.

It is asked for only the rows that need it, and always on the host.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from warppiece.reference.tokenizer import ReferenceTokenizer
from warppiece.reference.unicode import load_tables

from .text import Text, decode_row

NOT_ADDED = -1
SPELLED_SPACE = "Ġ"
"""Hugging Face trims it like whitespace, since it spells a space in byte-level BPE."""


class Explanation(NamedTuple):
    """An entry for each token."""

    offsets: NDArray[np.int64]
    """In its row's characters, with the whitespace that it takes."""
    words: NDArray[np.int64]
    spaces: NDArray[np.int64]
    """How many the match of an added token begins and ends with, or else `NOT_ADDED`."""


def explain_by_reference(reference: ReferenceTokenizer, text: Text) -> Explanation:
    """The definition, for the `reference` backend and for a machine that cannot compile."""
    entries = []
    for row in (decode_row(text, index) for index in range(len(text))):
        matches = reference.added_matches(row)
        for _, start, end, word in reference.encode(row):
            spaces = edge_spaces(matches[word]) if word in matches else (NOT_ADDED, NOT_ADDED)
            entries.append((start, end, word, *spaces))
    table = np.array(entries, np.int64).reshape(-1, 5)
    return Explanation(table[:, :2], table[:, 2], table[:, 3:])


def edge_spaces(text: str) -> tuple[int, int]:
    spaces = _trimmed_characters()
    return len(text) - len(text.lstrip(spaces)), len(text) - len(text.rstrip(spaces))


@cache
def _trimmed_characters() -> str:
    ranges = load_tables().strippable.ranges
    spaces = (chr(code) for first, last in ranges for code in range(first, last + 1))
    return SPELLED_SPACE + "".join(spaces)
