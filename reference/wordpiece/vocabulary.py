"""A WordPiece vocabulary, and how it splits text into words and words into pieces."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import ClassVar, Protocol

from ..added_tokens import AddedToken
from ..aligned import Aligned, per_character
from ..model import Piece
from ..unicode import load_tables
from .normalizer import TextRules, normalize_aligned


class Pieces(Protocol):
    """The id of each word piece: a `dict[str, int]`, or a cuDF `HashFile`."""

    def get(self, piece: str, /) -> int | None: ...


@dataclass(frozen=True)
class Vocabulary:
    """Word pieces, added tokens and the rules that lead from text to them."""

    model: ClassVar[str] = "wordpiece"

    pieces: Pieces = field(repr=False)
    unknown_id: int
    rules: TextRules = field(default_factory=TextRules)
    added_tokens: dict[AddedToken, int] = field(default_factory=dict)
    continuation_prefix: str = "##"
    max_word_chars: int = 100

    def normalize(self, text: Aligned) -> Aligned:
        return normalize_aligned(text, self.rules)

    def split(self, text: Aligned) -> Iterator[Aligned]:
        """Whitespace is dropped, and each punctuation character is a word of its own."""
        start = 0
        for index, char in enumerate(text.text):
            if _is_whitespace(char) or _is_punctuation(char):
                if start < index:
                    yield text.slice(start, index)
                if _is_punctuation(char):
                    yield text.slice(index, index + 1)
                start = index + 1
        if start < len(text.text):
            yield text.slice(start, len(text.text))

    def cover(self, word: str) -> list[Piece]:
        """The longest pieces, from the left. One place with no piece makes the word unknown."""
        if len(word) > self.max_word_chars:
            return [Piece(self.unknown_id, 0, len(word))]
        pieces = []
        start = 0
        while start < len(word):
            piece = self._longest_piece(word, start)
            if piece is None:
                return [Piece(self.unknown_id, 0, len(word))]
            pieces.append(piece)
            start = piece.end
        return pieces

    def _longest_piece(self, word: str, start: int) -> Piece | None:
        prefix = self.continuation_prefix if start else ""
        for end in range(len(word), start, -1):
            piece_id = self.pieces.get(prefix + word[start:end])
            if piece_id is not None:
                return Piece(piece_id, start, end)
        return None


@per_character
def _is_whitespace(char: str) -> bool:
    return ord(char) in load_tables().whitespace


@per_character
def _is_punctuation(char: str) -> bool:
    return ord(char) in load_tables().punctuation
