"""Windows and metadata, against a model in plain Python."""

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from tests.cudf.support import CLS, SEP, expected_windows, flat, lists, spelled
from warppiece import subword_tokenize
from warppiece.implementations.packing import room

repeatable = settings(
    max_examples=100,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
batches = st.lists(st.none() | st.lists(st.integers(0, 9), max_size=40), max_size=6)
# A window's length and the step to the next.
shapes = st.integers(1, 12).flatmap(lambda n: st.tuples(st.just(n), st.integers(1, n)))


@repeatable
@given(batches, shapes, st.booleans())
@example([[1] * 8], (4, 4), False)
def test_the_function(hash_file, target, rows, shape, truncate):
    result = subword_tokenize(spelled(rows), hash_file, *shape, True, truncate, backend=target.spec)
    assert lists(result) == flat(expected_windows(rows, *shape, truncate))


@repeatable
@given(batches, shapes)
def test_the_class_without_truncation(tokenizer, rows, shape):
    length, step = shape
    with pytest.warns(UserWarning, match="overflowing tokens"):
        result = tokenizer(spelled(rows), length, 0, add_special_tokens=False, stride=length - step)
    assert lists(result) == expected_windows(rows, length, step)


@repeatable
@given(batches, shapes, st.booleans())
@example([[], [1], [1, 2, 3]], (2, 2), True)
def test_the_class_with_truncation(tokenizer, rows, shape, special):
    length, step = shape
    frame = (CLS, SEP) if special and length > 1 else None
    result = tokenizer(spelled(rows), length, 0, bool(frame), truncation=True, stride=length - step)
    assert lists(result) == expected_windows(rows, length, step, True, frame)


@pytest.mark.parametrize("truncate", [False, True])
@pytest.mark.parametrize("shape", [(31, 30), (32, 32), (33, 1), (64, 48), (257, 100), (512, 384)])
def test_every_row_length_round_a_window(shape, truncate, hash_file, target):
    length, step = shape
    counts = [length + steps * step + more for steps in (0, 1, 3) for more in (-1, 0, 1)]
    rows = [[(count + index) % 10 for index in range(count)] for count in [0, *counts, 1]]
    result = subword_tokenize(spelled(rows), hash_file, *shape, True, truncate, backend=target.spec)
    assert lists(result) == flat(expected_windows(rows, length, step, truncate))


@pytest.mark.parametrize("count", [1, 8, 9, 14, 15, 20, 21])
def test_metadata_covers_each_token_once(count, hash_file, target):
    row = [index % 10 for index in range(count)]
    ids, _, metadata = lists(subword_tokenize(spelled([row]), hash_file, 8, 6, backend=target.spec))
    bounds = zip(range(0, len(ids), 8), metadata[1::3], metadata[2::3], strict=True)
    assert [token for at, start, stop in bounds for token in ids[at + start : at + stop + 1]] == row


@pytest.mark.parametrize(("text", "truncate"), [(["1 2", "3"], False), (["1 2 3", "3"], True)])
def test_a_step_of_0_serves_while_no_row_needs_two_windows(text, truncate, hash_file, target):
    result = subword_tokenize(text, hash_file, 2, 0, do_truncate=truncate, backend=target.spec)
    assert lists(result) == [[1, 2, 3, 0], [1, 1, 1, 0], [0, 0, 1, 1, 0, 0]]


def test_a_step_of_0_is_refused_once_a_row_overflows(hash_file, target):
    with pytest.raises(ValueError, match="row 1 has 3 tokens"):
        subword_tokenize(["1", "1 2 3"], hash_file, 2, 0, backend=target.spec)


def test_windows_too_many_for_memory(hash_file, target, monkeypatch):
    for place in ("_host_bytes", "_device_bytes"):
        monkeypatch.setattr(room, place, lambda: 100 << 20)
    with pytest.raises(MemoryError, match=r"would take 0\.2 GiB"):
        subword_tokenize(["." * 10_000], hash_file, 5000, 1, backend=target.spec)
    assert lists(subword_tokenize(["1"], hash_file, 1, 1, backend=target.spec))[0] == [1]
