"""Hugging Face's `tokenizers`, as the judge of the reference."""

from dataclasses import asdict, astuple, replace
from typing import Any

import tokenizers
from tokenizers import models, normalizers, pre_tokenizers

from warppiece.harness.fuzz.case import UNKNOWN, Batch, VocabularySpec
from warppiece.harness.fuzz.compare import show
from warppiece.reference.tokenizer import ReferenceTokenizer, Token
from warppiece.reference.vocabulary import TextRules, Vocabulary


def their_normalizer(rules: TextRules) -> Any:
    return normalizers.BertNormalizer(*astuple(rules))


def their_tokenizer(vocabulary: Vocabulary) -> Any:
    """The pieces are a dict, with ids from 0, and each new added token has the next id."""
    pieces: Any = vocabulary.pieces
    model = models.WordPiece(
        pieces,
        unk_token=UNKNOWN,
        continuing_subword_prefix=vocabulary.continuation_prefix,
        max_input_chars_per_word=vocabulary.max_word_chars,
    )
    tokenizer = tokenizers.Tokenizer(model)
    tokenizer.normalizer = their_normalizer(vocabulary.rules)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.add_tokens(
        [tokenizers.AddedToken(**asdict(token)) for token in vocabulary.added_tokens]
    )
    return tokenizer


def their_tokens(tokenizer: Any, text: str) -> list[Token]:
    encoding = tokenizer.encode(text, add_special_tokens=False)
    fields = zip(encoding.ids, encoding.offsets, encoding.word_ids, strict=True)
    return [Token(token_id, start, end, word) for token_id, (start, end), word in fields]


def answerable(spec: VocabularySpec) -> VocabularySpec:
    """Without the added tokens on which `tokenizers` panics or varies: see `AddedTokenFinder`."""
    normalizer = their_normalizer(spec.rules)
    any_rstrip = any(token.rstrip for token in spec.added)
    kept: dict[tuple[bool, str], Any] = {}
    for token in spec.added:
        pattern = normalizer.normalize_str(token.content) if token.normalized else token.content
        if pattern and not (token.lstrip and any_rstrip and pattern.isspace()):
            kept.setdefault((token.normalized, pattern), token)
    return replace(spec, added=tuple(kept.values()), first_id=0)


class Judge:
    """Compares ids, offsets and word ids. The pieces are strings, whatever the case's storage."""

    def __init__(self, spec: VocabularySpec) -> None:
        vocabulary = answerable(spec).with_strings()
        self._ours, self._theirs = ReferenceTokenizer(vocabulary), their_tokenizer(vocabulary)

    def difference(self, batch: Batch) -> str | None:
        for row in dict.fromkeys(batch.rows):
            text = row.decode(errors="replace")
            ours, theirs = self._ours.encode(text), their_tokens(self._theirs, text)
            if ours != theirs:
                pairs = enumerate(zip([*ours, None], [*theirs, None], strict=False))
                index, (found, expected) = next((i, p) for i, p in pairs if p[0] != p[1])
                return f"{show(row)}\nits token {index}\nexpected {expected}\nfound    {found}"
        return None
