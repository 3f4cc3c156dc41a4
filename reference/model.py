"""What a model's oracle must say. tokenizer.py does the rest."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, NamedTuple, Protocol

from .added_tokens import AddedToken
from .aligned import Aligned


class Piece(NamedTuple):
    """A token of a word. `start` and `end` count the word's normalised characters."""

    id: int
    start: int
    end: int


class Model(Protocol):
    """A vocabulary with the rules that lead from text to its ids."""

    model: ClassVar[str]
    """The name of the algorithm, and of its folders."""

    @property
    def added_tokens(self) -> Mapping[AddedToken, int]: ...

    @property
    def pieces(self) -> Any:
        """Its `get` gives the id of a token's spelling, or None."""

    @property
    def unknown_id(self) -> int | None: ...

    def normalize(self, text: Aligned) -> Aligned: ...

    def split(self, text: Aligned) -> Iterable[Aligned]:
        """The words of normalised text that holds no added token."""

    def cover(self, word: str) -> list[Piece]:
        """The tokens of one word."""
