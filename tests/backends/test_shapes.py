"""Every backend against the reference, on texts chosen to be awkward."""

from dataclasses import replace

import pytest

from tests.backends.support import (
    PIECES,
    PLAIN,
    SHAPES,
    VOCABULARIES,
    assert_exact,
    assert_same,
    check_shape,
    tables_of,
)
from warppiece.harness.workloads import as_text
from warppiece.implementations.packing.layout import IDS, Layout
from warppiece.implementations.tables import Tables
from warppiece.reference.vocabulary import AddedToken


@pytest.mark.parametrize("vocabulary", VOCABULARIES)
def test_awkward_shapes(target, vocabulary, subtests):
    backend = target.make(tables_of(vocabulary))
    for shape in SHAPES:
        with subtests.test(shape):
            check_shape(backend, shape)


@pytest.mark.parametrize("limit", [0, 1, 5])
def test_short_word_limits(target, limit):
    backend = target.make(Tables(replace(PLAIN, max_word_chars=limit)))
    assert_exact(backend, as_text(["a the playing " + "д" * 900, *SHAPES["stretched word"]]))


@pytest.mark.parametrize("prefix", ["", "p"])
def test_other_prefixes(target, prefix):
    backend = target.make(Tables(replace(PLAIN, continuation_prefix=prefix)))
    assert_exact(backend, as_text(["the thethe theplay thelay play"]))


@pytest.mark.parametrize(
    ("tokens", "rare"),
    [
        ([], ["a\u302e\u1b44 b"]),
        ([AddedToken("qv", single_word=True)], ["qv aqv", "aqv"]),
        ([AddedToken("sea level")], ["Sea\tLevel"]),
        ([AddedToken("\n", normalized=False)], ["a\nb"]),
        ([AddedToken(" zo"), AddedToken("zorb")], ["a zorb"]),
        ([AddedToken("x" * 300, normalized=False)], ["x" * 301]),
    ],
    ids=["marks", "single word", "space", "line break", "leading space", "long"],
)
def test_only_the_rows_with_something_rare_take_the_slow_path(target, tokens, rare):
    added = {token: 500 + index for index, token in enumerate(tokens)}
    backend = target.make(Tables(replace(PLAIN, added_tokens=added)))
    rows = [row for one in rare for row in ("the playing", one, "")]
    assert_exact(backend, as_text(rows), slow_rows=len(rare))


def test_a_token_that_normalises_to_a_space_makes_every_row_rare(target):
    backend = target.make(Tables(replace(PLAIN, added_tokens={AddedToken("\t"): 500})))
    assert_exact(backend, as_text(["a b", "中"]), slow_rows=2)
    assert_exact(backend, as_text([]))


def test_an_added_token_stretched_by_dropped_characters(target):
    tables = tables_of("added")
    text = as_text(["the zo" + "\0" * 3000 + "rbs the"])
    found = target.make(tables).encode(text)
    assert found.to_lists() == [[PLAIN.pieces["the"], 70_001, PLAIN.pieces["the"]]]


def test_every_seed_gives_the_same_ids(target):
    text = as_text(SHAPES["every alignment"])
    expected = target.make(tables_of("added")).encode(text).to_host()
    for seed in (-1, 0, 2**70):
        assert_same(target.make(Tables(VOCABULARIES["added"], seed)).encode(text), expected)


def test_rare_rows_are_redone_when_padding(target):
    backend = target.make(Tables(replace(PLAIN, added_tokens={AddedToken("sea level"): 500})))
    packed = backend._encode_padded(as_text(["the", "sea level"]), Layout((IDS,), width=2, keep=2))
    assert packed.arrays()[IDS].tolist() == [[PLAIN.pieces["the"], 0], [500, 0]]


@pytest.mark.parametrize("highest", [2**16 - 3, 2**16 - 2, 2**16 - 1, 2**16])
def test_ids_round_the_limit_of_sixteen_bits(target, highest):
    backend = target.make(Tables(replace(PLAIN, pieces=PIECES | {"##ing": highest})))
    assert_exact(backend, as_text(["playing", "\0" * 1100 + "playing"]))
    assert_exact(backend, as_text(["playing", "a\U0001d165"]), slow_rows=1)


@pytest.mark.parametrize("length", [255, 256])
def test_the_longest_pieces(target, length):
    pieces = PIECES | {"a" * length: 500, "##" + "b" * length: 501}
    backend = target.make(Tables(replace(PLAIN, pieces=pieces, max_word_chars=600)))
    assert_exact(backend, as_text(["a" * 260 + "b" * 260, "a" * 250, "b" * 601]))
