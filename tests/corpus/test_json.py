"""Long JSON lines, JSON that is read whole, and what pyarrow's versions disagree on."""

import gzip
import json
from pathlib import Path

import pytest

from tests.corpus.support import ROWS, listing, load, numbered, read, write_lines
from warppiece import encode_files
from warppiece._corpus.reading import extents, json_document

MANY = ROWS + numbered(200)
GOOD = ['{"text": "a"}'] * 20


@pytest.fixture(params=[100, 1 << 20], ids=["late", "early"])
def any_sample(request, monkeypatch):
    monkeypatch.setattr(extents, "SAMPLE_BYTES", request.param)


@pytest.mark.parametrize("size", [999_980, 1_000_000, 1_100_000, 5_000_000])
@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_long_line(size, place):
    rows = ["a", "b"]
    rows.insert(place, "x" + " " * size + "y")
    write_lines("in.jsonl", [json.dumps({"n": n, "text": row}) for n, row in enumerate(rows)])
    assert read("in.jsonl") == rows


def test_long_values_beside_the_text(tok, ids):
    records = [{"text": "a", "n": 1.5, "meta": {"k": "v"}}, {"text": "b", "n": 2, "meta": None}]
    records.append({"text": "c", "n": None, "meta": {"k": "v" * 1_100_000}, "image": "A" * 2**21})
    write_lines("in.jsonl", map(json.dumps, records))
    encode_files("in.jsonl", "out.parquet", tok, keep=["n", "meta"])
    kept = {name: [record[name] for record in records] for name in ("n", "meta")}
    assert load("out.parquet") == {"input_ids": ids(["a", "b", "c"]), **kept}


def test_the_limit_on_a_line(monkeypatch):
    monkeypatch.setattr(extents, "MAX_ROW_BYTES", 2 << 20)
    row = "x" * ((2 << 20) - len('{"text": ""}'))
    assert read(write_lines("in.jsonl", [*GOOD, json.dumps({"text": row})]))[-1] == row
    with pytest.raises(ValueError, match="line 21: longer than the limit of 2 MiB"):
        read(write_lines("in.jsonl", [*GOOD, json.dumps({"text": row + "x"})]))


@pytest.mark.parametrize(
    "line", ['{"text":"a"} null', '{"text":"a"}null', '{"text":"a"} NaN', '{"text":"a"},', '{"te']
)
@pytest.mark.parametrize("after", [GOOD, []], ids=["inside", "last"])
def test_no_version_of_pyarrow_makes_or_drops_a_row(line, after, any_sample):
    Path("in.jsonl").write_text("\n".join([*GOOD, line, *after]))
    with pytest.raises(ValueError, match="line 21: not valid JSON"):
        read("in.jsonl")


@pytest.mark.parametrize(
    ("line", "rows"),
    [
        ('{"text": "b"}{"text": "c"}', ["b", "c"]),
        ('{"text": "b"}\r{"text": "c"}', ["b", "c"]),
        ('{"text": "} null", "x": -Infinity, "y": 1e999}', ["} null"]),
        ('{"text": NaN, "x": 1, "x": "\\ud800"}', [""]),
    ],
)
def test_odd_lines_that_have_one_meaning(line, rows, any_sample):
    assert read(write_lines("in.jsonl", [*GOOD, line])) == ["a"] * 20 + rows


@pytest.mark.parametrize("line", ["```json", "// exported"])
def test_what_stands_above_the_json_is_named(line):
    with pytest.raises(ValueError, match=f"line 1: not a JSON object, but '{line}'.*take out"):
        read(write_lines("in.jsonl", [line, *GOOD]))


def test_nan_among_kept_strings_is_null(tok):
    write_lines("in.jsonl", ['{"text": "a", "k": "b"}', '{"text": "a", "k": NaN}'])
    encode_files("in.jsonl", "out.arrow", tok, keep="k")
    assert load("out.arrow")["k"] == ["b", None]


@pytest.mark.parametrize("indent", [None, 0, 2])
@pytest.mark.parametrize("form", ["utf-8", "utf-8-sig", "utf-16", "gzip"])
@pytest.mark.parametrize("output", ["out.jsonl", "parts"])
def test_an_array(indent, form, output, tok, ids, small_blocks):
    text = json.dumps([{"n": n, "text": row} for n, row in enumerate(MANY)], indent=indent)
    data = gzip.compress(text.encode()) if form == "gzip" else text.encode(form)
    Path("in.json").write_bytes(data)
    summary = encode_files("in.json", output, tok, keep="n")
    assert load(output) == {"input_ids": ids(MANY), "n": list(range(len(MANY)))}
    assert summary.file_bytes == len(data)


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ('[{"text":"red"},{"text":"blue"}]', ["red", "blue"]),
        ('\r\n ["red", null, "blue"]\r\n', ["red", "", "blue"]),
        ('{\n  "text": "red"\n}\n{\n  "text": "blue"\n}\n', ["red", "blue"]),
        ('[{}, {"text": NaN}, {"text": "red"}]', ["", "", "red"]),
        ("[]", []),
    ],
)
def test_other_documents(content, rows):
    Path("in.json").write_text(content)
    assert read("in.json") == rows


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'[\n{"text": "a"},\n{"text": "b"', "line 3: not valid JSON"),
        (b'[\n{"text": "caf\xe9"}]', "line 2: not valid UTF-8.*--encoding"),
        (b'[{"text": "a"}, 7]', "row 1: not a JSON object"),
        (b'[{"text": "a"}]\n[{"text": "b"}]', "row 0: not a JSON object"),
        (b'[{"text": "a"}, {"text": 7}]', "row 1: 'text' is 7, not a string"),
        (b'[{"text": "a"}, {"Text": "b"}]', "row 1: the key 'text' has another letter case"),
        (b'[{"text": "a", "text": "b"}]', "row 0: 'text' is given twice"),
        (b"[" * 100_000, "line 1: not valid JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_document(content, message, tok):
    Path("in.json").write_bytes(content)
    with pytest.raises(ValueError, match=rf"in\.json, {message}") as raised:
        encode_files("in.json", "out.npy", tok)
    assert "--format text" not in str(raised.value)
    assert listing() == ["in.json"]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_limit_on_a_document(pack, monkeypatch):
    monkeypatch.setattr(json_document, "MAX_BYTES", 1 << 20)
    Path("in.json").write_bytes(pack(b'["a"]'.ljust(1 << 20)))
    assert read("in.json") == ["a"]
    Path("in.json").write_bytes(pack(b'["a"] '.ljust((1 << 20) + 1)))
    with pytest.raises(ValueError, match="limit of 1 MiB: save it as JSON Lines"):
        read("in.json")


def test_an_array_under_no_known_name_gets_a_warning():
    with pytest.warns(UserWarning, match="looks like JSON, but is read as text"):
        assert read(write_lines("in", ['[{"text": "a"}]'])) == ['[{"text": "a"}]']
