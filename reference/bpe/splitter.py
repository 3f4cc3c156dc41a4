"""From normalised text to words, which Hugging Face calls pre-tokens. No character is dropped."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..aligned import Aligned
from .patterns import GPT2, PATTERNS, compile_pattern


@dataclass(frozen=True)
class Splitter:
    """Hugging Face's steps `Digits`, `Split` and `ByteLevel`, in that order."""

    pattern: str | None = None
    """That of `Split`: one of `PATTERNS`. With None, `ByteLevel` splits, as GPT-2 does."""
    digits: bool = False
    """Whether each digit is first made a text of its own."""
    add_prefix_space: bool = False
    """Whether `ByteLevel` puts a space before each text that reaches it without one."""

    def __post_init__(self) -> None:
        if self.pattern is not None and self.pattern not in PATTERNS.values():
            raise ValueError(f"the split pattern {self.pattern!r} is not supported")

    def split(self, text: Aligned) -> Iterator[Aligned]:
        for part in _isolate_digits(text) if self.digits else [text]:
            if self.pattern is None:
                yield from _matches(GPT2, self._prefixed(part))
            else:
                yield from map(self._prefixed, _matches(self.pattern, part))

    def _prefixed(self, text: Aligned) -> Aligned:
        if not self.add_prefix_space or text.text.startswith(" "):
            return text
        return Aligned(f" {text.text}", [text.sources[0], *text.sources])


def _matches(pattern: str, text: Aligned) -> Iterator[Aligned]:
    return (text.slice(*match.span()) for match in compile_pattern(pattern).finditer(text.text))


def _isolate_digits(text: Aligned) -> Iterator[Aligned]:
    return _matches(r"\p{digits}|[^\p{digits}]+", text)
