"""The definition of the job: from one text to its tokens, as `tokenizers` 0.23.3 does it.

1. Take out the added tokens that are sought in the raw text.
2. Normalise each stretch between them.
3. Take out the added tokens that are sought in the normalised text.
4. Split what is left into words.
5. Cover each word with tokens.

Steps 2, 4 and 5 are the model's.
"""

from collections.abc import Iterator
from typing import NamedTuple

from .added_tokens import AddedToken, AddedTokenFinder, Stretch
from .aligned import Aligned
from .model import Model, Piece


class Token(NamedTuple):
    """The token came from `text[start:end]`, and is part of word number `word`."""

    id: int
    start: int
    end: int
    word: int


class ReferenceTokenizer:
    """Any model, with no template, truncation or padding."""

    def __init__(self, vocabulary: Model) -> None:
        self.vocabulary = vocabulary
        self._raw = AddedTokenFinder(vocabulary.added_tokens, self.normalize, normalized=False)
        self._normalized = AddedTokenFinder(
            vocabulary.added_tokens, self.normalize, normalized=True
        )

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

    def _words(self, text: str, widen: bool) -> Iterator[Stretch]:
        """Steps 1 to 4. An added token is one word."""
        for raw in self._raw.split(Aligned.original(text), widen=widen):
            if raw.added_id is not None:
                yield raw
                continue
            normalized = self.vocabulary.normalize(raw.aligned)
            for stretch in self._normalized.split(normalized, widen=widen):
                if stretch.added_id is not None:
                    yield stretch
                else:
                    yield from map(Stretch, self.vocabulary.split(stretch.aligned))

    def _pieces(self, word: Stretch) -> list[Piece]:
        """Step 5."""
        text = word.aligned.text
        if word.added_id is not None:
            return [Piece(word.added_id, 0, len(text))]
        return self.vocabulary.cover(text)

    def normalize(self, text: str) -> str:
        return self.vocabulary.normalize(Aligned.original(text)).text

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
