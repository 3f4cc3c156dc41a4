"""The definition of the job: from one text to its tokens, as `tokenizers` 0.23.3 does it.

1. Cut out the added tokens that are sought in the raw text.
2. Normalise each stretch between them.
3. Cut out the added tokens that are sought in the normalised text.
4. Split what is left into words, at whitespace and punctuation.
5. Cover each word with the longest pieces of the vocabulary, from the left.
"""

from collections.abc import Iterator
from typing import NamedTuple

from warppiece.reference.added_tokens import AddedTokenFinder, Segment
from warppiece.reference.normalizer import Aligned, normalize_aligned, per_character
from warppiece.reference.unicode import load_tables
from warppiece.reference.vocabulary import AddedToken, Vocabulary


class Token(NamedTuple):
    """The token came from `text[start:end]`, and is part of word number `word`."""

    id: int
    start: int
    end: int
    word: int


class _Piece(NamedTuple):
    """Like a token, but `start` and `end` count the normalised characters of its word."""

    id: int
    start: int
    end: int


class ReferenceTokenizer:
    """WordPiece with no template, truncation or padding."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self._raw = AddedTokenFinder(vocabulary, normalized=False)
        self._normalized = AddedTokenFinder(vocabulary, normalized=True)

    def encode(self, text: str, *, widen: bool = True) -> list[Token]:
        """The tokens of `text`, with Hugging Face's offsets and word ids.

        Unless `widen`, offsets leave out the whitespace that `lstrip` and `rstrip` tokens take.
        The ids and word ids are the same either way.
        """
        tokens = []
        for number, word in enumerate(self._words(text, widen)):
            sources = word.aligned.sources
            for piece_id, start, end in self._pieces(word):
                tokens.append(Token(piece_id, sources[start], sources[end - 1] + 1, number))
        return tokens

    def _words(self, text: str, widen: bool) -> Iterator[Segment]:
        """Steps 1 to 4. An added token is one word."""
        for raw in self._raw.split(Aligned.original(text), widen=widen):
            if raw.added_id is not None:
                yield raw
                continue
            normalized = normalize_aligned(raw.aligned, self.vocabulary.rules)
            for segment in self._normalized.split(normalized, widen=widen):
                if segment.added_id is not None:
                    yield segment
                else:
                    yield from map(Segment, _split_words(segment.aligned))

    def _pieces(self, word: Segment) -> list[_Piece]:
        """Step 5. There is no backtracking: one place with no piece makes the word unknown."""
        text = word.aligned.text
        if word.added_id is not None:
            return [_Piece(word.added_id, 0, len(text))]
        if len(text) > self.vocabulary.max_word_chars:
            return [_Piece(self.vocabulary.unknown_id, 0, len(text))]
        pieces = []
        start = 0
        while start < len(text):
            piece = self._longest_piece(text, start)
            if piece is None:
                return [_Piece(self.vocabulary.unknown_id, 0, len(text))]
            pieces.append(piece)
            start = piece.end
        return pieces

    def _longest_piece(self, word: str, start: int) -> _Piece | None:
        prefix = self.vocabulary.continuation_prefix if start else ""
        for end in range(len(word), start, -1):
            piece_id = self.vocabulary.pieces.get(prefix + word[start:end])
            if piece_id is not None:
                return _Piece(piece_id, start, end)
        return None

    def patterns(self, normalized: bool) -> dict[str, tuple[AddedToken, int]]:
        """The strings sought in the raw or the normalised text, each with its token and id."""
        return dict((self._normalized if normalized else self._raw).patterns)

    def added_matches(self, text: str) -> dict[int, str]:
        """What each added token matched, with the whitespace that it took, by word number."""
        words = enumerate(self._words(text, widen=True))
        return {number: word.aligned.text for number, word in words if word.added_id is not None}

    def explain(self, text: str) -> str:
        """A line for each word: where it came from, how it was normalised, and its pieces."""
        lines = []
        for word in self._words(text, widen=True):
            normalized, sources = word.aligned.text, word.aligned.sources
            start, end = sources[0], sources[-1] + 1
            pieces = " ".join(f"{normalized[a:b]!r}={id_}" for id_, a, b in self._pieces(word))
            note = "" if word.added_id is None else " (added token)"
            lines.append(f"{start}:{end} {text[start:end]!r} -> {pieces}{note}")
        return "\n".join(lines)


def _split_words(aligned: Aligned) -> Iterator[Aligned]:
    """Whitespace is dropped, and each punctuation character is a word of its own."""
    start = 0
    for index, char in enumerate(aligned.text):
        if _is_whitespace(char) or _is_punctuation(char):
            if start < index:
                yield aligned.cut(start, index)
            if _is_punctuation(char):
                yield aligned.cut(index, index + 1)
            start = index + 1
    if start < len(aligned.text):
        yield aligned.cut(start, len(aligned.text))


@per_character
def _is_whitespace(char: str) -> bool:
    return ord(char) in load_tables().whitespace


@per_character
def _is_punctuation(char: str) -> bool:
    return ord(char) in load_tables().punctuation
