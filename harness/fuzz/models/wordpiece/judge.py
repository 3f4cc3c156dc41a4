"""A WordPiece vocabulary in Hugging Face's `tokenizers`."""

from dataclasses import asdict, astuple, replace
from typing import Any

import tokenizers
from tokenizers import models, normalizers, pre_tokenizers

from warppiece.reference.wordpiece.normalizer import TextRules
from warppiece.reference.wordpiece.vocabulary import Vocabulary

from ...lexicon import answerable_tokens
from .spec import UNKNOWN, VocabularySpec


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


def answerable(spec: VocabularySpec) -> VocabularySpec:
    added = answerable_tokens(spec.added, their_normalizer(spec.rules).normalize_str)
    return replace(spec, added=added, first_id=0)
