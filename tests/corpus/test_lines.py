"""The line reader and the JSON writer behind `warppiece encode`."""

import json
import re
from itertools import accumulate

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.corpus.support import read, small_samples
from warppiece import Ragged
from warppiece._corpus.reading import extents
from warppiece._corpus.writing.json_lines import format_rows
from warppiece.implementations.models.ids import MAX_ID

repeatable = settings(max_examples=200, deadline=None, derandomize=True, database=None)


@repeatable
@given(
    st.text("a \r\n\n\u2028\x85\x0cé\u0a0a😀", max_size=30),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
    st.integers(1, 9),
)
def test_rows_are_the_same_wherever_blocks_end(tmp_path_factory, text, encoding, block_bytes):
    path = tmp_path_factory.getbasetemp() / "rows.txt"
    text = "first\n" + text
    path.write_bytes(text.encode(encoding))
    *rows, last = re.split("\r?\n", text)
    with small_samples():
        assert read(path, block_bytes) == rows + ([last] if last else [])


@pytest.mark.parametrize("block_bytes", [1, 3, 100])
@pytest.mark.parametrize("tail", [b"x", b"\0\xd8x\0"], ids=["cut short", "lone surrogate"])
def test_bad_utf16_names_its_line(tail, block_bytes, tmp_path):
    (tmp_path / "rows").write_bytes("\ufeffa\nb\nc".encode("utf-16-le") + tail)
    with small_samples(), pytest.raises(ValueError, match="rows, line 3: not valid UTF-16"):
        read(tmp_path / "rows", block_bytes)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"], ids=["by seeking", "streamed"])
@pytest.mark.parametrize("end", ["", "\n"])
def test_the_limit_on_a_row(end, encoding, tmp_path, monkeypatch):
    monkeypatch.setattr(extents, "MAX_ROW_BYTES", 20)
    (tmp_path / "rows").write_text("a\n" + "x" * 20 + end, encoding)
    assert read(tmp_path / "rows", 7) == ["a", "x" * 20]
    (tmp_path / "rows").write_text("a\n" + "x" * 21 + end, encoding)
    with pytest.raises(ValueError, match="line 2: longer than the limit"):
        read(tmp_path / "rows", 7)


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        (b"a\rb\r", ["a\rb\r"]),
        (b"a\rb\n", ["a\rb"]),
        (b"a\rb\r\n", ["a\rb"]),
        (b"\na\rb\r\n\n", ["", "a\rb", ""]),
        (b"a\rb\nc\rd\r", ["a\rb", "c\rd\r"]),
    ],
)
def test_lines_that_end_in_cr_alone_are_one_row_with_a_warning(content, rows, tmp_path):
    (tmp_path / "rows").write_bytes(content)
    with pytest.warns(UserWarning, match="has CR but no LF"):
        assert read(tmp_path / "rows", 100) == rows


def test_a_stray_cr_gets_no_warning(tmp_path):
    (tmp_path / "rows").write_bytes(b"a\rb\r\nc\r\n")
    assert read(tmp_path / "rows", 100) == ["a\rb", "c"]


@repeatable
@given(st.lists(st.lists(st.integers(0, 1000) | st.just(MAX_ID), max_size=5), max_size=5))
def test_rows_are_written_as_json_writes_them(rows):
    ids = np.array([token for row in rows for token in row], np.int32)
    ragged = Ragged(ids, np.array([0, *accumulate(map(len, rows))]))
    lines = [json.dumps(row, separators=(",", ":")) for row in rows]
    assert format_rows(ragged).decode() == "".join(f"{line}\n" for line in lines)
    keyed = "".join(f'{{"input_ids": {line}}}\n' for line in lines)
    assert format_rows(ragged, key="input_ids").decode() == keyed
