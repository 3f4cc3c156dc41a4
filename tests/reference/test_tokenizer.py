from dataclasses import replace
from types import SimpleNamespace

import pytest
import tokenizers

from tests.reference.huggingface import assert_agree, make_vocabulary, spelling_vocabulary
from warppiece.reference.added_tokens import AddedToken
from warppiece.reference.tokenizer import ReferenceTokenizer
from warppiece.reference.wordpiece.normalizer import TextRules
from warppiece.reference.wordpiece.vocabulary import Vocabulary

MODELS = ["bert-base-uncased", "bert-base-cased", "bert-base-multilingual-cased"]


@pytest.mark.parametrize(
    ("text", "offsets"),
    [
        ("", []),
        (" \u200b\u0301 ", []),
        ("e\u0301", [(0, 1)]),
        ("\u200ba\u200b", [(1, 2)]),
        ("한", [(0, 1)] * 3),
        ("\u0301\u1b44", [(0, 1)]),
        ("\u1b44\u0334", [(1, 2)]),
    ],
)
def test_offsets(text, offsets):
    vocabulary = spelling_vocabulary(text, TextRules())
    tokens = ReferenceTokenizer(vocabulary).encode(text)
    assert [(token.start, token.end) for token in tokens] == offsets
    assert_agree(vocabulary, [text])


@pytest.mark.parametrize(
    ("word", "count"), [("a" * 100, 100), ("a" * 101, 1), ("한" * 33, 99), ("한" * 34, 1)]
)
def test_word_length_is_counted_after_normalizing(word, count):
    vocabulary = spelling_vocabulary(word, TextRules())
    assert len(ReferenceTokenizer(vocabulary).encode(word)) == count
    assert_agree(vocabulary, [word])


def test_there_is_no_backtracking():
    vocabulary = make_vocabulary(["a", "ab", "##bc"])
    assert ReferenceTokenizer(vocabulary).encode("abc") == [(0, 0, 3, 0)]


def test_pieces_need_only_get_and_may_have_id_zero():
    pieces = SimpleNamespace(get={"a": 0, "##b": 1}.get)
    tokens = ReferenceTokenizer(Vocabulary(pieces, unknown_id=9)).encode("ab c")
    assert [token.id for token in tokens] == [0, 1, 9]


def test_explain_shows_each_word():
    vocabulary = make_vocabulary(["caf", "##e"], [AddedToken("[M]", special=True)])
    assert ReferenceTokenizer(vocabulary).explain("Café [M]!").splitlines() == [
        "0:4 'Café' -> 'caf'=1 'e'=2",
        "5:8 '[M]' -> '[M]'=3 (added token)",
        "8:9 '!' -> '!'=0",
    ]


@pytest.mark.parametrize("step", [53, pytest.param(1, marks=pytest.mark.slow)])
@pytest.mark.parametrize("corpus", ["english", "logs", "multilingual"])
@pytest.mark.parametrize("model", MODELS)
def test_corpus_rows(shared, model, corpus, step):
    theirs = tokenizers.Tokenizer.from_file(str(shared / "data" / model / "tokenizer.json"))
    special = theirs.get_added_tokens_decoder()
    vocabulary = Vocabulary(
        theirs.get_vocab(),
        unknown_id=theirs.token_to_id("[UNK]"),
        added_tokens={AddedToken(token.content, special=True): n for n, token in special.items()},
    )
    if model != "bert-base-uncased":
        vocabulary = replace(vocabulary, rules=TextRules(strip_accents=False, lowercase=False))
    rows = (shared / "corpus" / f"{corpus}.txt").read_bytes().decode().split("\n")
    assert_agree(vocabulary, rows[::step], theirs)
