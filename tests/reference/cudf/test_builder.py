import itertools

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.reference.cudf.support import (
    CUDF_OUTER_HASH,
    SPECIALS,
    crowded,
    naive_hash,
    naive_hash_text,
    naive_key,
    numbered,
    random_words,
    token_with_key,
)
from warppiece.reference.cudf import hash_builder
from warppiece.reference.cudf.hash_builder import build_hash_file
from warppiece.reference.cudf.hash_sieve import PAIR, promising_pairs

GENERATORS = ["current", "legacy"]


def assert_right_and_loadable_by_cudf(table, tokens):
    assert {token: table.get(token) for token in tokens} == tokens
    assert len(table.slots) == len(tokens)  # no spare slot, which would read as a token
    assert table.outer_a < 2**32
    assert table.outer_b < 2**32
    assert len(table.coefficients) < 2**16
    bins = zip(table.coefficients, table.bin_offsets, strict=True)
    assert max(offset for coefficient, offset in bins if coefficient) < 2**16


def fell_back(table):
    return len(table.coefficients) != len(table.slots) // 4


def largest_bin(table):
    return max(coefficient & 255 for coefficient in table.coefficients)


bits_48 = st.integers(0, 2**48 - 1) | st.sampled_from([0, 1, 2**16, 2**47, 2**48 - 1])


@settings(deadline=None)
@given(
    st.lists(bits_48, min_size=1, max_size=12) | st.lists(bits_48, min_size=255, max_size=255),
    st.lists(st.tuples(bits_48, st.integers(0, 127)), min_size=1, max_size=30),
)
# a*k + b runs through each side of the prime, where the quotient changes.
@example([2**16, 5], [(2**32, b) for b in range(128)])
@example([2**48 - 1] * 255, [(a, 127) for a in range(2**48 - 600, 2**48)])
def test_sieve_keeps_exactly_the_pairs_with_the_right_sum(keys, pairs):
    size = len(keys)
    expected = [
        (index, a, b)
        for index, (a, b) in enumerate(pairs)
        if sum(naive_hash(key, a, b, size) for key in keys) % size == sum(range(size)) % size
    ]
    assert list(promising_pairs(keys, b"".join(PAIR.pack(*pair) for pair in pairs))) == expected


@pytest.mark.parametrize("generator", GENERATORS)
@pytest.mark.parametrize(("count", "seed"), [(0, 0), (3, 1), (60, 2**32 - 1), (600, 1243342)])
def test_same_file_as_the_naive_builder(generator, count, seed):
    tokens = numbered(random_words(count))
    table = build_hash_file(tokens, seed=seed, generator=generator)
    assert table.to_text() == naive_hash_text(tokens, seed, generator)


def test_outer_hash_is_redrawn_as_cudf_does():
    tokens = crowded([256], total=400)
    table = build_hash_file(tokens)
    assert (table.outer_a, table.outer_b) != CUDF_OUTER_HASH
    assert table.to_text() == naive_hash_text(tokens)


def test_large_bin_that_cudf_solves_is_kept():
    tokens = numbered(chr(0x4E00 + i) for i in range(996))  # evenly spaced keys
    table = build_hash_file(tokens)
    assert largest_bin(table) >= hash_builder.LARGE_BIN
    assert table.to_text() == naive_hash_text(tokens)


@settings(deadline=None, max_examples=150)
@given(
    st.lists(st.text(max_size=6), max_size=40, unique_by=naive_key).map(numbered),
    st.integers() | st.integers(-(2**300), 2**300),
    st.sampled_from(GENERATORS),
)
def test_any_vocabulary_and_seed(tokens, seed, generator):
    table = build_hash_file(tokens, seed=seed, generator=generator)
    assert_right_and_loadable_by_cudf(table, tokens)
    assert table.get("not in the vocabulary") is None
    assert (table.unknown_id, table.first_id, table.separator_id) == (1, 2, 3)


@pytest.mark.parametrize("generator", GENERATORS)
def test_each_seed_has_its_own_file(generator):
    tokens = numbered(random_words(20))
    seeds = [0, 1, -1, 2**32, -(2**32), 2**32 + 1, 2**64, 10**5000]
    tables = [build_hash_file(tokens, seed=seed, generator=generator) for seed in seeds]
    assert len(set(tables)) == len(seeds)
    assert tables == [build_hash_file(tokens, seed=seed, generator=generator) for seed in seeds]


def test_numpy_integers_are_taken_exactly():
    tokens = numbered(random_words(20))
    as_numpy = {token: np.int32(token_id) for token, token_id in tokens.items()}
    assert build_hash_file(as_numpy, seed=np.int64(5)) == build_hash_file(tokens, seed=5)


@pytest.mark.parametrize("count", [1, 2, 3])
def test_fewer_tokens_than_cudf_takes(count):
    tokens = {token: index for index, token in enumerate("abc"[:count])}
    assert_right_and_loadable_by_cudf(build_hash_file(tokens, "a", "a", "a"), tokens)


@pytest.mark.parametrize("size", [25, 240])
def test_hopeless_bin_falls_back(size):
    tokens = crowded([size], total=400)
    table = build_hash_file(tokens)
    assert fell_back(table)
    assert_right_and_loadable_by_cudf(table, tokens)
    assert table.get("") is None
    assert table == build_hash_file(dict(reversed(tokens.items())))


def test_budget_is_shared_by_all_bins(monkeypatch):
    tokens = numbered(random_words(2000))
    unbounded = build_hash_file(tokens)
    assert not fell_back(unbounded)
    # The dearest bin costs 56,000 and all together 338,000.
    monkeypatch.setattr(hash_builder, "SEARCH_BUDGET", 100_000)
    table = build_hash_file(tokens)
    assert fell_back(table)
    assert_right_and_loadable_by_cudf(table, tokens)


@pytest.mark.parametrize("generator", GENERATORS)
def test_keys_that_share_a_bin_under_every_outer_hash(generator):
    total = 1000
    tokens = numbered(token_with_key(total // 4 * i) for i in range(total - len(SPECIALS)))
    table = build_hash_file(tokens, generator=generator)
    assert fell_back(table)
    assert_right_and_loadable_by_cudf(table, tokens)


def test_full_vocabulary_falls_back_within_16_bits():
    tokens = crowded([40], total=2**16)
    table = build_hash_file(tokens)
    assert fell_back(table)
    assert_right_and_loadable_by_cudf(table, tokens)


@pytest.mark.slow
def test_full_vocabulary_in_cudf_layout():
    tokens = numbered(random_words(2**16 - len(SPECIALS)))
    table = build_hash_file(tokens)
    assert not fell_back(table)
    assert_right_and_loadable_by_cudf(table, tokens)


@pytest.mark.slow
def test_many_hard_bins_use_up_the_real_budget():
    tokens = crowded([16] * 40, total=700)
    table = build_hash_file(tokens)
    assert fell_back(table)
    assert_right_and_loadable_by_cudf(table, tokens)


@pytest.mark.parametrize(
    ("tokens", "options", "error", "cause"),
    [
        ({}, {}, KeyError, r"'\[UNK\]' is not in"),
        (numbered(["extremely", "edetrkdv"]), {}, ValueError, "'extremely' and 'edetrkdv' share"),
        (numbered([]) | {"far": 2**16}, {}, ValueError, "too many tokens: 'far' has id 65536"),
        (numbered([]) | {"low": -1}, {}, ValueError, "negative id: 'low'"),
        (numbered([]), {"generator": "new"}, ValueError, "'current' or 'legacy'"),
        (numbered([]), {"seed": None}, TypeError, "seed must be an integer"),
        (numbered([]), {"seed": 1.5}, TypeError, "seed must be an integer"),
    ],
)
def test_bad_arguments(tokens, options, error, cause):
    with pytest.raises(error, match=cause):
        build_hash_file(tokens, **options)


def test_too_many_tokens_even_if_they_share_ids():
    tokens = dict(zip(map(str, range(2**16 + 1)), itertools.repeat(0)))
    with pytest.raises(ValueError, match="too many tokens: 65537"):
        build_hash_file(tokens, "0", "1", "2")
