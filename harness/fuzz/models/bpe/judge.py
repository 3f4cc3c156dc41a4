"""A BPE vocabulary in Hugging Face's `tokenizers`, or in tiktoken if it has ranks."""

from dataclasses import asdict, replace
from typing import Any

import tokenizers
from tokenizers import Regex, models, normalizers, pre_tokenizers

from warppiece.reference.added_tokens import AddedToken
from warppiece.reference.bpe.alphabet import unspell
from warppiece.reference.bpe.patterns import GPT2, PATTERNS
from warppiece.reference.bpe.splitter import Splitter
from warppiece.reference.bpe.vocabulary import BpeVocabulary

from ...lexicon import answerable_tokens
from .spec import BpeSpec

_POSSESSIVE, _AS_ONIGURUMA_READS_IT = "cl100k_base", "cl100k_base as tokenizers reads it"


def their_pre_tokenizer(splitter: Splitter) -> Any:
    pattern = splitter.pattern
    steps: list[Any] = [pre_tokenizers.Digits(individual_digits=True)] if splitter.digits else []
    if pattern is not None:
        spelling = PATTERNS[_POSSESSIVE] if pattern == PATTERNS[_AS_ONIGURUMA_READS_IT] else pattern
        steps.append(pre_tokenizers.Split(Regex(spelling), "isolated"))
    last = pre_tokenizers.ByteLevel(
        add_prefix_space=splitter.add_prefix_space, use_regex=pattern is None
    )
    return pre_tokenizers.Sequence([*steps, last])


def their_tokenizer(vocabulary: BpeVocabulary) -> Any:
    """The ids count from 0, and each new added token has the next."""
    if vocabulary.merges is None:
        return _in_tiktoken(vocabulary)
    merges = list(vocabulary.merges)
    model = models.BPE(vocabulary.pieces, merges, ignore_merges=vocabulary.ignore_merges)
    tokenizer = tokenizers.Tokenizer(model)
    if vocabulary.nfc:
        tokenizer.normalizer = normalizers.NFC()
    tokenizer.pre_tokenizer = their_pre_tokenizer(vocabulary.splitter)
    tokenizer.add_tokens(
        [tokenizers.AddedToken(**asdict(token)) for token in vocabulary.added_tokens]
    )
    return tokenizer


def answerable(spec: BpeSpec) -> BpeSpec:
    """Without what its judge lacks, or has no one answer for."""
    if spec.ranks:
        # Of special tokens that start together, tiktoken may take any.
        contents = [token.content for token in spec.added]
        kept = (c for c in contents if sum(other.startswith(c) for other in contents) == 1)
        added = tuple(AddedToken(content, special=True) for content in kept)
        return replace(spec, added=added, digits=False, add_prefix_space=False, nfc=False)
    normalize = normalizers.NFC().normalize_str if spec.nfc else str
    split = _AS_ONIGURUMA_READS_IT if spec.split == _POSSESSIVE else spec.split
    return replace(spec, added=answerable_tokens(spec.added, normalize), split=split, first_id=0)


def _in_tiktoken(vocabulary: BpeVocabulary) -> Any:
    import tiktoken

    return tiktoken.Encoding(
        "drawn",
        pat_str=vocabulary.splitter.pattern or GPT2,
        mergeable_ranks={unspell(piece) or b"": rank for piece, rank in vocabulary.pieces.items()},
        special_tokens={token.content: rank for token, rank in vocabulary.added_tokens.items()},
    )
