"""Every kind of `text`, and null rows in each."""

import sys
from collections import UserList

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from tests.cudf.support import CLS, SEP, expected_windows, flat, lists, spelled
from warppiece import Text, subword_tokenize
from warppiece.harness.targets import Mode


class CudfSeries:
    """What the tokenizer sees of a cuDF Series."""

    def __init__(self, rows):
        self._array = pa.array(rows, pa.string())
        self.shape = (len(rows),)

    def to_arrow(self):
        return self._array

    def __iter__(self):
        raise TypeError("a cuDF Series is not iterable")


class ArrowStream:
    """Another library's column, which can be read once."""

    def __init__(self, rows):
        self._streams = [pa.chunked_array([rows], pa.string())]

    def __arrow_c_stream__(self, requested_schema=None):
        return self._streams.pop().__arrow_c_stream__(requested_schema)


KINDS = {
    "list": list,
    "tuple": tuple,
    "sequence": UserList,
    "numpy object": lambda rows: np.array(rows, object),
    "numpy string": lambda rows: np.array(rows, np.dtypes.StringDType(na_object=None)),
    "pandas": pd.Series,
    "pandas object": lambda rows: pd.Series(rows, dtype=object),
    "pandas string": lambda rows: pd.Series(rows, dtype="string[python]"),
    "pandas category": lambda rows: pd.Series(rows, dtype="category"),
    "pandas index": pd.Index,
    "polars": pl.Series,
    "arrow": pa.array,
    "arrow slice": lambda rows: pa.array(["9 9", None, *rows, "9"])[2:-1],
    "arrow chunks": lambda rows: pa.chunked_array([rows[:1], [], rows[1:]], pa.large_string()),
    "arrow dictionary": lambda rows: pa.array(rows, pa.string()).dictionary_encode("encode"),
    "arrow stream": ArrowStream,
    "cudf": CudfSeries,
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "rows",
    [[None, [1, 2, 3], [], [4], None], [None, None], [None, []], [[], []], []],
    ids=["mixed", "nulls", "null and empty", "empty", "no rows"],
)
def test_every_kind_of_column(kind, rows, load, hash_file):
    result = subword_tokenize(KINDS[kind](spelled(rows)), hash_file, 2, 1, backend="reference")
    assert lists(result) == flat(expected_windows(rows, 2, 1))
    result = load(hash_file, backend="reference")(KINDS[kind](spelled(rows)), 4, 0, truncation=True)
    assert lists(result) == expected_windows(rows, 4, 4, True, (CLS, SEP))


def test_polars_without_pyarrow(hash_file, monkeypatch):
    def to_arrow(_):
        raise ImportError("no pyarrow")

    monkeypatch.setattr(pl.Series, "to_arrow", to_arrow)
    result = subword_tokenize(pl.Series(["1", None]), hash_file, 1, 1, backend="reference")
    assert lists(result)[0] == [1, 0]


@pytest.mark.parametrize(
    ("offsets", "rows"), [([2, 7, 7, 9], [[1, 2, 3], [], [4]]), ([0, 0], [[]]), ([0], [])]
)
def test_bytes_and_offsets_where_the_backend_works(offsets, rows, tokenizer, hash_file, target):
    data = np.frombuffer(b"9 1 2 3 4 9", np.uint8)
    if target.mode is Mode.GPU:
        data = sys.modules["cupy"].asarray(data)
    text = Text(data, offsets)
    result = subword_tokenize(text, hash_file, 2, 1, backend=target.spec)
    assert lists(result) == flat(expected_windows(rows, 2, 1))
    result = tokenizer(text, 4, 0, truncation=True)
    assert lists(result) == expected_windows(rows, 4, 4, True, (CLS, SEP))


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        ("a row", TypeError, "not a bare str"),
        (b"a row", TypeError, "not a bare bytes"),
        (None, TypeError, "not NoneType"),
        ([None, "a", 3], TypeError, "row 2 is not a str but int 3"),
        ([None, "\ud800"], ValueError, "row 1 is not valid Unicode"),
        (np.array([["a", None]], object), TypeError, "one column"),
        (pd.DataFrame({"text": ["a"]}), TypeError, "one column"),
        (pa.array([1]), TypeError, "holds int64"),
        (Text(b"a\xff", [0, 1, 2]), ValueError, "row 1 is not valid UTF-8"),
        (Text(b"a", [0, 2]), ValueError, "offsets pass the end"),
    ],
)
def test_bad_text(text, error, message, tokenizer, hash_file, target):
    with pytest.raises(error, match=message):
        tokenizer(text, 4, 0, truncation=True)
    with pytest.raises(error, match=message):
        subword_tokenize(text, hash_file, backend=target.spec)
