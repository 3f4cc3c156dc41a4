"""Every backend matches phrases, `single_word` tokens and whitespace in its kernel."""

import random

import pytest

from tests.implementations.support import (
    PIECES,
    assert_exact,
    assert_padded_exactly,
    is_gpu,
    misaligned,
    tables_of,
    with_tokens,
)
from warppiece.harness.workloads import as_text
from warppiece.implementations.cpu.backend import CpuBackend
from warppiece.implementations.models.cuts import INERT
from warppiece.reference.added_tokens import AddedToken

WORDS = ["a", "ab", "aba", "b", "ba", "Д", "é", "e\u0301", "中", "한", "#", "_", "1", "<", ">"]
GAPS = [" ", " ", " ", "", "", "\t", "  ", "\0", "\u200b", "\xa0", "\n", ", "]
# Both kinds of text and both switches, so that each backend compiles one kernel for them all.
ALWAYS = [AddedToken("qv", single_word=True)]


def scramble(rng, words):
    return "".join(rng.choice(WORDS) + rng.choice(GAPS) for _ in range(words))


@pytest.mark.parametrize("seed", range(4))
def test_tokens_that_crowd_each_other(wide_target, seed):
    rng = random.Random(seed)
    contents = sorted({scramble(rng, rng.randint(1, 3)).strip("".join(GAPS)) for _ in range(40)})
    flags = ["single_word", "normalized", "lstrip", "rstrip"]
    tokens = [AddedToken(text, **{f: rng.random() < 0.5 for f in flags}) for text in contents]
    backend = wide_target.make(with_tokens(ALWAYS + tokens))
    text = as_text([scramble(rng, words) for words in (1500, 0, 1, 2, 3, 5, 700)])
    assert_exact(backend, misaligned(text, skew=seed))
    assert_padded_exactly(backend, text)


@pytest.mark.parametrize(
    ("tokens", "rows"),
    [
        ([], ["qv aqv qva q\0v\0 \0qv\0a", "aqv", "qv", "中qv中 _qv", "qv, " * 700]),
        ([AddedToken("sea level")], ["Sea\tLevel sea  level", "sea", " level", "sea level " * 300]),
        ([AddedToken("\n", normalized=False)], ["a\nb", "\n" * 1100]),
        ([AddedToken(" zo"), AddedToken("zorb")], ["a zorb zorb", "zorb"]),
        ([AddedToken("\t"), AddedToken("<m>", lstrip=True)], ["a b\n"]),
        ([AddedToken("x" * 300, normalized=False)], ["x" * 301]),
        ([AddedToken("a.a"), AddedToken("b b", single_word=True)], ["a." * 400, "xb b b " * 400]),
    ],
    ids=["single word", "phrase", "line break", "leading space", "space", "long", "in a chain"],
)
def test_no_row_is_slow(wide_target, tokens, rows):
    assert_exact(wide_target.make(with_tokens(ALWAYS + tokens)), as_text(["the playing", *rows]))


@pytest.mark.parametrize(
    ("tokens", "rare"),
    [
        ([], "a" * 1100),
        ([AddedToken(" zo"), AddedToken("ab", rstrip=True)], "ab  zo"),
        ([AddedToken(" ")], "中文"),
        ([AddedToken("x" * 1100, normalized=False)], "x" * 1101),
    ],
    ids=["a word fills a tile", "two want a space", "padding is a token", "a token fills a tile"],
)
def test_only_the_rare_rows_are_slow(wide_target, tokens, rare):
    backend = wide_target.make(with_tokens(ALWAYS + tokens))
    assert_exact(backend, as_text(["the playing", rare, ""]), slow_rows=1)


def test_a_phrase_that_starts_in_a_huge_word(wide_target):
    backend = wide_target.make(with_tokens([AddedToken("in vitro"), AddedToken("zzzz-")]))
    words = ["in" * count for count in (1920, 1921, 2400)] + ["z" * 3841, "a" * 2900 + "\0i\0n"]
    assert_exact(backend, as_text([word + end for word in words for end in (" vitro", "-")]))
    assert backend.tables.cuts[ord("i")] & INERT


def test_with_no_compiler_the_reference_takes_the_rare_rows(gpu_target, monkeypatch):
    backend = gpu_target.make(tables_of("uncased"))
    monkeypatch.setattr(CpuBackend, "unavailable_reason", lambda: "Numba is broken")
    monkeypatch.delattr(CpuBackend, "_encode")
    assert_exact(backend, as_text(["a", "a\ua9c0"]), slow_rows=1)
    assert backend.explain(as_text(["a [MASK]"])).offsets.tolist() == [[0, 1], [2, 8]]


def test_a_token_stretched_by_dropped_characters(wide_target):
    backend = wide_target.make(tables_of("added"))
    found = backend.encode(as_text(["the zo" + "\0" * 3000 + "rbs the"]))
    assert found.to_lists() == [[PIECES["the"], 70_001, PIECES["the"]]]
    assert found.slow_rows == is_gpu(backend)
