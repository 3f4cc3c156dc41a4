"""Every backend against the reference, on texts chosen to be awkward."""

from dataclasses import replace

import pytest

from tests.implementations.support import (
    PIECES,
    PLAIN,
    SHAPES,
    VOCABULARIES,
    assert_exact,
    assert_padded_exactly,
    assert_same,
    check_shape,
    tables_of,
)
from warppiece.harness.workloads import as_text
from warppiece.implementations.models.cuts import build_cuts, code_points
from warppiece.implementations.models.wordpiece.tables import WordPieceTables
from warppiece.implementations.packing.layout import IDS, Layout
from warppiece.implementations.ragged import Frame
from warppiece.reference.added_tokens import AddedToken


@pytest.mark.parametrize("vocabulary", VOCABULARIES)
def test_awkward_shapes(wide_target, vocabulary, subtests):
    backend = wide_target.make(tables_of(vocabulary))
    for shape in SHAPES:
        with subtests.test(shape):
            check_shape(backend, shape)


@pytest.mark.parametrize("limit", [0, 1, 5])
def test_short_word_limits(wide_target, limit):
    backend = wide_target.make(WordPieceTables(replace(PLAIN, max_word_chars=limit)))
    assert_exact(backend, as_text(["a the playing " + "д" * 900, *SHAPES["stretched word"]]))


@pytest.mark.parametrize("prefix", ["", "p"])
def test_other_prefixes(wide_target, prefix):
    backend = wide_target.make(WordPieceTables(replace(PLAIN, continuation_prefix=prefix)))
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
def test_only_the_rows_with_something_rare_take_the_slow_path(wide_target, tokens, rare):
    added = {token: 500 + index for index, token in enumerate(tokens)}
    backend = wide_target.make(WordPieceTables(replace(PLAIN, added_tokens=added)))
    rows = [row for one in rare for row in ("the playing", one, "")]
    assert_exact(backend, as_text(rows), slow_rows=len(rare))


def test_a_token_that_normalises_to_a_space_makes_every_row_rare(wide_target):
    backend = wide_target.make(
        WordPieceTables(replace(PLAIN, added_tokens={AddedToken("\t"): 500}))
    )
    assert_exact(backend, as_text(["a b", "中"]), slow_rows=2)
    assert_exact(backend, as_text([]))


def test_an_added_token_stretched_by_dropped_characters(wide_target):
    tables = tables_of("added")
    text = as_text(["the zo" + "\0" * 3000 + "rbs the"])
    found = wide_target.make(tables).encode(text)
    assert found.to_lists() == [[PLAIN.pieces["the"], 70_001, PLAIN.pieces["the"]]]


def test_every_seed_gives_the_same_ids(wide_target):
    text = as_text(SHAPES["every alignment"])
    expected = wide_target.make(tables_of("added")).encode(text).to_host()
    for seed in (-1, 0, 2**70):
        assert_same(
            wide_target.make(WordPieceTables(VOCABULARIES["added"], seed)).encode(text), expected
        )


def test_rare_rows_are_redone_when_padding(wide_target):
    backend = wide_target.make(
        WordPieceTables(replace(PLAIN, added_tokens={AddedToken("sea level"): 500}))
    )
    packed = backend.encode_padded(as_text(["the", "sea level"]), Layout((IDS,), width=2, keep=2))
    assert packed.arrays()[IDS].tolist() == [[PLAIN.pieces["the"], 0], [500, 0]]


@pytest.mark.parametrize("highest", [2**16 - 3, 2**16 - 2, 2**16 - 1, 2**16])
def test_ids_round_the_limit_of_sixteen_bits(wide_target, highest):
    backend = wide_target.make(WordPieceTables(replace(PLAIN, pieces=PIECES | {"##ing": highest})))
    assert_exact(backend, as_text(["playing", "\0" * 1100 + "playing"]))
    assert_exact(backend, as_text(["playing", "a\U0001d165"]), slow_rows=1)


@pytest.mark.parametrize("length", [255, 256])
def test_the_longest_pieces(wide_target, length):
    pieces = PIECES | {"a" * length: 500, "##" + "b" * length: 501}
    backend = wide_target.make(WordPieceTables(replace(PLAIN, pieces=pieces, max_word_chars=600)))
    assert_exact(backend, as_text(["a" * 260 + "b" * 260, "a" * 250, "b" * 601]))


@pytest.mark.parametrize(
    "frame", [Frame((7,), ()), Frame((), (8,)), Frame((7, 8, 9), (1, 2)), Frame((), (*range(40),))]
)
def test_a_frame_of_any_size(wide_target, frame):
    backend = wide_target.make(tables_of("uncased"))
    for shape in ("no rows", "empty runs", "every alignment", "one-letter rows"):
        text = as_text(SHAPES[shape])
        assert_exact(backend, text, frame=frame)
        assert_exact(backend.shrunk(1500), text, frame=frame)
        assert_padded_exactly(backend, text, frame=frame, pad_left=True)
    (row,) = backend.encode_framed(as_text(["the"]), frame).to_lists()
    assert row == [*frame.before, PIECES["the"], *frame.after]


def test_a_cut_may_depend_on_both_of_its_characters(wide_target):
    """With cuts only between a letter and a space, the ids are the same. With a false one, not."""
    text, tables = as_text(["playing " * 9000]), WordPieceTables(VOCABULARIES["uncased"])
    for left, right, is_true in (("g", " ", True), ("y", "a", True), ("a", "y", False)):
        tables.cuts = build_cuts([(code_points([left]), code_points([right]))])
        (ids,) = wide_target.make(tables).encode(text).to_lists()
        assert (ids == [PIECES["play"], PIECES["##ing"]] * 9000) == is_true
