"""Cutting added tokens, special ones included, out of a text."""

from collections.abc import Iterator
from typing import NamedTuple

from warppiece.reference.normalizer import Aligned, normalize
from warppiece.reference.unicode import load_tables
from warppiece.reference.vocabulary import AddedToken, Vocabulary


class Segment(NamedTuple):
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

    def __init__(self, vocabulary: Vocabulary, *, normalized: bool) -> None:
        self.patterns: dict[str, tuple[AddedToken, int]] = {}
        for token, token_id in sorted(vocabulary.added_tokens.items(), key=lambda item: item[1]):
            if token.normalized != normalized:
                continue
            pattern = normalize(token.content, vocabulary.rules) if normalized else token.content
            if pattern:
                self.patterns.setdefault(pattern, (token, token_id))

        # For each first character, the lengths worth trying, longest first.
        lengths: dict[str, set[int]] = {}
        for pattern in self.patterns:
            lengths.setdefault(pattern[0], set()).add(len(pattern))
        self._lengths = {first: sorted(lengths[first], reverse=True) for first in lengths}

    def split(self, aligned: Aligned, *, widen: bool) -> Iterator[Segment]:
        """The added tokens and the stretches between them, in order.

        The whitespace that `lstrip` and `rstrip` take is part of the token if `widen`, and
        otherwise in no segment.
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
                yield Segment(aligned.cut(done, wide_start))
            found = aligned.cut(wide_start, wide_end) if widen else aligned.cut(start, end)
            yield Segment(found, token_id)
            done = wide_end
        if done < len(text):
            yield Segment(aligned.cut(done, len(text)))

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
