"""Tiny tokenizers, ours and Hugging Face's, and all that can be seen of a result."""

import json
from importlib.metadata import version

import pytest

PIECES = [
    *("<s>", "<pad>", "</s>", "<mask>", "[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"),
    *("a", "b", "c", "ab", "##a", "##b", "##c", "e", "##e", "中", ",", "[", "]", "mask"),
    *("\u1112", "##\u1161", "##\u11ab"),
]
IDS = {piece: index for index, piece in enumerate(PIECES)}
CLASSES = ("BertTokenizer", "MPNetTokenizer")

needs_exact_truncation = pytest.mark.skipif(
    version("tokenizers") in ("0.23.1", "0.23.2"),
    reason="this release of tokenizers truncates wrongly: it stops reading a text at max_length",
)


def ids(pieces):
    return [IDS[piece] for piece in pieces.split()]


def save(folder, tokenizer_class):
    (folder / "vocab.txt").write_text("\n".join(PIECES) + "\n", encoding="utf-8")
    (folder / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": tokenizer_class}))
    return folder


def load_theirs(folder, **keywords):
    import transformers

    return transformers.AutoTokenizer.from_pretrained(folder, **keywords)


def rows_of(result):
    names = ("ids", "attention_mask", "special_tokens_mask", "offsets", "word_ids", "sequence_ids")
    return [{name: getattr(row, name) for name in names} for row in result.encodings]


def look_ups(result, row):
    """Every question about one row, with places past its end too."""
    tokens, places = range(len(result[row]) + 1), range(12)
    answers = {"tokens": [token.strip() for token in result.tokens(row)]}
    for name in ("token_to_sequence", "token_to_word", "token_to_chars"):
        answers[name] = [getattr(result, name)(row, token) for token in tokens]
    for text in range(result.n_sequences):
        for name in ("word_to_tokens", "char_to_token", "char_to_word"):
            answers[name, text] = [getattr(result, name)(row, place, text) for place in places]
        answers["word_to_chars", text] = [result[row].word_to_chars(word, text) for word in places]
    return answers


EVERYTHING = {
    "padding": True,
    "truncation": True,
    "max_length": 5,
    "return_overflowing_tokens": True,
    "return_offsets_mapping": True,
    "return_special_tokens_mask": True,
    "return_length": True,
}
