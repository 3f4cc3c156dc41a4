"""Small cases that show each rule. The outside judge must give the same."""

import time

import pytest

from warppiece.harness.fuzz.case import Batch
from warppiece.harness.fuzz.judge import Judge
from warppiece.harness.fuzz.models.bpe.spec import BYTE_LEVEL, BpeSpec
from warppiece.reference.added_tokens import AddedToken
from warppiece.reference.aligned import Aligned
from warppiece.reference.bpe.alphabet import ALPHABET, spell, unspell
from warppiece.reference.bpe.splitter import Splitter
from warppiece.reference.tokenizer import ReferenceTokenizer


def vocabulary(*merges, more=(), **settings):
    return BpeSpec((*(m.replace(" ", "") for m in merges), *more), merges=merges, **settings)


def encode(spec, text):
    assert Judge(spec).difference(Batch((text.encode(),), 1)) is None
    return ReferenceTokenizer(spec.with_strings()).encode(text)


def spelled(spec, text):
    names = {id_: piece for piece, id_ in spec.with_strings().pieces.items()}
    return " ".join(names[token.id] for token in encode(spec, text))


@pytest.mark.parametrize(
    ("spec", "text", "tokens"),
    [
        pytest.param(vocabulary("b c", "a b"), "abc", "a bc", id="the earliest merge"),
        pytest.param(vocabulary("a a"), "aaa", "aa a", id="the leftmost on a tie"),
        pytest.param(vocabulary("b c", "a b", "b c"), "abc", "ab c", id="listed twice"),
        pytest.param(vocabulary("ab c", "a b"), "abc", "abc", id="a rank that falls"),
        pytest.param(vocabulary("ab a", "a b"), "abab", "aba b", id="one pair at a time"),
        pytest.param(vocabulary("b c", "a b", "ab c"), "abcd", "a bc d", id="a list"),
        pytest.param(vocabulary("b c", "a b", "ab c", ranks=True), "abcd", "abc d", id="ranks"),
        pytest.param(vocabulary(more=["ab"]), "ab", "a b", id="an unreachable token"),
        pytest.param(
            vocabulary(more=["ab"], ignore_merges=True), "ab.abc", "ab . a b c", id="ignore_merges"
        ),
        pytest.param(vocabulary(". .", missing=b"\4"), ".\4.", "..", id="a missing byte"),
        pytest.param(vocabulary("a ."), "a.", "a .", id="no merge across words"),
        pytest.param(vocabulary("Ġ a", add_prefix_space=True), "a", "Ġa", id="a prefix space"),
    ],
)
def test_merging(spec, text, tokens):
    assert spelled(spec, text) == tokens


@pytest.mark.parametrize(
    ("split", "words"),
    [
        (BYTE_LEVEL, "I|'ll| go|  | on|\n"),
        (BYTE_LEVEL, "I|'|LL| '|s| 12345"),
        ("llama3", "I|'LL|.go| |123|45| .\n\n|a| \n| | b"),
        ("qwen", "a| |1|2"),
        ("cl100k_base", "123|4|a| \n "),
        ("o200k_base", "camel|Case| HTTPServer's|'s's|'s|./\n/"),
        ("o200k_base", "\u02b0|AB| \u02b0ABc"),
        ("tekken", "it|'s|1|2"),
    ],
)
def test_splitting(split, words):
    text = words.replace("|", "")
    found = BpeSpec(split=split).with_strings().split(Aligned.original(text))
    assert "|".join(word.text for word in found) == words
    encode(BpeSpec(split=split), text)


def test_digits_end_the_whitespace_before_them():
    found = Splitter(digits=True).split(Aligned.original("a  12"))
    assert [word.text for word in found] == ["a", "  ", "1", "2"]


@pytest.mark.parametrize(
    ("spec", "text", "offsets"),
    [
        (vocabulary(), "aé", [(0, 1), (1, 2), (1, 2)]),
        (vocabulary("Ã ©", nfc=True), "e\u0301x", [(0, 1), (2, 3)]),
        (vocabulary(add_prefix_space=True), "a", [(0, 1), (0, 1)]),
        (vocabulary(added=(AddedToken("<m>"),)), "a <m>", [(0, 1), (1, 2), (2, 5)]),
        (vocabulary(added=(AddedToken("<m>", lstrip=True),)), "a <m>", [(0, 1), (1, 5)]),
    ],
)
def test_offsets(spec, text, offsets):
    assert [(token.start, token.end) for token in encode(spec, text)] == offsets


def test_the_alphabet_spells_each_byte_once():
    assert (len(set(ALPHABET)), spell(b" a\n")) == (256, "ĠaĊ")
    assert unspell(ALPHABET) == bytes(range(256))
    assert unspell(" ") is unspell("中") is None


def test_a_pattern_that_only_looks_familiar_is_refused():
    with pytest.raises(ValueError, match="is not supported"):
        Splitter(r"\p{L}+")


def test_a_long_word_does_not_take_quadratic_time():
    began = time.process_time()
    tokens = vocabulary("a a", "aa aa").with_strings().merge(["a"] * 40_000)
    assert tokens == ["aaaa"] * 10_000
    assert time.process_time() - began < 5
