"""A second text in each row."""

import csv
import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.corpus.support import ROWS, load, numbered, write_lines
from warppiece import encode_files

FIRST = ROWS + numbered(60)
SECOND = [None if n % 9 == 4 else row for n, row in enumerate(FIRST[::-1])]
FILLED = [row or "" for row in SECOND]


def write(name):
    records = [
        {"answer": second, "n": n, "question": first}
        for n, (first, second) in enumerate(zip(FIRST, SECOND, strict=True))
    ]
    if name.endswith(".csv"):
        with Path(name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([records[0], *(each.values() for each in records)])
    elif name.endswith(".parquet"):
        pq.write_table(pa.Table.from_pylist(records), name, row_group_size=20)
    else:
        write_lines(name, map(json.dumps, records if name.endswith(".jsonl") else [records]))
    return name


@pytest.mark.parametrize("name", ["in.csv", "in.jsonl", "in.json", "in.parquet"])
def test_the_other_column_of_text_is_the_first(name, tok, small_blocks):
    summary = encode_files(write(name), "out.arrow", tok, pair_column="Answer", keep="answer")
    found, expected = load("out.arrow"), tok(FIRST, FILLED, return_attention_mask=False)
    assert [row or "" for row in found.pop("answer")] == FILLED
    assert found == dict(expected)
    blanks = sum(not (a and b) for a, b in zip(FIRST, SECOND, strict=True))
    assert summary.null_rows == (blanks if name == "in.csv" else SECOND.count(None))
    assert (summary.rows, summary.output_rows) == (len(FIRST), len(FIRST))


@pytest.mark.parametrize("name", ["bert", "roberta", "llama 3"])
@pytest.mark.parametrize("output", ["out.npy", "out.jsonl", "parts"])
@pytest.mark.parametrize("windows", [{}, {"stride": 2}])
def test_they_are_cut_and_padded_as_in_a_call(name, output, windows, tok_of, small_blocks):
    tok = tok_of(name, pad_token="[PAD]" if name == "bert" else "<pad>")
    options = {"max_length": 16, "padding": "max_length", **windows}
    encode_files(write("in.jsonl"), output, tok, pair_column="answer", windows=windows, **options)
    expected = tok(
        *(FIRST, FILLED),
        truncation=True,
        return_token_type_ids=True,
        return_overflowing_tokens=bool(windows),
        **options,
    )
    found = load(output)
    assert len(found.pop("window", ())) == len(expected.pop("overflow_to_sample_mapping", ()))
    assert found == dict(expected)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("in.txt", b"a\n", "plain text, which has no columns"),
        ("in.csv", b"text,c\na,b\n", "there is no column 'b' among 'text', 'c'"),
        ("in.csv", b"text,b\na,b\nc,d\xe9\n", r"line 3: not valid UTF-8 .* 2 of the second text"),
        ("in.jsonl", b'{"text": "a", "b": 5}\n', "line 1: 'b' is 5.*another --pair-column"),
        ("in.jsonl", b'{"text": "a", "b": ""}\n{"text": "a", "B": "c"}', "line 2.*letter case"),
        ("in.jsonl", b'{"b": "a"}\n', "pass --column"),
    ],
)
def test_bad_input_is_placed(name, content, message, tok):
    Path(name).write_bytes(content)
    with pytest.raises(ValueError, match=message):
        encode_files(name, "out.npy", tok, pair_column="b")


def test_each_text_needs_more_room_than_the_stride(tok):
    options = {"max_length": 12, "windows": True, "stride": 4}
    with pytest.raises(ValueError, match="room for 4 tokens of each text"):
        encode_files(write("in.csv"), "out.npy", tok, pair_column="answer", **options)
