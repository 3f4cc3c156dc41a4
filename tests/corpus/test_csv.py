import csv
import gzip
import io
from itertools import product
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.corpus.support import ROWS, read
from warppiece import encode_files
from warppiece._corpus.reading import extents, records
from warppiece._corpus.reading.content import BrokenStreamError
from warppiece._corpus.reading.records import Syntax

TEXTS = [*ROWS, "two\nlines", "1,5"]


def table(texts=TEXTS, name="text", **style):
    out = io.StringIO()
    csv.writer(out, **style).writerows([["id", name], *enumerate(texts)])
    return out.getvalue()


def saved(content, name="in.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


@pytest.mark.parametrize(
    "content",
    [
        table(),
        table(lineterminator="\n"),
        table().replace("\r\n", "\r"),
        table().rstrip(),
        table().replace("\r\n", "\r\n  \r\n"),
        "\n\n" + table().replace("\r\n", "\r\n\r\n"),
        *(table().encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-32")),
        *(table(delimiter=delimiter) for delimiter in ";\t|"),
        "sep=;\r\n" + table(delimiter=";"),
        table(quoting=csv.QUOTE_ALL),
        table(name=" TEXT "),
        table(name="review"),
        table(name="review", delimiter=";"),
    ],
    ids=lambda _: "",
)
@pytest.mark.parametrize("name", ["in.csv", "IN.TSV"])
def test_as_people_save_it(content, name):
    assert read(saved(content, name)) == TEXTS


@pytest.mark.parametrize("name", ["text", "review"])
@pytest.mark.parametrize("title", ["Reviews\n", "Reviews,\n,\n", "Made on 5, May, 2024\n\n"])
def test_a_title_is_passed_over_with_a_warning(title, name):
    with pytest.warns(UserWarning, match="above it as a title"):
        assert read(saved(title + table(name=name))) == TEXTS
    assert read("in.csv", skip_lines=title.count("\n")) == TEXTS


@settings(max_examples=100, deadline=None, derandomize=True, database=None)
@given(
    st.lists(st.text('a,;"\r\n\n é\ufeff', max_size=8), max_size=8),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.integers(1, 30),
    st.sampled_from([None, 1, 20]),
)
def test_rows_are_the_same_wherever_cuts_fall(tmp_path_factory, texts, quoting, block, piece):
    path = saved(table(texts, quoting=quoting), tmp_path_factory.getbasetemp() / "in.csv")
    assert read(path, block, piece) == texts


@pytest.mark.parametrize(
    ("content", "options", "rows"),
    [
        ("text\na, b\n\n\ufeffc\n", {}, ["a, b", "", "\ufeffc"]),
        ('text\n"a\nb"\n""\n"c,""d"', {}, ["a\nb", "", 'c,"d']),
        ('id,text\n1,a 5" disk\n2,"b\nc"\n3,d"\n', {}, ['a 5" disk', "b\nc", 'd"']),
        ('id,text\n1,"Yes" she said\n2,"no\n', {"quotes": False}, ['"Yes" she said', '"no']),
        ("1,one\n2,two\n", {"header": False}, ["one", "two"]),
        ("a,one\nb,two\n", {"header": False, "column": "1"}, ["a", "b"]),
        ("kind,body\ntext,hello\n", {"column": "Body"}, ["hello"]),
        ("Text,text\na,b\n", {"column": "Text"}, ["a"]),
        ("id:text\n1:a,b\n", {"delimiter": ":"}, ["a,b"]),
        ("id,text\n1,café\n".encode("cp1252"), {"encoding": "cp1252"}, ["café"]),
        ("id,text\n", {}, []),
        ("", {}, []),
    ],
)
@pytest.mark.parametrize("block_bytes", [2, 1000])
def test_odd_files(content, options, rows, block_bytes):
    assert read(saved(content), block_bytes, **options) == rows


@pytest.mark.parametrize("window", [2, 100])
def test_both_ways_of_cutting_agree_on_every_short_text(window, monkeypatch):
    monkeypatch.setattr(records, "_STRIP_BYTES", window)
    fast, slow = Syntax(",", True), Syntax(",", True)
    slow._cut_by_parity = lambda *_: None

    def find_end(syntax, data):
        try:
            return syntax.find_end(data, is_last=False)
        except BrokenStreamError as error:
            return error.before

    for data in map(bytes, product(b'a,"\r\n', repeat=6)):
        assert find_end(fast, data) == find_end(slow, data), data


def test_a_lone_header_of_another_name_gets_a_warning():
    with pytest.warns(UserWarning, match="'review' is taken as the header"):
        assert read(saved("review\ngood\ntext\nbad\n"), skip_lines=0) == ["good", "text", "bad"]


@pytest.mark.parametrize("line", ["{},", "{},,", ",{}", "{};", "{}\t", "{}, "])
def test_empty_cells_do_not_vouch_for_a_header(line):
    content = "".join(line.format(row) + "\n" for row in ("red", "green", "blue"))
    with pytest.warns(UserWarning, match="'red' is taken as the header; see --no-header"):
        assert read(saved(content)) == ["green", "blue"]
    assert read("in.csv", header=False, column="1" if line[0] == "{" else "2")[0] == "red"


def test_the_index_of_pandas_vouches_for_a_header():
    assert read(saved(",review\n0,good\n1,bad\n")) == ["good", "bad"]


LONG = table(["two\nlines"] * 200)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (LONG + '1,"never closed\n2,b\n', "line 402: a quote is never closed.*--no-quotes"),
        (LONG + '1,"Yes" she said\n', "line 402: text follows a closing quote.*--no-quotes"),
        (LONG + "1,a,b\n", "line 402: 2 cells are expected, not 3"),
        (LONG + "\nTotal\n", "line 403: 2 cells are expected, not 1"),
        ((LONG + "1,café!\n").encode("latin-1"), "line 402: not valid UTF-8.*--encoding"),
        ("kind,body\ntext,hello\n", "pass --column to pick the text from 'kind', 'body'"),
        ('id, text\n1, "hello"\n', "a space after the delimiter"),
        ("body,author\n,ann\n", "pass --column to pick the text from 'body', 'author'"),
        ("Reviews\ntext\nhello\n", "line 1 may be the header or a title"),
        ("text,text\na,b\n", "more than one column 'text'"),
        ("1,hello\n2,world\n", "line 1 seems to be a row.*--no-header"),
        ("This is the first row.\nAnd the second\n", "line 1 seems to be a row"),
    ],
    ids=lambda value: str(value)[-30:],
)
@pytest.mark.parametrize("output", ["out.jsonl", "parts"])
def test_a_fault_names_its_line(content, message, output, tok, small_blocks):
    with pytest.raises(ValueError, match=f"in.csv.*{message}"):
        encode_files(saved(content), output, tok)


def test_an_open_quote_is_not_followed_past_the_limit(monkeypatch):
    monkeypatch.setattr(extents, "MAX_ROW_BYTES", 100)
    with pytest.raises(ValueError, match=r"line 3: longer than the limit.*--no-quotes"):
        read(saved('id,text\n1,a\n2,"b\n' + "3,c\n" * 100), 10)


@pytest.mark.parametrize("unit", [b"word ", b"word\n", b'a ""b""\n'])
def test_a_huge_cell_is_refused_where_it_passes_the_limit(unit, monkeypatch):
    monkeypatch.setattr(extents, "MAX_ROW_BYTES", 2 << 20)
    # The archive is damaged further on, which shows if that much is read.
    saved(gzip.compress(b'id,text\n1,"' + unit * (1 << 20)) + b"damage", "in.csv.gz")
    with pytest.raises(ValueError, match="line 2: longer than the limit of 2 MiB"):
        read("in.csv.gz")


@pytest.mark.parametrize(
    "option", [{"delimiter": ";"}, {"skip_lines": 0}, {"header": False}, {"quotes": False}], ids=str
)
def test_options_for_csv_are_not_ignored(option, tok):
    with pytest.raises(ValueError, match=r"is for CSV and TSV, and in\.txt .*--format csv"):
        encode_files(saved("id;text\n1;a\n", "in.txt"), "out.npy", tok, **option)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_files_that_were_joined_get_a_warning(encoding, tok):
    assert read(saved("id,text\n1,text\nid,texts\n")) == ["text", "texts"]
    with pytest.warns(UserWarning, match=r"in\.csv repeats its header"):
        encode_files(saved(table().encode(encoding) * 2), "out.npy", tok)


def test_stray_quotes_that_join_the_rows_of_a_tsv_get_a_warning():
    name = saved('id\ttext\n1\t"a\n2\tb"\n\n3\tc\n', "in.tsv")
    with pytest.warns(UserWarning, match=r"quotes that join lines.*--no-quotes"):
        assert read(name) == ["a\n2\tb", "c"]
    assert read(name, quotes=False) == ['"a', 'b"', "c"]
