"""What BERT's normaliser means for added tokens.

It puts a space on each side of a CJK character, in a token as in the text. The CPU's kernel does
too. A GPU's has no room for them, so it seeks the patterns without.
"""

import re
from functools import cached_property

from warppiece.reference.tokenizer import ReferenceTokenizer
from warppiece.reference.unicode import load_tables
from warppiece.reference.wordpiece.normalizer import TextRules

from ..added import LSTRIP, NEEDS_HOST, RSTRIP, SINGLE_WORD, AddedPatterns, find_patterns


class AddedTokens:
    def __init__(self, reference: ReferenceTokenizer, rules: TextRules) -> None:
        self._pads = rules.tokenize_chinese_chars
        found = find_patterns(reference)
        texts = [*found.raw, *map(self._unpad, found.normalized)]
        self.compete_for_spaces = found.any_has(LSTRIP | RSTRIP) and any(
            map(has_space_at_edge, texts)
        )
        """Whether one token may take the whitespace that another would match."""
        self.patterns = AddedPatterns(
            {text: self._flagged(text, entry) for text, entry in found.raw.items()},
            {text: self._flagged(self._unpad(text), e) for text, e in found.normalized.items()},
        )

    @cached_property
    def unpadded(self) -> AddedPatterns:
        normalized = {self._unpad(text): entry for text, entry in self.patterns.normalized.items()}
        return AddedPatterns(self.patterns.raw, normalized)

    @cached_property
    def may_take_pads(self) -> bool:
        """Whether a pattern can match a space that pads a CJK character beside it."""
        return self._pads and any(map(has_space_at_edge, self.unpadded.normalized))

    @cached_property
    def hold_spaces(self) -> bool:
        return any(_is_space(char) for text, _ in self.unpadded.items() for char in text)

    def _unpad(self, text: str) -> str:
        if not self._pads or text.isascii():
            return text
        return re.sub(f" ([{load_tables().cjk.as_class()}]) ", r"\1", text)

    def _flagged(self, text: str, entry: int) -> int:
        """A GPU kernel strips no whitespace, and its tile may begin with a space."""
        takes_spaces = self.compete_for_spaces and entry & (LSTRIP | RSTRIP)
        is_hard = takes_spaces or (entry & SINGLE_WORD and has_space_at_edge(text))
        return entry | NEEDS_HOST if is_hard else entry


def has_space_at_edge(text: str) -> bool:
    return _is_space(text[0]) or _is_space(text[-1])


def _is_space(char: str) -> bool:
    return ord(char) in load_tables().strippable
