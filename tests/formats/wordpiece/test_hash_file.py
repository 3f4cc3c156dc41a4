import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.reference.cudf.support import random_words
from warppiece._formats.wordpiece.hash_file import parse_hash_file, read_hash_file
from warppiece.reference.cudf.hash_builder import build_hash_file
from warppiece.reference.cudf.hash_file import HashFile

TOKENS = {word: i for i, word in enumerate(random_words(9))}
TOKENS |= {"[UNK]": 100, "[CLS]": 101, "[SEP]": 102}
TABLE = build_hash_file(TOKENS)
# Lines 1-3 are the header, 4-6 the bins, 7 the number of slots, 8-19 the slots, 20-22 the ids.
TEXT = TABLE.to_text()


def with_line(number, line):
    lines = TEXT.split("\n")
    lines[number - 1] = line
    return "\n".join(lines)


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode(),
        TEXT.encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "\r\n").encode("utf-16"),
        TEXT.replace("\n", " \n").encode(),
        TEXT.replace(" ", "\t").encode(),
        TEXT.removesuffix("\n").encode(),
        (TEXT + "\nnotes\n").encode(),
    ],
    ids=["clean", "bom", "crlf", "utf-16", "spaces", "tabs", "no-last-newline", "trailer"],
)
def test_however_it_was_saved(tmp_path, data):
    (tmp_path / "hash.txt").write_bytes(data)
    assert read_hash_file(tmp_path / "hash.txt") == TABLE


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("tiny-hash.txt", {".": 1012, "a": 1037, "is": 2003, "this": 2023, "test": 3231}),
        ("special-tokens-hash.txt", {"[PAD]": 0, "[EOS]": 6, "tést": 11, ".": 12}),
        ("empty-bin-hash.txt", {".": 7, "zzzz": None}),
        ("bert-base-uncased-hash.txt", {"this": 2023, "i": 1045, "edetrkdv": 5186, "This": None}),
    ],
)
def test_cudf_files(shared, name, expected):
    path = shared / "data/cudf" / name
    table = read_hash_file(path)
    assert {piece: table.get(piece) for piece in expected} == expected
    assert table.to_text().strip() == path.read_text().strip()
    assert parse_hash_file(path.read_text().strip()) == table


def test_every_cut_is_refused():
    for length in range(1, len(TEXT) - 1):
        with pytest.raises((ValueError, RuntimeError), match=r"line \d+: .*cut short"):
            parse_hash_file(TEXT[:length])


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        ("", ValueError, "line 1: the file is empty"),
        ("[PAD]\n[UNK]\n", ValueError, "line 1: the outer hash's a should be an unsigned whole"),
        (with_line(2, "-1"), ValueError, "line 2: .* not '-1'"),
        (with_line(2, "1_0"), ValueError, "line 2: .* not '1_0'"),
        (with_line(2, "٣"), ValueError, "line 2: .* not '٣'"),
        (with_line(2, ""), ValueError, "line 2: .* not ''"),
        (with_line(3, "0"), ValueError, "line 3: the number of bins is 0"),
        (with_line(3, "4000000000"), ValueError, "line 3: the number of bins .* over the limit"),
        (with_line(3, "9" * 5000), ValueError, "line 3: the number of bins .* over the limit"),
        (with_line(3, "1000000"), RuntimeError, "line 7: no space: bin 4 of 1000000"),
        (with_line(5, "65537"), RuntimeError, "line 5: no space"),
        (with_line(5, "x 0"), ValueError, "line 5: the coefficient of bin 2"),
        (with_line(5, "1 0 0"), ValueError, "line 5: the offset of bin 2"),
        (with_line(5, f"{2**64} 0"), ValueError, "line 5: the coefficient .* over the limit"),
        (with_line(5, f"1 {2**32}"), ValueError, "line 5: the offset .* over the limit"),
        (with_line(5, "1 12"), ValueError, "line 5: .* outside the table of 12 slots"),
        (with_line(4, "13 0"), ValueError, "line 4: .* outside the table of 12 slots"),
        (with_line(7, "11"), ValueError, "line 6: .* outside the table of 11 slots"),
        (with_line(7, "1000000"), ValueError, "line 23: .* cut short: .* slot 16 of 1000000"),
        (with_line(7, str(2**60)), ValueError, "line 7: the number of slots .* over the limit"),
        (with_line(9, str(2**64)), ValueError, "line 9: slot 2 of 12 .* over the limit"),
        (with_line(9, "6.2E+18"), ValueError, "line 9: slot 2 of 12 should be"),
        (with_line(20, "65536"), ValueError, "line 20: the unknown token's id .* over the limit"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) and value.startswith("line") else "",
)
def test_damage_is_refused_with_line_and_cause(tmp_path, text, error, message):
    (tmp_path / "hash.txt").write_bytes(text.encode())
    with pytest.raises(error, match=rf"hash\.txt, {message}"):
        read_hash_file(tmp_path / "hash.txt")


@pytest.mark.parametrize("name", ["missing.txt", "."])
def test_unreadable_file_is_a_runtime_error(tmp_path, name):
    with pytest.raises(RuntimeError, match=re.escape(str(tmp_path))):
        read_hash_file(tmp_path / name)


def test_binary_file(tmp_path):
    (tmp_path / "hash.txt").write_bytes(b"1\n\x8b\x08")
    with pytest.raises(ValueError, match="line 2: not valid UTF-8"):
        read_hash_file(tmp_path / "hash.txt")


@st.composite
def tables(draw):
    """Any table that the format allows, with shared, spare and unreachable slots."""
    uint64, ids = st.integers(0, 2**64 - 1), st.integers(0, 2**16 - 1)
    slots = draw(st.lists(uint64, max_size=8))
    offsets = draw(st.lists(st.integers(0, len(slots)), min_size=1, max_size=5))
    sizes = [draw(st.integers(0, len(slots) - offset)) for offset in offsets]
    coefficients = tuple(draw(uint64) & ~255 | size for size in sizes)
    return HashFile(
        draw(uint64),
        draw(uint64),
        coefficients,
        tuple(offsets),
        tuple(slots),
        *draw(st.tuples(ids, ids, ids)),
    )


@given(tables())
def test_round_trip(table):
    assert parse_hash_file(table.to_text()) == table
