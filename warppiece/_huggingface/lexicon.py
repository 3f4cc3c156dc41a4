"""From a token's text to its id, and back."""

from collections.abc import Mapping
from functools import cached_property

from warppiece._formats.description import Description
from warppiece.reference.added_tokens import AddedToken
from warppiece.reference.aligned import Aligned


class Lexicon:
    def __init__(self, description: Description) -> None:
        self._description = description
        self.pieces = description.pieces
        self.added = {token.content: id_ for token, id_ in description.added_tokens.items()}

    def __len__(self) -> int:
        return len(self.pieces) + sum(content not in self.pieces for content in self.added)

    def id_of(self, token: str) -> int | None:
        return self.added.get(token, self.pieces.get(token))

    @cached_property
    def names(self) -> Mapping[int, str]:
        """As in Hugging Face, an added token goes by the text that is sought: often normalised."""
        vocabulary = self._description.vocabulary

        def sought(token: AddedToken) -> str:
            text = Aligned.original(token.content)
            return (vocabulary.normalize(text) if token.normalized else text).text

        return {id_: piece for piece, id_ in self.pieces.items()} | {
            id_: sought(token) for token, id_ in self._description.added_tokens.items()
        }

    @cached_property
    def special(self) -> frozenset[str]:
        return frozenset(token.content for token in self._description.added_tokens if token.special)
