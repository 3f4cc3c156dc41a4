"""Byte-level BPE on the compiled backends. The fuzzer tries far more; these name the rules."""

import random

import numpy as np
import pytest

from tests.implementations.bpe_support import FLAWED, ROWS, bpe_tables, check_every_path
from tests.implementations.support import assert_exact, assert_same, is_gpu
from warppiece import AddedToken
from warppiece.harness.workloads import as_text
from warppiece.implementations.models import tables_for
from warppiece.implementations.reference.backend import ReferenceBackend
from warppiece.implementations.registry import backend_class, backend_names
from warppiece.reference.bpe.alphabet import ALPHABET
from warppiece.reference.bpe.patterns import PATTERNS
from warppiece.reference.bpe.splitter import Splitter
from warppiece.reference.bpe.vocabulary import BpeVocabulary

COMPILED = [name for name in backend_names() if "bpe" in backend_class(name).models]
COMPILED.remove("reference")


@pytest.fixture(params=[*COMPILED, "numba-llvm"])
def target(request, use_target):
    """Numba's emulator too, which is quick enough once it has compiled."""
    is_llvm = request.param == "numba-llvm"
    return use_target("numba", emulate=True) if is_llvm else use_target(request.param)


def test_every_path(target):
    check_every_path(target.make(bpe_tables()))


@pytest.mark.parametrize("digits", [False, True])
@pytest.mark.parametrize("pattern", [None, *PATTERNS])
def test_every_split(target, pattern, digits):
    assert_exact(target.make(bpe_tables(pattern, digits)), as_text(ROWS))


@pytest.mark.parametrize("seed", range(6))
def test_added_tokens_that_crowd_each_other(target, seed):
    rng = random.Random(seed)
    words, gaps = ["a", "ab", "b", "Д", "1", "'s", "<", "中"], [" ", " ", "", "  ", "\n", "\u2003"]

    def scramble(count):
        return "".join(rng.choice(words) + rng.choice(gaps) for _ in range(count))

    flags = ["single_word", "normalized", "lstrip", "rstrip"]
    contents = sorted({scramble(rng.randint(1, 3)).strip() for _ in range(30)})
    tokens = [AddedToken(text, **{f: rng.random() < 0.4 for f in flags}) for text in contents]
    backend = target.make(bpe_tables([None, "llama3"][seed % 2], added=tokens))
    rows = ["x, x".join(scramble(20) for _ in range(count)) for count in (50, 0, 1, 1, 30)]
    assert_exact(backend, as_text([*rows, *map(scramble, range(9))]))


def test_whitespace_that_two_tokens_want_is_left_to_the_cpu(target):
    backend = target.make(bpe_tables(added=[AddedToken("a", rstrip=True), AddedToken(" b")]))
    assert_exact(backend, as_text(["a  b", "a b", "a  c b", "a", " b"]), slow_rows=2)


def test_a_prefix_space_before_each_row(target):
    backend = target.make(bpe_tables(None, prefix=True))
    rows = ["a" * 40, " a", "", "a b\nc", "\ta", "\u0301 e\u0301", "'s", "a<s>a", *["aa aaaa"] * 99]
    for spans, slow_rows in ((False, 1), (True, len(rows) - 2)):
        found = backend.encode(as_text(rows), spans=spans)
        assert_same(found, ReferenceBackend(backend.tables).encode(as_text(rows), spans=spans))
        assert found.slow_rows == slow_rows * is_gpu(backend)


@pytest.mark.parametrize(
    ("pattern", "digits"), [(None, True), ("o200k_base", False), ("qwen", True)]
)
def test_a_prefix_space_within_rows_is_left_to_the_cpu(target, pattern, digits):
    backend, rows = target.make(bpe_tables(pattern, digits, prefix=True)), [*ROWS, *FLAWED]
    assert_exact(backend, as_text(rows), slow_rows=len(rows))


def test_a_flaw_in_nfc_makes_a_row_rare_only_with_spans(target):
    backend, text = target.make(bpe_tables()), as_text(["a", FLAWED[0], FLAWED[2], "\xe9 \u0301"])
    for spans in (False, True):
        found = backend.encode(text, spans=spans)
        assert_same(found, ReferenceBackend(backend.tables).encode(text, spans=spans))
        assert found.slow_rows == 2 * (spans and is_gpu(backend))


def test_nfc_neither_makes_nor_breaks_a_raw_token(target):
    backend, text = target.make(bpe_tables()), as_text(["<s>\u0338", "a<\u0338s>"])
    assert_exact(backend, text, slow_rows=2)


@pytest.mark.parametrize(
    ("pattern", "char", "token"), [(None, "a", "aaaa"), (None, "1", "11"), ("llama3", "1", "111")]
)
def test_a_million_characters_in_one_word(target, pattern, char, token):
    """Quadratic time would take an hour."""
    backend = target.make(bpe_tables(pattern))
    count = 1_000_000 // 12 * 12
    ids = backend.encode(as_text([char * count])).to_host().ids
    expected = np.full(count // len(token), backend.tables.vocabulary.pieces[token])
    np.testing.assert_array_equal(ids, expected)


def test_long_runs_of_marks_and_whitespace(target):
    rows = ["a" + "\u0301\u0323\u0334" * 9000, "\t" * 30_000 + "a", "\n\t" * 9000]
    backend = target.make(bpe_tables("o200k_base"))
    assert_exact(backend, as_text(rows), slow_rows=1)


@pytest.mark.parametrize("size", [12, 13, 16, 17, 28, 29])
def test_a_long_word_is_a_token_only_if_every_byte_agrees(target, size):
    word = ("long" * 8)[:size]
    pieces = {piece: id_ for id_, piece in enumerate([*ALPHABET, word])}
    tables = tables_for(BpeVocabulary(pieces, (), Splitter(PATTERNS["gpt2"]), False, True))
    near = [word[:place] + "x" + word[place + 1 :] for place in range(size + 1)]
    assert_exact(target.make(tables), as_text([word, word[:-1], *near, f".{word}..{word}"]))
