"""JSON Lines, Parquet, Arrow, archives, and finding the files."""

import bz2
import gzip
import io
import json
import lzma
import tarfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.corpus.support import ROWS, listing, load, numbered, read, write_lines
from warppiece import AddedToken, Tokenizer, encode_files
from warppiece._corpus.reading import read_blocks
from warppiece._corpus.reading.model import Piece, Reading, Request
from warppiece._corpus.reading.sources import find_sources

MANY = numbered(300)
COMPRESSORS = {
    "gz": gzip.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
    "bz2": bz2.compress,
    "xz": lzma.compress,
}


def as_bytes(suffix, rows, column=None):
    table = pa.table({"id": range(len(rows)), "text": pa.array(rows) if column is None else column})
    out = io.BytesIO()
    if suffix == "txt":
        return "".join(f"{row}\n" for row in rows).encode()
    if suffix == "jsonl":
        return "".join(json.dumps(row) + "\n" for row in table.to_pylist()).encode()
    if suffix == "csv":
        return table.to_pandas().to_csv(index=False).encode()
    if suffix == "parquet":
        pq.write_table(table, out, row_group_size=40)
    else:
        with (pa.ipc.new_file if suffix == "arrow" else pa.ipc.new_stream)(
            out, table.schema
        ) as ipc:
            ipc.write_table(table, max_chunksize=40)
    return out.getvalue()


each_format = pytest.mark.parametrize(
    "suffix", ["txt", "jsonl", "csv", "parquet", "arrow", "arrows"]
)


@each_format
@pytest.mark.parametrize("compression", [None, *COMPRESSORS])
def test_every_format_gives_the_same_ids(suffix, compression, tok, ids, small_blocks):
    name, data = f"in.{suffix}", as_bytes(suffix, ROWS + MANY)
    if compression:  # in two members, as parallel compressors write them
        name = f"{name}.{compression}"
        data = b"".join(map(COMPRESSORS[compression], (data[:500], data[500:])))
    Path(name).write_bytes(data)
    summary = encode_files(name, "parts", tok)
    assert load("parts") == {"input_ids": ids(ROWS + MANY)}
    assert (summary.parts_written > 1) == (compression is None and suffix != "arrows")


@each_format
def test_standard_input(suffix, tok, ids, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(as_bytes(suffix, ROWS))))
    encode_files("-", "out.npy", tok, format=suffix if suffix in ("jsonl", "csv") else None)
    assert load("out.npy") == {"input_ids": ids(ROWS)}


@pytest.mark.parametrize("compression", COMPRESSORS)
@pytest.mark.parametrize("lost", [1, 100, -3])
def test_a_cut_archive(compression, lost, tok):
    data = COMPRESSORS[compression](as_bytes("txt", MANY))
    Path(f"in.txt.{compression}").write_bytes(data[:-lost])
    with pytest.raises(ValueError, match=rf"in\.txt\.{compression}.* cut short"):
        encode_files(f"in.txt.{compression}", "out.jsonl", tok)
    assert listing() == [f"in.txt.{compression}"]


@pytest.mark.parametrize("compression", COMPRESSORS)
@pytest.mark.parametrize("place", [0, 8, -12])
def test_a_damaged_member_is_not_taken_for_the_end(compression, place):
    member = COMPRESSORS[compression](as_bytes("txt", MANY))
    damaged = bytearray(member)
    damaged[place] ^= 0x55
    if compression in ("gz", "zst"):  # nothing checks some of their bytes
        damaged[0] = 1
    Path("in").write_bytes(member + damaged + member)
    with pytest.raises(ValueError, match="cut short or damaged"):
        read("in")


@pytest.mark.parametrize("compression", ["gz", "bz2", "xz"])
@pytest.mark.parametrize("padding", [4, 1 << 17])
def test_padded_and_empty_members(compression, padding):
    members = map(COMPRESSORS[compression], (b"a\n", b"", b"b\n"))
    Path("in").write_bytes(b"".join(member + bytes(padding) for member in members))
    assert read("in") == ["a", "b"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (gzip.compress(gzip.compress(b"a", mtime=0), mtime=0), "compressed twice"),
        (pa.compress(b"a", "lz4", asbytes=True), "LZ4 archive: unpack it"),
    ],
    ids=["twice", "lz4"],
)
def test_other_archives_are_not_blamed_on_the_encoding(content, message):
    Path("in").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        read("in")


def test_a_cut_archive_names_the_line_that_it_reached(tok):
    Path("in.gz").write_bytes(gzip.compress(b"a\n" * 5000)[:-4])
    with pytest.raises(ValueError, match="line 5001: the archive is cut short"):
        encode_files("in.gz", "out.jsonl", tok)


def test_a_long_cut_zstd_file_names_a_line_near_the_cut():
    line, count = b"a" * 1023 + b"\n", 7000
    whole, last = (pa.compress(line * n, "zstd", asbytes=True) for n in (count, 1))
    Path("in.zst").write_bytes(whole + last[:-1])
    with pytest.raises(ValueError, match="the archive is cut short") as raised:
        read("in.zst", block_bytes=4 << 20)
    reached = int(str(raised.value).partition("line ")[2].partition(":")[0])
    assert count - 256 < reached <= count + 1


@pytest.mark.parametrize("suffix", ["parquet", "arrow", "arrows"])
@pytest.mark.parametrize("lost", [8, 500])
def test_a_cut_table(suffix, lost):
    Path(f"in.{suffix}").write_bytes(as_bytes(suffix, MANY)[:-lost])
    with pytest.raises(ValueError, match=f"in.{suffix} is cut short"):
        read(f"in.{suffix}")


@pytest.mark.parametrize("suffix", ["parquet", "arrow"])
@pytest.mark.parametrize(
    "kind", [pa.string(), pa.large_string(), pa.string_view(), pa.dictionary(pa.int8(), pa.utf8())]
)
def test_kinds_of_string_and_nulls(suffix, kind, tok, ids):
    rows = ["a", None, "b"]
    Path(f"in.{suffix}").write_bytes(as_bytes(suffix, rows, pa.array(rows, kind)))
    summary = encode_files(f"in.{suffix}", "out.arrow", tok, keep="text")
    assert load("out.arrow") == {"input_ids": ids(["a", "", "b"]), "text": rows}
    assert str(summary).startswith("3 rows (1 null), 8 tokens")


def test_a_plugins_plain_error_is_given_its_line(vocab):
    Path("in.txt").write_bytes(b"hello\ncaf\xe9\n")
    tok = Tokenizer.from_pretrained(vocab, backend="tests.plugins:PlainErrors")
    with pytest.raises(ValueError, match=r"in\.txt, line 2: not valid UTF-8"):
        encode_files("in.txt", "out.npy", tok)


def test_bad_text_in_a_table_names_its_row(tok, small_blocks):
    column = pa.array([b"a"] * 250 + [b"\xff"]).view(pa.string())
    Path("in.arrow").write_bytes(as_bytes("arrow", column, column))
    with pytest.raises(ValueError, match=r"in\.arrow, row 250: not valid UTF-8"):
        encode_files("in.arrow", "parts", tok)


@pytest.mark.parametrize(
    ("columns", "column", "outcome"),
    [
        ({"n": [1], "body": ["b"]}, None, ["b"]),
        ({"title": ["t"], "Text": ["b"]}, None, ["b"]),
        ({"title": ["t"], "text": ["b"]}, "TITLE", ["t"]),
        ({"title": ["t"], "body": ["b"]}, None, "--column to pick the text from 'title', 'body'"),
        ({"title": ["t"]}, "body", "no column 'body' among 'title'"),
        ({"title": ["t"], "n": [1]}, "n", "not (a string|strings)"),
    ],
)
@pytest.mark.parametrize("name", ["in.parquet", "in.jsonl"])
def test_choosing_the_column(name, columns, column, outcome):
    pq.write_table(pa.table(columns), "in.parquet")
    write_lines("in.jsonl", map(json.dumps, pa.table(columns).to_pylist()))
    if isinstance(outcome, list):
        assert read(name, column=column) == outcome
    else:
        with pytest.raises(ValueError, match=outcome):
            read(name, column=column)


@pytest.mark.parametrize("block_bytes", [1, 1000])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_lines_as_people_save_them(encoding, block_bytes):
    lines = [
        '{"text": "2024-01-02", "other": 1}',
        "",
        ' {"other": {"Text": []}, "text": "\\ud83d\\ude00 é\u2028"} ',
        '{"text": null, "other": NaN}',
        "{}",
    ]
    Path("in.jsonl").write_bytes("\r\n".join(lines).encode(encoding))
    assert read("in.jsonl", block_bytes) == ["2024-01-02", "😀 é\u2028", "", ""]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b'{"text": "cut', "not valid JSON"),
        (b"{'text': 'a'}", "not valid JSON"),
        (b'{"text": "a"}, {"k": [{}\n{}]}', "not valid JSON"),  # two objects, if lines are joined
        (b"null", "not a JSON object"),
        (b'["a"]', "not a JSON object"),
        (b'{"text": "a"} null', "not valid JSON"),
        (b'{"text": 7}', "'text' is 7, not a string"),
        (b'{"Text": "a"}', "the key 'text' has another letter case"),
        (b'{"text": "a", "text": "b"}', ".*twice"),
        (b'{"text": "\\ud800"}', ".*surrogate"),
        (b'{"text": "caf\xe9!"}', "not valid UTF-8.*--encoding"),
    ],
)
@pytest.mark.parametrize("sample_bytes", [100, 1 << 20], ids=["late", "early"])
def test_a_bad_json_line(line, message, sample_bytes, tok, small_blocks, monkeypatch):
    monkeypatch.setattr("warppiece._corpus.reading.extents.SAMPLE_BYTES", sample_bytes)
    good = b'{"text": "a"}\n\n' * 100
    Path("in.jsonl").write_bytes(good + line + b"\n" + good)
    with pytest.raises(ValueError, match=rf"in\.jsonl, line 201: {message}"):
        encode_files("in.jsonl", "parts", tok)


def test_what_only_looks_readable_is_refused():
    Path("array.json").write_text('[["a"]]')
    Path("unnamed").write_text('{"text": "a"}\n')
    Path("pointer.txt").write_text("version https://git-lfs.github.com/spec/v1\noid sha256:0\n")
    with tarfile.open("in.tar.gz", "w:gz") as archive:
        archive.add("unnamed")
    messages = ["row 0: not a JSON object", "a tar archive", "Git LFS", "--format jsonl"]
    for name, message in zip(listing(), messages, strict=True):
        with pytest.raises(ValueError, match=message):
            read(name)


def test_encodings():
    Path("latin.txt").write_bytes("café\n".encode("latin-1"))
    Path("marked.txt").write_bytes("café\n".encode("utf-8-sig"))
    Path("wide.txt").write_bytes("café\n".encode("utf-16-be"))
    assert read("latin.txt", encoding="latin-1") == read("marked.txt", encoding="latin-1")
    assert read("marked.txt") == read("wide.txt", encoding="utf-16-be") == ["café"]


@pytest.mark.parametrize("added", ["b", "b ", " a", "\r", "中"])
@pytest.mark.parametrize(
    "flags", [{}, {"normalized": False}, {"single_word": True, "rstrip": True}]
)
def test_line_ends_never_change_the_ids(added, flags, vocab):
    tok = Tokenizer.from_pretrained(vocab, backend="reference")
    tok.add_tokens([AddedToken(added, **flags)])
    rows = ["a b", "a", "b a 中", "", "b"]
    Path("in.txt").write_bytes("\r\n".join(rows).encode())
    encode_files("in.txt", "out.npy", tok)
    assert load("out.npy")["input_ids"] == tok.encode_ragged(rows).to_lists()


def test_folders_and_patterns(tok, ids):
    Path("data/b").mkdir(parents=True)
    for name in ("c.txt", "b/x[1].txt", "a.txt", ".hidden.txt", "README.txt", "logo.png"):
        write_lines(f"data/{name}", [name])
    for _ in range(2):  # the second time, the output is in the folder
        with pytest.warns(UserWarning, match="not taken as data in data: README.txt, logo.png"):
            encode_files("data", "data/out.jsonl", tok, overwrite=True)
        assert load("data/out.jsonl")["input_ids"] == ids(["a.txt", "b/x[1].txt", "c.txt"])
    encode_files(["data/?.txt", Path("data/b/x[1].txt"), "**/x*"], "out.jsonl", tok)
    assert load("out.jsonl")["input_ids"] == ids(["a.txt", "c.txt", "b/x[1].txt", "b/x[1].txt"])


@pytest.mark.parametrize(
    ("inputs", "output", "options", "message"),
    [
        ([], "out.npy", {}, "no input"),
        ("*.csv", "out.npy", {}, "no file matches"),
        ("empty", "out.npy", {}, "holds no data files"),
        (["-", "-"], "out.npy", {}, "only once"),
        ("-", "parts", {}, "cannot be divided into parts"),
        ("in.jsonl", "in.jsonl", {"overwrite": True}, "cannot be the output"),
        ("in.txt", "out.npy", {"column": "body"}, "has no columns"),
        ("in.txt", "out.npy", {"format": "xml"}, "not one of text, jsonl"),
        ("in.txt", "out.npy", {"encoding": "hex"}, "not a text encoding"),
        ("in.txt", "out.npy", {"delimiter": ", "}, "one ASCII character"),
        ("in.txt", "out.npy", {"stride": 1}, "without --windows"),
        ("in.txt", "out.npy", {"padding": True}, "need --max-length"),
        ("in.txt", "out.npy", {"max_length": 5, "windows": True, "stride": 3}, "than the stride"),
        ("in.jsonl", "out.npy", {"keep": "text"}, "cannot hold the columns"),
        ("in.jsonl", "out.arrow", {"keep": "input_ids"}, "has a column of that name"),
        ("in.txt", None, {"workers": 1}, "pass -o"),
        ("in.txt", "parts", {"workers": 0}, "at least 1"),
    ],
)
def test_bad_requests(inputs, output, options, message, tok):
    write_lines("in.txt", ["a"])
    write_lines("in.jsonl", ['{"text": "a"}'])
    Path("empty").mkdir()
    with pytest.raises((ValueError, FileNotFoundError), match=message):
        encode_files(inputs, output, tok, **options)
    assert listing() == ["empty", "in.jsonl", "in.txt"]


@pytest.mark.parametrize("suffix", ["txt", "txt.gz", "csv", "parquet"])
def test_short_rows_make_smaller_blocks(suffix):
    name, data = f"in.{suffix}", b"text\n" * (suffix == "csv") + b"a\n" * 50_000
    Path(name).write_bytes(gzip.compress(data) if suffix == "txt.gz" else data)
    if suffix == "parquet":
        pq.write_table(pa.table({"text": ["a"] * 50_000}), name)
    pieces = list(map(Piece, find_sources([name], None, [])))
    blocks = read_blocks(pieces, Request(Reading(), 1 << 16))
    counts = [len(block.parse(block.read()).text) for block in blocks]
    assert sum(counts) == 50_000
    assert max(counts) <= 8192


def test_the_index_of_pandas_is_not_taken_for_text():
    pa.table({"body": ["b"]}).to_pandas().set_axis(["label"]).to_parquet("in.parquet")
    assert read("in.parquet") == ["b"]


def test_the_cache_beside_a_saved_dataset_is_not_data(tok):
    Path("saved").mkdir()
    for name in ("data-00000-of-00001", "cache-0123456789abcdef_00000_of_00002"):
        Path(f"saved/{name}.arrow").write_bytes(as_bytes("arrows", ROWS))
    with pytest.warns(UserWarning, match="not taken as data in saved: cache-"):
        assert encode_files("saved", "out.npy", tok).rows == len(ROWS)


def test_a_file_that_grows_midway_gets_a_warning(tok, monkeypatch):
    monkeypatch.setattr(
        "warppiece._corpus.progress.Progress.add", lambda *_: write_lines("in.txt", MANY)
    )
    with pytest.warns(UserWarning, match=r"in\.txt changed while it was being read"):
        encode_files(write_lines("in.txt", MANY[:9]), "out.npy", tok)
