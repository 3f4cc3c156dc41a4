"""Words that a GPU merges in parts, and stretches with no cut that go on from tile to tile."""

import random
from itertools import pairwise

import pytest

from tests.implementations.bpe_support import bpe_tables
from tests.implementations.support import assert_exact, misaligned
from warppiece import AddedToken
from warppiece.harness.workloads import as_text
from warppiece.implementations.models import tables_for
from warppiece.reference.bpe.alphabet import ALPHABET, spell
from warppiece.reference.bpe.patterns import PATTERNS
from warppiece.reference.bpe.splitter import Splitter
from warppiece.reference.bpe.vocabulary import BpeVocabulary


@pytest.fixture(params=["cupy", "numba", "triton"])
def target(request, use_target):
    return use_target(request.param, **({"emulate": True} if request.param == "numba" else {}))


def tables_with(merges, more_pieces=()):
    """With the switches of `bpe_tables`, so that the kernel is compiled once."""
    merges = tuple((spell(left), spell(right)) for left, right in merges)
    pieces = [*ALPHABET, *map("".join, merges[::-1]), "unreachable", *more_pieces]
    ids = {piece: id_ for id_, piece in enumerate(dict.fromkeys(pieces))}
    return tables_for(BpeVocabulary(ids, merges, Splitter(PATTERNS["llama3"]), True, True))


def noise(rng, alphabet, count):
    return "".join(rng.choices(alphabet, k=count))


@pytest.mark.parametrize("seed", range(4))
def test_merges_in_any_order_across_the_seams(target, seed):
    rng, alphabet = random.Random(seed), ["ab", "abc", "aд", "д中"][seed]
    tokens, merges = sorted({bytes([byte]) for byte in alphabet.encode()}), []
    while len(merges) < 150:
        left, right = rng.choices(tokens, k=2)
        if len(left + right) <= 12 and left + right not in tokens:
            merges.append((left, right))
            tokens.append(left + right)
    if seed % 2:
        rng.shuffle(merges)
    sizes = [250, 290, 500, 1000, 1030, 2500]
    rows = [f"x {noise(rng, alphabet, size)} {noise(rng, alphabet, 300)}." for size in sizes]
    backend = target.make(tables_with(merges))
    assert_exact(backend, misaligned(as_text(rows), skew=seed), slow_rows=0)


@pytest.mark.parametrize("pattern", [None, "llama3", "o200k_base"])
def test_long_runs_stay_on_the_gpu(target, pattern):
    rows = ["b" + "a" * 2100, " " * 1500 + "a", "1" * 2200, "a" + "A" * 1300 + "bc's", "\t" * 1100]
    rows += ["\n" * 1200 + "  a", "\u0e01\u0e34\u0e48" * 300, "." * 1500 + "\n\n1"]
    assert_exact(target.make(bpe_tables(pattern, added=[])), as_text(rows), slow_rows=0)


def test_a_word_ends_at_any_slot_of_its_second_tile(target):
    rows = ["a" * size + "b" for size in [*range(1000, 1030, 3), *range(1750, 1800, 5)]]
    assert_exact(target.make(bpe_tables()), as_text(rows), slow_rows=0)


def test_a_word_whose_end_decides_its_start_is_left_to_the_cpu(target):
    """Each pair outranks the one before it, so they are taken two by two from the right."""
    letters = [chr(code).encode() for code in range(0x4E00, 0x4E00 + 402)]
    merges = [(letter[:end], letter[end : end + 1]) for letter in letters for end in (1, 2)]
    merges = [*dict.fromkeys(merges), *reversed(list(pairwise(letters)))]
    word = b"".join(letters).decode()
    rows = [word[:-1] + "1" * 13, word]  # both start at a multiple of 16, so one guess is wrong
    assert_exact(target.make(tables_with(merges)), as_text(rows), slow_rows=1)


def test_what_could_change_an_earlier_tile_is_left_to_the_cpu(target):
    added = [AddedToken("<mask>", lstrip=True), AddedToken("zz")]
    rows = ["\t" * 1500 + "<mask>", "a" * 1500 + "zza", "a" * 1500 + "\u0301", "a" * 1500 + "1zz"]
    rows += ["\n" + "\t" * 1500 + "\n"]
    assert_exact(target.make(bpe_tables(added=added)), as_text(rows), slow_rows=4)


@pytest.mark.parametrize("size", [300, 1500])
def test_a_long_word_that_is_a_token_is_left_to_the_cpu(target, size):
    backend = target.make(tables_with([(b"a", b"a"), (b"b", b"b")], ["ab" * (size // 2)]))
    assert_exact(backend, as_text(["ab" * (size // 2), "aab" * (size // 3)]), slow_rows=1)


@pytest.mark.parametrize("size", [150, 193, 230, 255])
def test_a_token_whose_end_is_known_only_in_the_next_tile(target, size):
    token = " " * (size - 1) + "\n"
    backend = target.make(tables_with([(b"\t", b"\t"), (b"b", b"b")], [spell(token.encode())]))
    assert_exact(backend, as_text([token + "\t" * (1030 - size) + "a"]), slow_rows=1)
