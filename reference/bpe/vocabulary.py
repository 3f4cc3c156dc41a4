"""A byte-level BPE vocabulary, and how it merges a word's bytes into tokens."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from heapq import heappop, heappush
from typing import ClassVar

from ..added_tokens import AddedToken
from ..aligned import Aligned
from ..model import Piece
from .alphabet import spell
from .normalizer import nfc
from .splitter import Splitter


@dataclass(frozen=True)
class BpeVocabulary:
    """Pieces and merges are spelled in the alphabet of alphabet.py. No two pieces share an id."""

    model: ClassVar[str] = "bpe"
    unknown_id: ClassVar[None] = None

    pieces: dict[str, int] = field(repr=False)
    merges: tuple[tuple[str, str], ...] | None = field(repr=False)
    """The earliest first. With None, as in tiktoken, a pair's rank is the id of what it makes."""
    splitter: Splitter = field(default_factory=Splitter)
    nfc: bool = False
    ignore_merges: bool = False
    """Whether a word that is a piece is that token, even if merging would not lead to it."""
    added_tokens: dict[AddedToken, int] = field(default_factory=dict)

    def normalize(self, text: Aligned) -> Aligned:
        return nfc(text) if self.nfc else text

    def split(self, text: Aligned) -> Iterator[Aligned]:
        return self.splitter.split(text)

    def cover(self, word: str) -> list[Piece]:
        """A byte that has no token vanishes, and its neighbours may merge."""
        spelled = spell(word.encode())
        if self.ignore_merges and spelled in self.pieces:
            return [Piece(self.pieces[spelled], 0, len(word))]
        tokens = self.merge([letter for letter in spelled if letter in self.pieces])

        # Hugging Face lays the tokens end to end over the UTF-8 of the spelled word, so the offsets
        # slip after a byte that has vanished.
        owners = [i for i, char in enumerate(word) for _ in spell(char.encode()).encode()]
        pieces, start = [], 0
        for token in tokens:
            end = start + len(token.encode())
            pieces.append(Piece(self.pieces[token], owners[start], owners[end - 1] + 1))
            start = end
        return pieces

    def merge(self, letters: list[str]) -> list[str]:
        """Join the neighbours with the lowest rank, the leftmost on a tie, until none has a rank.

        Looking at all pairs for each join would take quadratic time, so they wait in a heap.
        """
        starting_at = dict(enumerate(letters))
        ending_at = dict(enumerate(letters, start=1))
        waiting: list[tuple[int, int, str, str]] = []

        def offer(place: int) -> None:
            left, right = ending_at.get(place), starting_at.get(place)
            if left and right and (rank := self.rank(left, right)) is not None:
                heappush(waiting, (rank, place, left, right))

        for place in range(len(letters)):
            offer(place)
        while waiting:
            _, place, left, right = heappop(waiting)
            if (ending_at.get(place), starting_at.get(place)) == (left, right):  # still
                del ending_at[place], starting_at[place]
                start, end = place - len(left), place + len(right)
                starting_at[start] = ending_at[end] = left + right
                offer(start)
                offer(end)
        return list(starting_at.values())

    def rank(self, left: str, right: str) -> int | None:
        if self.merges is None:
            return self.pieces.get(left + right)
        return self._ranks.get((left, right))

    @cached_property
    def _ranks(self) -> dict[tuple[str, str], int]:
        """A pair that is listed twice has its later rank."""
        return {pair: rank for rank, pair in enumerate(self.merges or ())}
