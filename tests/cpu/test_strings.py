"""The compiled reader of strings, against `str.encode`."""

import sys
from itertools import accumulate

import numpy as np
import pytest

from tests.cpu.support import run_python
from warppiece._inputs import as_text
from warppiece.implementations.cpu import strings
from warppiece.implementations.cpu.strings import FEWEST_ROWS, text_from_many_strings

WIDEST = ["~", "\x80", "\xff", "\u0100", "\u07ff", "\u0800", "\uffff", "\U00010000", "\U0010ffff"]


def assert_as_python(rows):
    text, encoded = text_from_many_strings(rows), list(map(str.encode, rows))
    assert text.data.tobytes() == b"".join(encoded)
    assert text.offsets.tolist() == list(accumulate(map(len, encoded), initial=0))


def test_every_code_point():
    codes = [*range(0xD800), *range(0xE000, sys.maxunicode + 1)]
    assert_as_python(["".join(map(chr, codes[i : i + 64])) for i in range(0, len(codes), 64)])


@pytest.mark.parametrize("character", WIDEST, ids=ascii)
def test_a_character_at_every_place_in_ascii(character):
    assert_as_python(["a" * i + character + "\0" * j for i in range(50) for j in range(50)])


@pytest.mark.parametrize("character", WIDEST, ids=ascii)
def test_rows_that_take_all_the_room(character):
    assert_as_python([character * count for count in range(FEWEST_ROWS)])


def test_empty_rows_and_subclasses():
    class Odd(str):
        def __len__(self):
            return 10**6

    assert_as_python(("",) * FEWEST_ROWS)
    assert_as_python([Odd("café"), np.str_("中文"), ""] * FEWEST_ROWS)


@pytest.mark.parametrize("row", [0, FEWEST_ROWS])
@pytest.mark.parametrize(
    ("bad", "error"),
    [
        (None, TypeError),
        (b"bytes", TypeError),
        (7, TypeError),
        ("a" * 20 + "\ud800", ValueError),
        ("😀\udfff", ValueError),
    ],
    ids=ascii,
)
def test_a_bad_row_is_named(row, bad, error):
    with pytest.raises(error, match=f"row {row} is not"):
        as_text(["fine"] * row + [bad] + ["fine"] * FEWEST_ROWS)


@pytest.mark.parametrize("is_broken", [False, True])
def test_python_converts_the_rows_if_numba_cannot(monkeypatch, is_broken):
    if is_broken:
        monkeypatch.setitem(sys.modules, "warppiece.implementations.cpu.compiler", None)
    else:
        monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    monkeypatch.setattr(strings, "_load_writer", strings._load_writer.__wrapped__)
    assert text_from_many_strings(["é"] * FEWEST_ROWS) is None
    assert as_text(["é"] * FEWEST_ROWS).data.tobytes() == "é".encode() * FEWEST_ROWS


def test_it_stays_in_bounds():
    script = """
        import numpy as np, pytest
        from tests.cpu import test_strings as t
        with pytest.raises(IndexError):
            t.strings._load_writer()(["a" * 16], np.empty(15, np.uint8), np.empty(2, np.int64))
        for character in t.WIDEST:
            t.test_a_character_at_every_place_in_ascii(character)
            t.test_rows_that_take_all_the_room(character)
    """
    run_python(script, NUMBA_BOUNDSCHECK="1")
