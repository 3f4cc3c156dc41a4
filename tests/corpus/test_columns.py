"""Which column is the text, nested fields, and what the user is told of both."""

import json
import warnings
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.corpus.support import load, read, write_lines
from warppiece import encode_files
from warppiece._cli import main

REVIEWS = [
    {"id": "r0", "review": {"text": "Great", "stars": 5}},
    {"id": "r1", "review": None},
    {"id": "r2", "review": {"text": None, "stars": 3}},
    {"id": "r3", "review": {"text": "Poor", "stars": 1}},
]
CHATS = [
    {"id": "c0", "messages": [{"content": "Hi"}, {"content": "Yes"}]},
    {"id": "c1", "messages": None},
    {"id": "c2", "messages": []},
    {"id": "c3", "messages": [{"content": "Bye"}]},
]


@pytest.fixture(params=["in.jsonl", "in.json", "in.parquet", "in.arrow", "in.arrows"])
def saved(request):
    def save(records, name=request.param):
        if name.endswith(".jsonl"):
            write_lines(name, map(json.dumps, records))
        elif name.endswith(".json"):
            Path(name).write_text(json.dumps(records, indent=1))
        elif name.endswith(".parquet"):
            pq.write_table(pa.Table.from_pylist(records), name, row_group_size=3)
        else:
            table = pa.Table.from_pylist(records)
            new = pa.ipc.new_file if name.endswith(".arrow") else pa.ipc.new_stream
            with new(name, table.schema) as file:
                file.write_table(table, max_chunksize=3)
        return name

    return save


@pytest.mark.parametrize(
    ("records", "choice"),
    [
        (REVIEWS, "'review.text'$"),
        (CHATS, r"'messages.0.content' \(a number picks one item"),
        ([{"id": "d0", "data": ["a", "b"]}], "'data.0'"),
    ],
)
def test_a_guess_beside_other_text_gets_a_warning(records, choice, saved, tok, ids):
    with pytest.warns(UserWarning, match=f"'id' is taken as the text.*from 'id', {choice}") as seen:
        summary = encode_files(saved(records), "out.npy", tok)
    assert len(seen) == 1
    assert load("out.npy")["input_ids"] == ids([record["id"] for record in records])
    assert ", column 'id', " in str(summary)


@pytest.mark.parametrize(
    ("records", "column", "rows"),
    [
        (REVIEWS, "review.text", ["Great", "", "", "Poor"]),
        (REVIEWS, "Review.TEXT", ["Great", "", "", "Poor"]),
        (REVIEWS, "id", ["r0", "r1", "r2", "r3"]),
        (CHATS, "messages.0.content", ["Hi", "", "", "Bye"]),
        (CHATS, "messages.1.content", ["Yes", "", "", ""]),
        ([{"a": {"b.c": {"d": "deep"}}}], "a.b.c.d", ["deep"]),
        ([{"a.b": "flat", "a": {"b": "nested"}}], "a.b", ["flat"]),
        ([{"a": {"b": "small", "B": "capital"}}], "a.B", ["capital"]),
        ([{"text": "usual", "meta": {"url": "u"}}], None, ["usual"]),
        ([{"body": "alone", "meta": {"n": [1]}}], None, ["alone"]),
    ],
)
@pytest.mark.parametrize("block_bytes", [1, 1000])
def test_naming_a_field(records, column, rows, block_bytes, saved):
    assert read(saved(records), block_bytes, column=column) == rows


@pytest.mark.parametrize(
    ("records", "column", "message"),
    [
        (REVIEWS, "review", "not (a string|strings).*such as 'review.text'"),
        (REVIEWS, "review.stars", "not (a string|strings)"),
        (REVIEWS, "review.txet", "no column 'review.txet' among 'id', 'review', 'review.text'"),
        (CHATS, "messages.content", "no column .*'messages.0.content'"),
        ([{"review": {"text": "a"}}], None, "pick the text from 'review', 'review.text'"),
    ],
)
def test_a_wrong_field_lists_the_right_ones(records, column, message, saved):
    with pytest.raises(ValueError, match=message):
        read(saved(records), column=column)


@pytest.mark.parametrize("keep", [["review.stars", "id"], ["review"]])
def test_keeping_nested_fields(keep, saved, tok, ids):
    summary = encode_files(saved(REVIEWS), "parts", tok, "review.text", keep=keep)
    columns = {name: [record[name] for record in REVIEWS] for name in ("id", "review")}
    columns["review.stars"] = [5, None, 3, 1]
    expected = {"input_ids": ids(["Great", "", "", "Poor"])} | {k: columns[k] for k in keep}
    assert load("parts") == expected
    assert (summary.null_rows, list(summary.columns)) == (2, ["review.text"])


def test_a_map():
    meta = pa.array([[("a", "x"), ("b", "y")], None, [("a", "z")]], pa.map_(pa.utf8(), pa.utf8()))
    pq.write_table(pa.table({"meta": meta}), "in.parquet")
    assert read("in.parquet", column="meta.b") == ["y", "", ""]


@pytest.mark.parametrize(
    ("review", "message"),
    [
        ("Great", "'review' is \"Great\", so it cannot hold 'review.text'"),
        ({"Text": "a"}, "the key 'text' has another letter case"),
        ({"text": ["a"]}, "'review.text' is .*, not a string"),
    ],
)
def test_a_json_line_of_another_shape(review, message):
    write_lines("in.jsonl", map(json.dumps, [*REVIEWS, {"review": review}]))
    with pytest.raises(ValueError, match=f"line 5: {message}"):
        read("in.jsonl", column="review.text")


@pytest.mark.parametrize("output", ["out.npy", "parts"])
def test_files_that_differ_in_the_column_get_a_warning(output, tok, ids):
    names = [write_lines("a.csv", ["n,Text", "1,a"]), write_lines("b.jsonl", ['{"text": "b"}'])]
    encode_files(names, output, tok)
    names[0] = write_lines("c.csv", ["n,id", "1,c"])
    with pytest.warns(UserWarning, match=r"differ .*'id' in c\.csv, 'text' in b\.jsonl"):
        summary = encode_files(names, output, tok, overwrite=True)
    assert load(output)["input_ids"] == ids(["c", "b"])
    assert "column 'id' and 'text'" in str(summary)


def test_a_job_with_nothing_left_to_do_names_the_column(tok):
    write_lines("in.csv", ["n,body", "1,a"])
    for _ in range(2):
        assert encode_files("in.csv", "parts", tok).columns == {"body": "in.csv"}


def test_only_the_last_column_option_counts(vocab, ids, capsys):
    write_lines("in.csv", ["title,text", "a,b"])
    command = f"encode in.csv --model {vocab} --backend reference --column title --column text"
    with warnings.catch_warnings(action="default"):
        assert main(command.split()) == 0
    out, err = capsys.readouterr()
    assert [json.loads(out)] == ids(["b"])
    assert err.startswith("warppiece: warning: only the last --column counts, so 'text' alone")
    assert "column 'text', " in err
