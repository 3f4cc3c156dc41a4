"""Hugging Face's `tokenizers`, as the judge of the reference."""

from typing import Any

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
        vocabulary = model.answerable(spec).with_strings()
        self._ours, self._theirs = ReferenceTokenizer(vocabulary), model.their_tokenizer(vocabulary)

    def difference(self, batch: Batch) -> str | None:
        for row in dict.fromkeys(batch.rows):
            text = row.decode(errors="replace")
            ours, theirs = self._ours.encode(text), their_tokens(self._theirs, text)
            if ours != theirs:
                pairs = enumerate(zip([*ours, None], [*theirs, None], strict=False))
                index, (found, expected) = next((i, p) for i, p in pairs if p[0] != p[1])
                return f"{show(row)}\nits token {index}\nexpected {expected}\nfound    {found}"
        return None
