"""Windows, batches and the memo of the BPE kernel."""

import random

import pytest

from tests.implementations.bpe_support import bpe_tables
from tests.implementations.cpu.support import as_text, assert_exact
from warppiece import AddedToken
from warppiece.implementations.cpu.backend import CpuBackend
from warppiece.implementations.cpu.common import memo

PADDING = "." * 40
"""The last bytes of the data do not go through the memo."""


@pytest.mark.parametrize("pattern", [None, "o200k_base"])
def test_a_retreat_at_every_place_in_a_window(pattern):
    features = ["   \tb", "'rb", "\u2003\u2003b", " \n  ", "\u02b0AB."]
    rows = ["a" * shift + feature for shift in range(70) for feature in features]
    assert_exact(CpuBackend(bpe_tables(pattern)), as_text(rows + [row + PADDING for row in rows]))


def test_words_that_take_each_others_entries_in_one_batch():
    """Most are of more tokens than an entry holds."""
    rng = random.Random(0)
    words = ["".join(rng.choices("abcd", k=rng.randint(1, 34))) for _ in range(1500)]
    rows = [" ".join(rng.choices(words, k=3000)), PADDING]
    assert_exact(CpuBackend(bpe_tables(), threads=1), as_text(rows))


def test_threads_that_keep_overwriting_the_same_entries(monkeypatch):
    monkeypatch.setattr(memo, "_ENTRIES", 2)
    words = [" ab", " abcabd", " ca", " dddcdbdadcbdaddb", " dcdcdbdadcbdaddc"]
    row = "".join(random.Random(0).choices(words, k=7))
    backend = CpuBackend(bpe_tables(), threads=4)
    assert_exact(backend, as_text([row]))
    ids = backend.encode(as_text([row])).ids
    assert (backend.encode(as_text([row] * 200_000)).ids.reshape(-1, len(ids)) == ids).all()


def test_long_words_among_short_ones():
    rng = random.Random(0)
    sizes = [*range(90, 102), *rng.choices([1, 15, 16, 17, 300], k=150), 40_000, 2]
    row = " ".join("".join(rng.choices("abc", k=size)) for size in sizes)
    assert_exact(CpuBackend(bpe_tables(), threads=1), as_text([row]))


@pytest.mark.parametrize("unit", ["=", "-=", "=-="])
@pytest.mark.parametrize("repeats", [3, 7, 8, 20])
def test_a_run_that_keeps_nearly_matching(unit, repeats):
    added = [AddedToken(unit * repeats + "x"), AddedToken(unit * 2 + "y")]
    rows = [unit * count + last for count in range(repeats + 12) for last in ("", "x", "y", "zx")]
    assert_exact(CpuBackend(bpe_tables(added=added)), as_text(rows))
