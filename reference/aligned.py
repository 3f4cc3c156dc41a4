"""Text that remembers where each of its characters came from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

# A text uses few distinct characters, so each rule remembers its recent answers.
per_character = lru_cache(maxsize=1 << 15)


@dataclass(slots=True)
class Aligned:
    """A text, and for each character the index of its source in the original text."""

    text: str
    sources: Sequence[int]

    @classmethod
    def original(cls, text: str) -> "Aligned":
        return cls(text, range(len(text)))

    def slice(self, start: int, end: int) -> "Aligned":
        return Aligned(self.text[start:end], self.sources[start:end])
