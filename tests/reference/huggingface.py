"""`tokenizers`, set up from a `Vocabulary`, as the judge of the reference."""

from dataclasses import astuple
from itertools import product

import tokenizers
from tokenizers import models, normalizers, pre_tokenizers

from warppiece.reference.tokenizer import ReferenceTokenizer, Token
from warppiece.reference.vocabulary import TextRules, Vocabulary

ALL_RULES = [TextRules(*switches) for switches in product([False, True], repeat=4)]


def rules_id(rules):
    return "+".join(name for name, on in vars(rules).items() if on) or "none"


def their_normalizer(rules):
    return normalizers.BertNormalizer(*astuple(rules))


def make_vocabulary(pieces, added=(), **settings):
    """[UNK] is 0, and the pieces and then the new added tokens take the next ids."""
    ids = {piece: index for index, piece in enumerate(dict.fromkeys(["[UNK]", *pieces]))}
    all_ids = dict(ids)
    added_ids = {token: all_ids.setdefault(token.content, len(all_ids)) for token in added}
    return Vocabulary(ids, unknown_id=0, added_tokens=added_ids, **settings)


def spelling_vocabulary(text, rules, added=()):
    """Every character of the normalised text is a piece, so that ids tell them all apart."""
    characters = sorted(set(their_normalizer(rules).normalize_str(text)))
    pieces = [prefix + char for char in characters for prefix in ("", "##")]
    return make_vocabulary(pieces, added, rules=rules)


def their_tokenizer(vocabulary):
    model = models.WordPiece(
        vocabulary.pieces,
        unk_token="[UNK]",
        continuing_subword_prefix=vocabulary.continuation_prefix,
        max_input_chars_per_word=vocabulary.max_word_chars,
    )
    tokenizer = tokenizers.Tokenizer(model)
    tokenizer.normalizer = their_normalizer(vocabulary.rules)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.add_tokens(
        [tokenizers.AddedToken(**vars(token)) for token in vocabulary.added_tokens]
    )
    return tokenizer


def their_tokens(tokenizer, text):
    encoding = tokenizer.encode(text, add_special_tokens=False)
    fields = zip(encoding.ids, encoding.offsets, encoding.word_ids, strict=True)
    return [Token(token_id, start, end, word) for token_id, (start, end), word in fields]


def assert_agree(vocabulary, texts, theirs=None):
    """The ids, offsets and word ids of each text are Hugging Face's."""
    ours, theirs = ReferenceTokenizer(vocabulary), theirs or their_tokenizer(vocabulary)
    for text in texts:
        actual, expected = ours.encode(text), their_tokens(theirs, text)
        assert actual == expected, f"{text!a}\n  ours:   {actual}\n  theirs: {expected}"
