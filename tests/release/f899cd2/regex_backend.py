"""A backend from another package: its own code for plain ASCII, and the reference for the rest.

PYTHONPATH=examples/plugin python -m warppiece fuzz --backend regex_backend:RegexBackend
"""

import re
from itertools import accumulate, pairwise

import numpy as np

from warppiece import Backend, Ragged
from warppiece.reference.tokenizer import ReferenceTokenizer

PRINTABLE = re.compile("[ -~]*")
WORD = re.compile("[A-Za-z0-9]+|[^ ]")


class RegexBackend(Backend):
    name = "regex"
    interface_version = 1

    def __init__(self, tables):
        super().__init__(tables)
        self.vocabulary = tables.vocabulary
        self.reference = ReferenceTokenizer(self.vocabulary)
        self.added = [*self.reference.patterns(False), *self.reference.patterns(True)]

    def encode(self, text, *, spans=False):
        data = text.data.tobytes()
        tokens, offsets = [], [0]
        for row, (begin, end) in enumerate(pairwise(text.offsets.tolist())):
            try:
                string = data[begin:end].decode()
            except UnicodeDecodeError:
                raise ValueError(f"row {row} is not valid UTF-8") from None
            tokens += self.encode_row(string, begin)
            offsets.append(len(tokens))
        table = np.array(tokens, np.int64).reshape(-1, 4)
        return Ragged(
            table[:, 0].astype(np.int32),
            np.array(offsets, np.int64),
            spans=table[:, 1:3] if spans else None,
            word_starts=table[:, 3] == 1 if spans else None,
        )

    def encode_row(self, string, first_byte):
        """For each token: its id, its first byte, its end, and whether it starts a word."""
        normalized = string.lower() if self.vocabulary.rules.lowercase else string
        has_added = any(token in string or token in normalized for token in self.added)
        if has_added or not PRINTABLE.fullmatch(string):
            return self.ask_reference(string, first_byte)
        return [
            token
            for word in WORD.finditer(normalized)
            for token in self.split(word[0], first_byte + word.start())
        ]

    def split(self, word, first_byte):
        vocabulary = self.vocabulary
        unknown = [(vocabulary.unknown_id, first_byte, first_byte + len(word), True)]
        if len(word) > vocabulary.max_word_chars:
            return unknown
        tokens, start = [], 0
        while start < len(word):
            prefix = vocabulary.continuation_prefix if start else ""
            for end in range(len(word), start, -1):
                if (token := vocabulary.pieces.get(prefix + word[start:end])) is not None:
                    break
            else:
                return unknown
            tokens.append((token, first_byte + start, first_byte + end, start == 0))
            start = end
        return tokens

    def ask_reference(self, string, first_byte):
        byte_at = list(accumulate((len(char.encode()) for char in string), initial=first_byte))
        tokens = self.reference.encode(string, widen=False)
        return [
            (t.id, byte_at[t.start], byte_at[t.end], i == 0 or t.word != tokens[i - 1].word)
            for i, t in enumerate(tokens)
        ]
