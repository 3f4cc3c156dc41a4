"""The BPE kernel under the interpreter. Short texts each reach one path.

On a GPU, ../test_bpe.py and the fuzzer's seeded pass run this kernel too.
"""

import random
from dataclasses import replace

import pytest

from tests.implementations.bad_text import INVALID, check_bad_offsets
from tests.implementations.bpe_support import FLAWED, ROWS, bpe_tables
from tests.implementations.support import assert_same, misaligned
from warppiece import AddedToken
from warppiece.harness.emulators.cuda_runtime import EmulatedRuntime
from warppiece.harness.workloads import as_text
from warppiece.implementations.models import tables_for
from warppiece.implementations.reference.backend import ReferenceBackend
from warppiece.implementations.text import text_from_bytes

SHORT_ROWS = [row for row in ROWS if len(row) < 100]


@pytest.fixture
def make(use_target):
    return use_target("triton", emulate=True).make


def rare_rows(backend, rows, spans=False):
    """Checks the tokens too."""
    text = misaligned(as_text(rows), skew=3)
    found = backend.encode(text, spans=spans)
    assert_same(found, ReferenceBackend(backend.tables).encode(text, spans=spans))
    return found.slow_rows


def test_every_short_row(make):
    assert rare_rows(make(bpe_tables()), SHORT_ROWS, spans=True) == 0


def test_ranks_that_are_ids_and_narrow_ids(make):
    vocabulary = bpe_tables(None, added=[]).vocabulary
    pieces = [piece for piece in vocabulary.pieces if len(piece) == 1]
    pieces += map("".join, vocabulary.merges)
    ids = {piece: id_ for id_, piece in enumerate(pieces)}
    tables = tables_for(replace(vocabulary, pieces=ids, nfc=False, ignore_merges=False))
    assert tables.switches(False) == (False, False, False, True, False)
    assert rare_rows(make(tables), ["abc abcd aaaaaaa", "", "it's  11111 e\u0301"]) == 0


def test_long_words_and_more_words_than_lanes(make):
    words = ["xyz" * 12 + "abcaaaaa" + "xyz" * 3 + "ab", *["abb", "aaabc", "bcab"] * 12]
    assert rare_rows(make(bpe_tables()), [" ".join(words)]) == 0


def test_a_word_is_merged_in_parts_and_goes_on_in_the_next_tile(make):
    rows = ["abxyzxyz" * 125 + "a" * 40 + " b"]
    assert rare_rows(make(bpe_tables()), rows, spans=True) == 0


@pytest.mark.parametrize("size", [13, 28, 29])
def test_a_long_word_is_a_token_only_if_every_part_agrees(make, size):
    word, vocabulary = ("long" * 8)[:size], bpe_tables(None, added=[]).vocabulary
    tables = tables_for(replace(vocabulary, pieces=vocabulary.pieces | {word: 999}))
    near = [word[:place] + "x" + word[place + 1 :] for place in range(0, size + 1, 4)]
    assert rare_rows(make(tables), [word, word[:-1], *near], spans=True) == 0


def test_more_words_than_the_list_holds_and_a_character_across_tiles(make):
    backend = make(bpe_tables(None))
    backend.long_segments_from = 0
    assert rare_rows(backend, ["a." * 507 + "😀中 ab"]) == 0


def test_flaws_are_mended_unless_spans_are_wanted(make):
    backend = make(bpe_tables())
    rows = [FLAWED[0], "\u0958 a\u0301\u0323 \xe9 \u0301", "\u1100\u1161\u11a8"]
    assert rare_rows(backend, rows) == 0
    assert rare_rows(backend, [*rows, "\xe9 \u0301"], spans=True) == 3


def test_a_prefix_space(make):
    backend = make(bpe_tables(None, prefix=True))
    assert rare_rows(backend, ["aaaaaaaa", " a", "", "\u0301 e\u0301 aaaa", "a<s>a"]) == 1


@pytest.mark.parametrize(
    "row",
    ["b" * 1100 + "\u212a", "a\x04a", "\U0001d1c0", "<s>\u0338", "x" * 345 + "\u212a"],
    ids=["a flaw and no cut", "no token", "too many tokens", "a flaw by a token", "a long flaw"],
)
def test_rare_rows(make, row):
    assert rare_rows(make(bpe_tables()), [row, "a"]) == 1


def test_added_tokens_that_strip_or_stand_alone(make):
    tokens = [AddedToken("a", rstrip=True), AddedToken(" b"), AddedToken("д", single_word=True)]
    rows = ["a  b", "a  c b", "a", " b", "д дд 中д д中 д,"]
    assert rare_rows(make(bpe_tables(added=tokens)), rows) == 1


def test_without_inline_ptx(use_target):
    use_target("triton", emulate=True)
    from warppiece.harness.languages.triton.interpreter import InterpretingLauncher
    from warppiece.harness.languages.triton.plain import PlainTritonBackend

    runtime = EmulatedRuntime(keep_misalignment=True)
    plain = PlainTritonBackend(bpe_tables(), runtime, InterpretingLauncher(runtime.memory))
    rows = ["abcd it's 中 <mask> " + "xyz" * 11 + "aa", "", "e\u0301 a", "\x04", "xyz" * 350]
    assert rare_rows(plain, rows) == 1


def test_bad_text(make):
    backend = make(bpe_tables())
    for bad in INVALID.values():
        with pytest.raises(ValueError, match="row 1 is not valid UTF-8"):
            backend.encode(text_from_bytes([b"ok", b"a" + bad, b"fine"]))
    check_bad_offsets(backend)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pattern", "prefix"), [(None, True), ("qwen", False), ("o200k_base", False)]
)
def test_as_many_rows_are_rare_as_in_cuda(make, use_target, pattern, prefix):
    """Added tokens crowd each other and the flaws."""
    rng = random.Random(pattern or 0)
    words, gaps = ["a", "ab", "bc", "Д", "1", "'s", "<", "中"], [" ", " ", "", "  ", "\n", "\u2003"]

    def scramble(count):
        return "".join(rng.choice(words) + rng.choice(gaps) for _ in range(count))

    flags = ["single_word", "normalized", "lstrip", "rstrip"]
    contents = sorted({scramble(rng.randint(1, 3)).rstrip() for _ in range(8)})
    tokens = [AddedToken(text, **{f: rng.random() < 0.4 for f in flags}) for text in contents]
    tables = bpe_tables(pattern, prefix=prefix, added=tokens)
    rows = [scramble(rng.choice([0, 1, 3, 30])) + "e\u0301" * (row % 6 == 0) for row in range(24)]
    in_cuda = rare_rows(use_target("cupy", emulate=True).make(tables), rows)
    assert rare_rows(make(tables), rows) == in_cuda < len(rows)
