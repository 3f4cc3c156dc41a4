"""The Triton kernels under the interpreter, against the reference.

It takes a second or more for a tile, so the default tests use short texts that each reach one
path. `--slow` adds all the shapes that the other backends get.
"""

from dataclasses import replace

import pytest

from tests.implementations.bad_text import INVALID, check_bad_offsets, check_invalid_utf8
from tests.implementations.support import (
    PLAIN,
    SHAPES,
    VOCABULARIES,
    assert_exact,
    assert_same,
    check_shape,
    misaligned,
    tables_of,
    with_tokens,
)
from warppiece.harness.emulators.cuda_runtime import EmulatedRuntime
from warppiece.harness.workloads import as_text
from warppiece.implementations.models.wordpiece.tables import WordPieceTables
from warppiece.implementations.reference.backend import ReferenceBackend
from warppiece.implementations.text import text_from_bytes
from warppiece.reference.added_tokens import AddedToken

SENTENCE = "The playing “Café” [MASK] да中文, 한하 zorbs A-B... กα\u0301 \U0001134b x\u200by ☃ "
MIXED = [SENTENCE, "", "play", "ing", "[MA", "SK]", "\0the\0 play☃ twelveletters thirteenletter"]

# Texts for the last bytes of a tile.
ACROSS_TILES = {
    "word": ("uncased", "playing"),
    "character": ("uncased", "\U0001134b中д"),
    "raw token": ("uncased", "a[MASK]a"),
    "normalised token": ("added", "azorbs"),
    "token inside a character": ("added", "aa한한"),
}


@pytest.fixture
def make(use_target):
    return use_target("triton", emulate=True).make


def assert_spans_exact(backend, text):
    expected = ReferenceBackend(backend.tables).encode(text, spans=True)
    assert_same(backend.encode(text, spans=True), expected)


def in_one_segment(backend):
    backend.long_segments_from = 0
    return backend


@pytest.mark.parametrize("vocabulary", VOCABULARIES)
def test_mixed_text(make, vocabulary):
    assert_spans_exact(make(tables_of(vocabulary)), misaligned(as_text(MIXED), skew=3))


def test_every_way_of_calling(make):
    assert_exact(make(tables_of("uncased")), as_text(["The playing", "", "да [MASK]"]))


@pytest.mark.parametrize("shape", ["no rows", "blank rows", "empty runs", "rows cut words"])
def test_rows(make, shape):
    assert_spans_exact(make(tables_of("uncased")), as_text(SHAPES[shape]))


def test_several_chunks(make):
    text = as_text([" " * 700 + "the play", "ing" + " " * 900 + "a", "b" + " " * 600])
    assert_spans_exact(make(tables_of("uncased")).shrunk(1000), text)


@pytest.mark.parametrize("case", ACROSS_TILES)
def test_a_tile_ends_inside(make, case):
    vocabulary, text = ACROSS_TILES[case]
    backend = in_one_segment(make(tables_of(vocabulary)))
    assert_spans_exact(backend, as_text([" " * (backend.edges["tile"] - 5) + text]))


def test_more_misses_than_lanes(make):
    rows = [" ".join("ab" * (1 + index % 3) for index in range(70))]
    assert_spans_exact(make(tables_of("uncased")), as_text(rows))


def test_the_word_limit_counts_characters(make):
    backend = make(WordPieceTables(replace(PLAIN, max_word_chars=5)))
    assert_spans_exact(backend, as_text(["ддддд дддддд playing a\0\0\0\0\0b 한한"]))


@pytest.mark.parametrize("word", ["a" * 1100, "pl" + "\u200b" * 360 + "aying"], ids=len)
def test_a_word_longer_than_a_tile(make, word):
    assert_spans_exact(make(tables_of("uncased")), as_text(["a", word + " the"]))


def test_phrases_and_single_words(make):
    tokens = [AddedToken("qv", single_word=True), AddedToken("a b"), AddedToken("b a")]
    tokens += [AddedToken("д д", normalized=False, single_word=True)]
    rows = ["qv aqv \0qv\0a A\tb a\0 b", "д д дд д, д д", "x" + " " * 950 + "b a " * 20 + "qv"]
    backend = in_one_segment(make(with_tokens(tokens)))
    assert_spans_exact(backend, as_text(rows))
    assert backend.encode(as_text(rows[:2])).slow_rows == 0


def test_the_middle_of_a_huge_word_is_skipped(make):
    assert_spans_exact(make(tables_of("uncased")), as_text(["a " + "д" * 4000 + " the"]))


def test_rare_rows(make):
    added = {AddedToken("qv", single_word=True): 500}
    backend = make(WordPieceTables(replace(PLAIN, added_tokens=added)))
    text = as_text(["a\u302e\u1b44 b", "the", "qv aqv", "qv " + "a" * 1100])
    found = backend.encode(text)
    assert_same(found, ReferenceBackend(backend.tables).encode(text))
    assert found.slow_rows == 2


def test_invalid_utf8(make):
    backend = make(tables_of("uncased"))
    for bad in INVALID.values():
        with pytest.raises(ValueError, match="row 1 is not valid UTF-8"):
            backend.encode(text_from_bytes([b"ok", b"a" + bad, b"fine"]))
    with pytest.raises(ValueError, match="row 0 is not valid UTF-8"):
        backend.encode(text_from_bytes([b"caf\xc3", b"\xa9"]))


def test_bad_offsets(make):
    check_bad_offsets(make(tables_of("uncased")))


def test_the_naive_kernel(use_target):
    use_target("triton", emulate=True)
    from warppiece.harness.languages.triton.interpreter import InterpretingLauncher
    from warppiece.harness.languages.triton.naive import NaiveTritonBackend

    runtime, tables = EmulatedRuntime(), tables_of("uncased")
    naive = NaiveTritonBackend(tables, runtime, InterpretingLauncher(runtime.memory))
    for rows in ([], [*MIXED[:-1], "play☃ a\u302e\u1b44"]):
        text = as_text(rows)
        assert_same(naive.encode(text), ReferenceBackend(tables).encode(text))
    with pytest.raises(ValueError, match="row 1 is not valid UTF-8"):
        naive.encode(text_from_bytes([b"a", b"b\xc3", b"\xa9"]))


def test_alphanumeric_words(make):
    """A tile of plain ASCII has its own splitter, and punctuation needs no lookup."""
    rows = ["a04fa4fa9 Playing7, 0 zz9!? " * 12 + "ab" * 40, "b" * 100 + " " + "b" * 101]
    assert_spans_exact(make(tables_of("uncased")), as_text(rows))


def test_more_tokens_than_a_list_holds(make):
    assert_spans_exact(make(tables_of("uncased")), as_text(["a,a." * 140]))


@pytest.mark.parametrize("vocabulary", ["added", "hash file"])
def test_without_inline_ptx(use_target, vocabulary):
    use_target("triton", emulate=True)
    from warppiece.harness.languages.triton.interpreter import InterpretingLauncher
    from warppiece.harness.languages.triton.plain import PlainTritonBackend

    runtime = EmulatedRuntime(keep_misalignment=True)
    plain = PlainTritonBackend(tables_of(vocabulary), runtime, InterpretingLauncher(runtime.memory))
    assert_spans_exact(plain, misaligned(as_text([*MIXED, " " * 1024 + "a04fa4fa9, x"]), skew=3))


@pytest.mark.slow
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("vocabulary", VOCABULARIES)
def test_awkward_shapes(make, vocabulary, shape):
    check_shape(make(tables_of(vocabulary)), shape)


@pytest.mark.slow
def test_invalid_utf8_in_every_place(make):
    check_invalid_utf8(make(tables_of("added")))
