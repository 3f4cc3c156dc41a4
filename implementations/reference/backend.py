"""The reference tokenizer behind the backend interface."""

from itertools import accumulate

import numpy as np

from warppiece.reference.tokenizer import ReferenceTokenizer, Token

from ..explanation import Explanation, explain_by_reference
from ..interface import Backend
from ..models import MODELS
from ..models.tables import Tables
from ..ragged import Ragged
from ..text import Text, decode_row


class ReferenceBackend(Backend):
    """Encodes a row at a time from the vocabulary itself, so a bug in the tables cannot hide."""

    name = "reference"
    models = MODELS

    def __init__(self, tables: Tables) -> None:
        super().__init__(tables)
        self._tokenizer = ReferenceTokenizer(tables.vocabulary)

    def encode(self, text: Text, *, spans: bool = False) -> Ragged:
        ids: list[int] = []
        offsets = [0]
        byte_spans: list[tuple[int, int]] = []
        word_starts: list[bool] = []
        for row in range(len(text)):
            string = decode_row(text, row)
            tokens = self._tokenizer.encode(string, widen=False)
            ids += [token.id for token in tokens]
            offsets.append(len(ids))
            if spans:
                byte_spans += _byte_spans(tokens, string, first_byte=int(text.offsets[row]))
                word_starts += _word_starts(tokens)
        return Ragged(
            np.array(ids, np.int32),
            np.array(offsets, np.int64),
            backend=self.name,
            spans=np.array(byte_spans, np.int64).reshape(-1, 2) if spans else None,
            word_starts=np.array(word_starts, np.bool_) if spans else None,
        )

    def explain(self, text: Text) -> Explanation:
        return explain_by_reference(self._tokenizer, text)


def _byte_spans(tokens: list[Token], string: str, first_byte: int) -> list[tuple[int, int]]:
    byte_at = list(accumulate((len(char.encode()) for char in string), initial=first_byte))
    return [(byte_at[token.start], byte_at[token.end]) for token in tokens]


def _word_starts(tokens: list[Token]) -> list[bool]:
    return [i == 0 or token.word != tokens[i - 1].word for i, token in enumerate(tokens)]
