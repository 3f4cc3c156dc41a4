import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.reference.cudf.support import naive_key
from warppiece._formats.wordpiece.hash_file import read_hash_file
from warppiece.reference.cudf.hash_file import (
    PRIME,
    HashFile,
    key_of,
    pack_coefficient,
    universal_hash,
    unpack_coefficient,
    unpack_slot,
)

ONE_TOKEN = HashFile(1, 0, (pack_coefficient(1, 0, 1),), (0,), (ord("a") << 16 | 7,), 1, 2, 3)


def test_known_keys():
    assert key_of("") == 0
    assert key_of("##") == 2296000
    assert key_of("this") == 94700953795902
    assert key_of("edetrkdv") == key_of("extremely") == 124671936380441


@given(st.text())
def test_key_is_a_polynomial_in_the_code_points(text):
    assert key_of(text) == naive_key(text)


def test_both_readings_of_the_overflow():
    k, a, b, size = 233297689050786, 21608458564245, 116, 6
    assert k == key_of("##ing")
    assert (a * k + b).bit_length() == 93
    assert universal_hash(k, a, b, size) == 2
    assert (a * k + b) % PRIME % size == 3

    as_uint64 = np.array([k], np.uint64) * np.uint64(a) + np.uint64(b)
    assert int(as_uint64[0]) == 8453984892645202110
    assert int(as_uint64[0]) % PRIME % size == 2


@pytest.mark.parametrize(
    ("name", "lost"),
    [
        ("bert_base_cased_sampled/vocab-hash-legacy.txt", 1656),
        ("bert_base_cased_sampled/vocab-hash.txt", 1591),
        ("bert-base-uncased-hash.txt", 20085),
    ],
)
def test_cudf_files_need_the_wraparound(shared, name, lost):
    table = read_hash_file(shared / "data/cudf" / name)
    lost_wrapping = lost_not_wrapping = 0
    for coefficient, offset in zip(table.coefficients, table.bin_offsets, strict=True):
        a, b, size = unpack_coefficient(coefficient)
        for place in range(size):
            key, _ = unpack_slot(table.slots[offset + place])
            lost_wrapping += universal_hash(key, a, b, size) != place
            lost_not_wrapping += (a * key + b) % PRIME % size != place
    assert (lost_wrapping, lost_not_wrapping) == (0, lost)


def test_coefficient_fields():
    assert unpack_coefficient(2**64 - 1) == (2**48 - 1, 127, 255)
    assert unpack_coefficient(1 << 8) == (0, 0, 0)
    assert unpack_coefficient(pack_coefficient(81223312553411, 111, 5)) == (81223312553411, 111, 5)


def test_lookup_compares_the_key():
    assert ONE_TOKEN.get("a") == 7
    assert ONE_TOKEN.get("b") is None


def test_empty_bin_reads_no_slot():
    assert dataclasses.replace(ONE_TOKEN, coefficients=(0,), slots=()).get("a") is None


def test_zero_slot_is_the_empty_string():
    table = dataclasses.replace(ONE_TOKEN, slots=(0,))
    assert (table.get(""), table.get("a")) == (0, None)


@pytest.mark.parametrize(
    ("change", "error", "cause"),
    [
        ({"coefficients": (), "bin_offsets": ()}, ValueError, "at least one bin"),
        ({"bin_offsets": (0, 0)}, ValueError, "one offset for each"),
        ({"bin_offsets": (1,)}, ValueError, "outside the table"),
        ({"coefficients": (2,)}, ValueError, "outside the table"),
        ({"coefficients": (0,), "bin_offsets": (2,)}, ValueError, "outside the table"),
        ({"bin_offsets": (-1,)}, ValueError, "32 unsigned bits"),
        ({"bin_offsets": (2**32,)}, ValueError, "32 unsigned bits"),
        ({"coefficients": (2**64,)}, ValueError, "64 unsigned bits"),
        ({"slots": (2**64,)}, ValueError, "64 unsigned bits"),
        ({"outer_a": 2**64}, ValueError, "64 unsigned bits"),
        ({"outer_b": -1}, ValueError, "64 unsigned bits"),
        ({"unknown_id": 2**16}, ValueError, "16 unsigned bits"),
        ({"slots": [0]}, TypeError, "tuple"),
        ({"outer_a": np.uint64(1)}, TypeError, "Python integers"),
    ],
)
def test_unsafe_table_cannot_be_made(change, error, cause):
    with pytest.raises(error, match=cause):
        dataclasses.replace(ONE_TOKEN, **change)
