"""Added tokens, special ones included, and finding them in a text."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from .aligned import Aligned
from .unicode import load_tables


@dataclass(frozen=True, init=False)
class AddedToken:
    """A string that is taken out of the text as one token, with Hugging Face's arguments.

    It is sought in the normalised text if `normalized`, which is the default unless `special`.
    """

    content: str
    single_word: bool
    lstrip: bool
    rstrip: bool
    normalized: bool
    special: bool

    def __init__(
        self,
        content: str,
        *,
        single_word: bool = False,
        lstrip: bool = False,
        rstrip: bool = False,
        normalized: bool | None = None,
        special: bool = False,
    ) -> None:
        vars(self).update(
            content=content,
            single_word=single_word,
            lstrip=lstrip,
            rstrip=rstrip,
            normalized=not special if normalized is None else normalized,
            special=special,
            _normalized_given=normalized is not None,
        )

    def __str__(self) -> str:
        return self.content


class Stretch(NamedTuple):
    """A stretch of text, never empty, and its id if it is an added token."""

    aligned: Aligned
    added_id: int | None = None


class AddedTokenFinder:
    """Finds either the tokens of the raw text or those of the normalised text.

    It departs from `tokenizers` only where that has no usable answer:

    - Of tokens that normalise alike, the lowest id wins. There the winner changes from run to run.
    - A token that normalises to nothing is never found. There it breaks every word into letters,
      and panics on any text that is not ASCII.
    - An `lstrip` token that lies wholly in the whitespace taken by an `rstrip` token is dropped.
      There it is dropped if it ends that whitespace, and panics otherwise.
    """

    def __init__(
        self, tokens: Mapping[AddedToken, int], normalize: Callable[[str], str], *, normalized: bool
    ) -> None:
        self.patterns: dict[str, tuple[AddedToken, int]] = {}
        for token, token_id in sorted(tokens.items(), key=lambda item: item[1]):
            if token.normalized != normalized:
                continue
            pattern = normalize(token.content) if normalized else token.content
            if pattern:
                self.patterns.setdefault(pattern, (token, token_id))

        # For each first character, the lengths worth trying, longest first.
        lengths: dict[str, set[int]] = {}
        for pattern in self.patterns:
            lengths.setdefault(pattern[0], set()).add(len(pattern))
        self._lengths = {first: sorted(lengths[first], reverse=True) for first in lengths}

    def split(self, aligned: Aligned, *, widen: bool) -> Iterator[Stretch]:
        """The added tokens and the stretches between them, in order.

        The whitespace that `lstrip` and `rstrip` take is part of the token if `widen`, and
        otherwise in no stretch.
        """
        text = aligned.text
        done = 0
        for start, end in self._matches(text):
            token, token_id = self.patterns[text[start:end]]
            if token.single_word and _touches_word(text, start, end):
                continue
            wide_start = _strip_left(text, start, limit=done) if token.lstrip else start
            wide_end = _strip_right(text, end) if token.rstrip else end
            if wide_start >= wide_end:
                continue
            if done < wide_start:
                yield Stretch(aligned.slice(done, wide_start))
            found = aligned.slice(wide_start, wide_end) if widen else aligned.slice(start, end)
            yield Stretch(found, token_id)
            done = wide_end
        if done < len(text):
            yield Stretch(aligned.slice(done, len(text)))

    def _matches(self, text: str) -> Iterator[tuple[int, int]]:
        """Leftmost-longest matches that do not overlap, whatever the tokens' options."""
        end = 0
        for start, char in enumerate(text):
            if char not in self._lengths or start < end:
                continue
            for length in self._lengths[char]:
                if start + length <= len(text) and text[start : start + length] in self.patterns:
                    end = start + length
                    yield start, end
                    break


def _touches_word(text: str, start: int, end: int) -> bool:
    neighbours = text[max(start - 1, 0) : start] + text[end : end + 1]
    return any(ord(char) in load_tables().word_characters for char in neighbours)


def _strip_left(text: str, start: int, limit: int) -> int:
    while start > limit and ord(text[start - 1]) in load_tables().strippable:
        start -= 1
    return max(start, limit)


def _strip_right(text: str, end: int) -> int:
    while end < len(text) and ord(text[end]) in load_tables().strippable:
        end += 1
    return end
