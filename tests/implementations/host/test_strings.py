"""The compiled reader of strings, against `str.encode`."""

import random
import sys
from itertools import accumulate

import numpy as np
import pytest

from tests.implementations.cpu.support import run_python
from warppiece import Text
from warppiece._rows.inputs import as_text
from warppiece.implementations.host import string_reader as kernel
from warppiece.implementations.host import strings
from warppiece.implementations.host.language import ASCII_BLOCK
from warppiece.implementations.host.strings import FEWEST_ROWS, read_strings

WIDEST = ["~", "\x80", "\xff", "\u0100", "\u07ff", "\u0800", "\uffff", "\U00010000", "\U0010ffff"]
LENGTHS = range(3 * ASCII_BLOCK + 2)


class Odd(str):
    def __len__(self):
        return 10**6


@pytest.fixture(autouse=True)
def _loaded():
    read_strings([""] * FEWEST_ROWS)


def unload(monkeypatch):
    monkeypatch.setattr(strings._reader, "code", None)
    monkeypatch.setattr(strings._reader, "_is_tried", False)


def numbered(count):
    """ASCII in which a character that is out of place shows."""
    return "".join(chr(index % 128) for index in range(count))


def assert_as_python(rows, convert=lambda rows: Text(*read_strings(rows))):
    text, encoded = convert(rows), list(map(str.encode, rows))
    assert text.data.tobytes() == b"".join(encoded)
    assert text.offsets.tolist() == list(accumulate(map(len, encoded), initial=0))


def test_every_code_point():
    codes = [*range(0xD800), *range(0xE000, sys.maxunicode + 1)]
    assert_as_python(["".join(map(chr, codes[i : i + 64])) for i in range(0, len(codes), 64)])


@pytest.mark.parametrize("character", WIDEST, ids=ascii)
def test_a_character_at_every_place_in_ascii(character):
    for text in map(numbered, LENGTHS):
        assert_as_python([text[:i] + character + text[i:] for i in range(len(text) + 1)])


@pytest.mark.parametrize("widest", range(1, len(WIDEST)))
def test_every_density_of_other_characters(widest):
    generator, rows = random.Random(widest), []
    for length in LENGTHS:
        for count in range(length + 1):
            row = list(numbered(length))
            for place in generator.sample(range(length), count):
                row[place] = generator.choice(WIDEST[1 : widest + 1])
            rows.append("".join(row))
    assert_as_python(rows)


@pytest.mark.parametrize("character", WIDEST, ids=ascii)
def test_rows_that_take_all_the_room(character):
    for count in LENGTHS:
        assert_as_python([character * count])
        assert_as_python([character * count + "ab"])


@pytest.mark.parametrize("filler", ["a", "中", "😀"], ids=ascii)
@pytest.mark.parametrize("surrogate", ["\ud800", "\udfff"], ids=ascii)
def test_a_surrogate_at_every_place(filler, surrogate):
    for length in LENGTHS:
        for place in range(length + 1):
            row = filler * place + surrogate + filler * (length - place)
            assert read_strings([row]) is None


def test_empty_rows_and_subclasses():
    class Reversed(list):
        def __iter__(self):
            return reversed(self)

    assert_as_python([])
    assert_as_python(("",) * FEWEST_ROWS)
    assert_as_python(Reversed(["a", "é"]))
    assert_as_python([kind(c * n) for kind in (Odd, np.str_) for c in WIDEST for n in LENGTHS])


def test_no_utf8_is_left_on_the_strings():
    rows = [kind(character * 50) for kind in (str, Odd) for character in WIDEST]
    sizes = list(map(sys.getsizeof, rows))
    assert read_strings(rows) is not None
    assert list(map(sys.getsizeof, rows)) == sizes


@pytest.mark.parametrize("changed", [[], ["a", "a"], ["a" * 99], ["é" * 99], [None]], ids=ascii)
def test_rows_that_changed_since_they_were_measured(changed):
    offsets = np.empty(2, np.int64)
    room = strings._reader.code(["a"], np.empty(0, np.uint8), offsets)
    assert strings._reader.code(changed, np.empty(room, np.uint8), offsets) < 0


@pytest.mark.parametrize("rows", [[], ["é"], ["a", "bc"], ["a", Odd("b")], ["中", ""]], ids=ascii)
def test_few_rows_do_not_load_the_writer(monkeypatch, rows):
    unload(monkeypatch)
    assert_as_python(rows, as_text)
    assert strings._reader.code is None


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
        monkeypatch.setitem(sys.modules, "warppiece.implementations.host.compiler", None)
    else:
        monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    unload(monkeypatch)
    assert read_strings(["é"] * FEWEST_ROWS) is None
    assert as_text(["é"] * FEWEST_ROWS).data.tobytes() == "é".encode() * FEWEST_ROWS


def test_strings_are_read_in_place_on_this_python():
    assert kernel._STATE_IS_AS_EXPECTED or "free-threading" in sys.version


def test_it_stays_in_bounds():
    script = """
        import numba
        from tests.implementations.host import test_strings as t
        assert numba.config.BOUNDSCHECK
        t.read_strings([""] * t.FEWEST_ROWS)
        for character in t.WIDEST:
            t.test_a_character_at_every_place_in_ascii(character)
            t.test_rows_that_take_all_the_room(character)
        for widest in range(1, len(t.WIDEST)):
            t.test_every_density_of_other_characters(widest)
    """
    run_python(script, NUMBA_BOUNDSCHECK="1")
