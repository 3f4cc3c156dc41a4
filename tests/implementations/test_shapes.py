"""Every backend against the reference, on texts chosen to be awkward."""

from dataclasses import replace

import numpy as np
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
    misaligned,
    tables_of,
)
from warppiece.harness.workloads import as_text
from warppiece.implementations.models.cuts import build_cuts, code_points
from warppiece.implementations.models.wordpiece.tables import WordPieceTables
from warppiece.implementations.packing.layout import IDS, Layout
from warppiece.implementations.ragged import Frame
from warppiece.implementations.text import InvalidUtf8Error, Text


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


def test_only_the_rows_with_marks_to_reorder_are_slow(wide_target):
    rare = ["a\u302e\u1b44 b", "\U0001e944\U0001e94a", "a" * 3000 + "\ua9c0" + "a" * 3000]
    rows = [row for one in rare for row in ("the playing", one, "")]
    assert_exact(wide_target.make(tables_of("uncased")), as_text(rows), slow_rows=len(rare))


def test_every_seed_gives_the_same_ids(wide_target):
    text = as_text(SHAPES["every alignment"])
    expected = wide_target.make(tables_of("added")).encode(text).to_host()
    for seed in (-1, 0, 2**70):
        assert_same(
            wide_target.make(WordPieceTables(VOCABULARIES["added"], seed)).encode(text), expected
        )


def test_rare_rows_are_redone_when_padding(wide_target):
    text, layout = as_text(["the", "the \ua9c0"]), Layout((IDS,), width=2, keep=2, pad_id=9)
    packed = wide_target.make(tables_of("uncased")).encode_padded(text, layout)
    assert packed.arrays()[IDS].tolist() == [[PIECES["the"], 9], [PIECES["the"], 0]]


@pytest.mark.parametrize("vocabulary", ["uncased", "added"])
def test_the_middle_of_a_huge_word_is_skipped_only_if_nothing_is_in_it(wide_target, vocabulary):
    backend = wide_target.make(tables_of(vocabulary))
    middles = ["", "zorb", "ZÖRB", "한", "[MASK]", "\0" * 2500, " ", "-b"]
    rows = [f"the {fill * 1700}{middle}{fill * 1700}" for middle in middles for fill in "aд"]
    rows += ["e\u0301" * 2000 + "\0" * 3000 + " the", "a" * 4000, "\U0001134b" * 1500]
    # After an "a", the dropped characters might be inside the token "a-b".
    assert_exact(backend, misaligned(as_text(rows), skew=3), slow_rows=vocabulary == "added")
    assert_exact(backend.shrunk(1500), as_text(rows[:2]))


@pytest.mark.parametrize("fault", [b"\xff", b"\x80", b"\xd0", b"\xed\xa0\x80"])
def test_the_middle_of_a_huge_word_is_checked(wide_target, fault):
    backend = wide_target.make(tables_of("uncased"))
    for place in (3 * 960 - 2, 3 * 960, 3 * 960 + 2):
        word = "д".encode() * (place // 2) + fault + "д".encode() * 2000
        with pytest.raises(InvalidUtf8Error) as raised:
            backend.encode(Text(np.frombuffer(word, np.uint8), np.array([0, len(word)])))
        assert raised.value.byte == place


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
