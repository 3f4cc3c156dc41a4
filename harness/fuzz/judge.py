"""Hugging Face's `tokenizers`, or tiktoken, as the judge of the reference."""

from collections.abc import Sequence
from typing import Any

import tokenizers

from warppiece.reference.tokenizer import ReferenceTokenizer, Token

from .case import Batch, Spec
from .compare import show
from .models import part_of


def their_tokens(tokenizer: Any, text: str) -> list[Token]:
    encoding = tokenizer.encode(text, add_special_tokens=False)
    fields = zip(encoding.ids, encoding.offsets, encoding.word_ids, strict=True)
    return [Token(token_id, start, end, word) for token_id, (start, end), word in fields]


class Judge:
    """Compares ids, offsets and word ids. The pieces are strings, whatever the case's storage."""

    def __init__(self, spec: Spec) -> None:
        model = part_of(spec.model, "judge")
        self._spec: Spec = model.answerable(spec)
        vocabulary = self._spec.with_strings()
        self._ours, self._theirs = ReferenceTokenizer(vocabulary), model.their_tokenizer(vocabulary)
        added = set(vocabulary.added_tokens.values())
        self._pieces = {id_: piece for piece, id_ in vocabulary.pieces.items() if id_ not in added}

    def difference(self, batch: Batch) -> str | None:
        for row in dict.fromkeys(batch.rows):
            text = row.decode(errors="replace")
            tokens = self._ours.encode(text)
            if wrong := self._disagreement(text, tokens) or self._lost_text(text, tokens):
                return f"{show(row)}\n{wrong}"
        return None

    def _disagreement(self, text: str, tokens: list[Token]) -> str | None:
        ours: Sequence[Token | int]
        if isinstance(self._theirs, tokenizers.Tokenizer):
            ours, theirs = tokens, their_tokens(self._theirs, text)
        else:  # tiktoken gives ids alone
            ours = [token.id for token in tokens]
            theirs = self._theirs.encode(text, allowed_special="all")
        pairs = enumerate(zip([*ours, None], [*theirs, None], strict=False))
        for index, (found, expected) in pairs:
            if found != expected:
                return f"its token {index}\nexpected {expected}\nfound    {found}"
        return None

    def _lost_text(self, text: str, tokens: list[Token]) -> str | None:
        """An added token need not decode to what it matched, so rows with one are passed over."""
        if not all(token.id in self._pieces for token in tokens):
            return None
        decoded = self._spec.decoding_fault(text, [self._pieces[token.id] for token in tokens])
        return None if decoded is None else f"its tokens decode to {show(decoded.encode())}"
