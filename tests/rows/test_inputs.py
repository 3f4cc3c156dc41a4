from collections import UserList
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from tests.tiny import run_python
from warppiece import Text
from warppiece._rows.inputs import as_text

ROWS = ["hello", "", "café 中文 😀, and more than twelve bytes", "nul\0inside", "hello"]
NULLS = ["hello", None, "café", None, "x"]
StringDType = np.dtypes.StringDType


def rows_of(texts):
    text = as_text(texts)
    assert (text.data.dtype, text.offsets.dtype) == (np.uint8, np.int64)
    return [text.data[a:b].tobytes().decode() for a, b in pairwise(text.offsets)]


def arrow(rows, kind=None):
    return pa.array(rows, kind or pa.string())


def from_buffers(offsets, data, validity=None):
    buffers = [validity, np.array(offsets, np.int32), data]
    buffers = [None if buffer is None else pa.py_buffer(buffer) for buffer in buffers]
    return pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)


class ArrowStream:
    """A column of some other library."""

    def __init__(self, rows):
        self.__arrow_c_stream__ = pa.chunked_array([arrow(rows)]).__arrow_c_stream__


WITH_NULLS = {
    "numpy nullable": lambda rows: np.array(rows, StringDType(na_object=None)),
    "numpy nan": lambda rows: np.array(
        [np.nan if row is None else row for row in rows], StringDType(na_object=np.nan)
    ),
    "pandas": pd.Series,
    "pandas object": lambda rows: pd.Series(rows, dtype=object),
    "pandas python": lambda rows: pd.Series(rows, dtype="string[python]"),
    "pandas pyarrow": lambda rows: pd.Series(rows, dtype="string[pyarrow]"),
    "pandas ArrowDtype": lambda rows: pd.Series(rows, dtype=pd.ArrowDtype(pa.string())),
    "pandas category": lambda rows: pd.Series(rows, dtype="category"),
    "pandas index": pd.Index,
    "pandas array": lambda rows: pd.array(rows, dtype="string"),
    "pandas strided": lambda rows: pd.Series(rows[::-1], dtype=object).iloc[::-1],
    "polars": lambda rows: pl.Series(rows, dtype=pl.String),
    "polars categorical": lambda rows: pl.Series(rows, dtype=pl.Categorical),
    "polars sliced": lambda rows: pl.Series(["before", *rows])[1:],
    "arrow": arrow,
    "arrow large": lambda rows: arrow(rows, pa.large_string()),
    "arrow view": lambda rows: arrow(rows, pa.string_view()),
    "arrow dictionary": lambda rows: arrow(rows).dictionary_encode(),
    "arrow null in dictionary": lambda rows: arrow(rows).dictionary_encode("encode"),
    "arrow sliced": lambda rows: arrow([None, "x"] * 5 + rows + ["y"]).slice(10, len(rows)),
    "arrow chunked": lambda rows: pa.chunked_array(
        [arrow(rows[:2]), arrow([]), arrow(["x", *rows[2:]])[1:]]
    ),
    "arrow stream": ArrowStream,
}
KINDS = WITH_NULLS | {
    "list": list,
    "tuple": tuple,
    "sequence": UserList,
    "numpy object": lambda rows: np.array(rows, object),
    "numpy U": lambda rows: np.array(rows, str),
    "numpy StringDType": lambda rows: np.array(rows, StringDType()),
    "list of numpy str": lambda rows: list(np.array(rows, str)),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_gives_the_same_rows(kind):
    for rows in (ROWS, ROWS[2:3], ["", ""], []):
        assert rows_of(KINDS[kind](rows)) == rows


@pytest.mark.parametrize("kind", WITH_NULLS)
def test_a_null_row_is_empty(kind):
    for rows in (NULLS, [None, None]):
        assert rows_of(WITH_NULLS[kind](rows)) == [row or "" for row in rows]


def test_every_pandas_null_is_empty_and_the_column_is_untouched():
    column = pd.Series(["a", None, np.nan, pd.NA, pd.NaT], dtype=object)
    assert rows_of(column) == ["a", "", "", "", ""]
    assert column.isna().sum() == 4


def test_a_null_row_is_empty_even_if_it_spans_bytes():
    column = from_buffers([0, 2, 5, 7, 8], b"ab\xff\xffxcde", validity=bytes([0b0101]))
    assert rows_of(column) == ["ab", "", "cd", ""]
    assert rows_of(column[1:]) == ["", "cd", ""]


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string()])
def test_a_slice_of_arrow_is_a_view_of_just_its_bytes(kind):
    column = arrow(["before", "a", None, "bc", "after"], kind)
    for piece in (column[1:4], pa.chunked_array([column[1:4]])):
        data = as_text(piece).data
        assert data.tobytes() == b"abc"
        assert np.shares_memory(data, np.frombuffer(column.buffers()[2], np.uint8))


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ("hello", r"not a bare str: pass \[text\]"),
        (np.str_("hello"), "not a bare str"),
        (b"hello", "not a bare bytes"),
        (None, "not NoneType"),
        ({"hello"}, "not set"),
        ({"text": ["hello"]}, "not dict"),
        (iter(["hello"]), "not list_iterator"),
        (np.array("hello"), r"shape \(\)"),
        (np.array([["a"], ["b"]]), r"shape \(2, 1\)"),
        (pd.DataFrame({"text": ROWS}), "one column of text, not DataFrame"),
        (pl.DataFrame({"text": ROWS}), "one column of text, not DataFrame"),
        (pa.table({"text": ROWS}), "one column of text, not Table"),
        ([None], "row 0 is not a str but None"),
        (["a", b"b"], "row 1 is not a str but bytes"),
        (["a", "b", ["c"]], "row 2 is not a str but list"),
        (np.array(["a", None], object), "row 1 is not a str but None"),
        (np.array([b"a"]), "row 0 is not a str but bytes"),
        (pd.Series(["a", None, 7], dtype=object), "row 2 is not a str but int 7"),
        (pl.Series(["a", 7], dtype=pl.Object), "row 1 is not a str but int 7"),
        (pl.Series([1]), "holds int64, not strings"),
        (pa.array([b"a"]), "holds binary, not strings"),
    ],
)
def test_what_is_not_a_batch_of_strings_is_refused(texts, message):
    with pytest.raises(TypeError, match=message):
        as_text(texts)


@pytest.mark.parametrize("kind", ["list", "numpy U", "pandas object"])
@pytest.mark.parametrize("row", [0, 2])
def test_a_lone_surrogate_names_its_row(kind, row):
    with pytest.raises(ValueError, match=rf"row {row} .* surrogate U\+DC80 at character 1"):
        as_text(KINDS[kind](["fine"] * row + ["é\udc80"]))


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (Text(b"abc", [0, 2, 1, 3]), "offsets decrease: row 1"),
        (Text(b"abc", [0, 2, 4]), "pass the end of the data: row 1"),
        (from_buffers([0, 2, 1, 3], b"abc"), "offsets decrease: row 1"),
        (pa.chunked_array([["a", "b"], from_buffers([0, 2, 1], b"abc")]), "decrease: row 3"),
        (Text(b"ab\xff", [0, 2, 3]), "row 1 is not valid UTF-8"),
        (pa.chunked_array([["a"], from_buffers([0, 1], b"\xff")]), "row 1 is not valid UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_bytes_and_offsets_name_their_row(texts, message, tokenizer):
    with pytest.raises(ValueError, match=message):
        tokenizer.encode_ragged(texts)


def test_pandas_and_polars_need_no_pyarrow():
    script = """
import sys
sys.modules["pyarrow"] = None
import pandas, polars
from warppiece._rows.inputs import as_text
for column in (pandas.Series(["a", None, "bc"]), polars.Series(["a", None, "bc"])):
    print(as_text(column).offsets)
"""
    result = run_python("-c", script)
    assert (result.stdout, result.stderr) == ("[0 1 1 3]\n" * 2, "")


def test_a_column_with_to_arrow_is_a_batch(tokenizer):
    column = SimpleNamespace(to_arrow=lambda: arrow(["hello", None]), shape=(2,))
    assert tokenizer.encode_ragged(column).to_lists() == [[2, 5, 3], [2, 3]]
    assert tokenizer(column, column)["input_ids"] == [[2, 5, 3, 5, 3], [2, 3, 3]]
