"""Chunks, strips and the memo: however the work is divided, the tokens are the same."""

import random
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from tests.implementations.cpu.support import (
    FRAME,
    PIECES,
    as_text,
    assert_exact,
    make_tables,
    random_text,
)
from tests.implementations.support import PLAIN
from warppiece.implementations.cpu import backend as backend_module
from warppiece.implementations.cpu.backend import CpuBackend
from warppiece.implementations.cpu.common import memo
from warppiece.implementations.models.wordpiece.tables import WordPieceTables
from warppiece.implementations.text import InvalidUtf8Error, Text, text_from_bytes
from warppiece.reference.cudf.hash_file import HashFile, key_of, pack_coefficient, pack_slot

TABLES = make_tables()
PADDING = " " * 200
"""The last bytes of the data do not go through the memo."""


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("chunk_bytes", [1, 5, 64, 1 << 15])
def test_any_size_of_chunk(chunk_bytes, threads):
    backend = CpuBackend(TABLES, threads=threads, chunk_bytes=chunk_bytes)
    for seed in range(3):
        assert_exact(backend, random_text(seed))


def test_a_hash_file():
    keys = [key_of(piece) for piece in ("a", "##a", "##b", "ab", ".")]
    slots = [0] * 251
    for token, key in enumerate(keys, 1):
        slots[key % len(slots)] = pack_slot(key, token)
    coefficients = (pack_coefficient(1, 0, len(slots)),)
    pieces = HashFile(2**64 - 1, 2**63, coefficients, (0,), tuple(slots), 0, 1, 2)
    assert_exact(CpuBackend(make_tables(pieces=pieces), chunk_bytes=64), random_text(0))


@pytest.mark.parametrize("feature", ["[MASK]", "!!!", "É.\0b", "한a", "a中b", "😀", "a\u200b b"])
def test_an_edge_at_every_byte(feature):
    backend = CpuBackend(TABLES, threads=1, chunk_bytes=4)
    for shift in range(70):
        assert_exact(backend, as_text(["b" * shift + feature + PADDING]))
    assert_exact(CpuBackend(TABLES), as_text([" " * n + feature + PADDING for n in range(130)]))


@pytest.mark.parametrize("rows", [[], [""], [""] * 100, ["", "a", ""] * 30])
def test_empty_rows(rows):
    assert_exact(CpuBackend(TABLES, chunk_bytes=3), as_text(rows))


def test_offsets_into_the_middle_of_an_unaligned_read_only_buffer():
    text = random_text(0)
    data = np.frombuffer(b"\xff" + text.data.tobytes() + b"\x80", np.uint8)[1:]
    assert_exact(CpuBackend(TABLES, chunk_bytes=16), Text(data, text.offsets[5:-2]))


def test_the_memo_tells_words_apart_by_any_byte_and_by_length():
    sizes = range(1, 35)
    words = ["\0" * at + letter + "\0" * (33 - at) for at in range(34) for letter in "ab"]
    rows = [" ".join(word[:size] for word in words) for size in sizes]
    rows += [" ".join("a" * size for size in sizes)] * 2
    assert_exact(CpuBackend(TABLES), as_text([*rows, PADDING]))


def test_threads_that_fight_over_a_memo_of_two_entries(monkeypatch):
    monkeypatch.setattr(memo, "_ENTRIES", 2)
    words = ["ab", "e" * 6, "e" * 7, "ae" * 16, "ea" * 16, "\0", "."]
    row = " ".join(words + random.Random(0).choices(words, k=9))
    backend = CpuBackend(TABLES, threads=4)
    assert_exact(backend, as_text([row, row, PADDING]))
    ids = backend.encode(as_text([row])).ids
    assert (backend.encode(as_text([row] * 20_000)).ids.reshape(-1, len(ids)) == ids).all()


def test_marks_are_put_in_order_in_any_run():
    rng, marks = random.Random(0), "\u1b44\u302e\ua9c0\U0001d165\U0001d16d\U0001e944\u0301\u0334\0"
    units = [*marks, *marks, "a", "é", " ", "\U0001d160", "\u1b06", "中", "\u034f"]
    pieces = {prefix + unit: 0 for unit in units for prefix in ("", "##")} | {"##\U0001d158": 0}
    pieces = {piece: id_ for id_, piece in enumerate({"[UNK]": 0} | pieces)}
    rows = ["".join(rng.choices(units, k=rng.randint(1, 12))) for _ in range(400)]
    rows += ["a" + "".join(rng.choices(marks, k=1200))]
    vocabulary = replace(PLAIN, pieces=pieces, max_word_chars=2000)
    assert_exact(CpuBackend(WordPieceTables(vocabulary)), as_text([*rows[:50], *rows, PADDING]))


@pytest.mark.parametrize("unit", ["a", "\0", "!", "[", "a\u200b"])
def test_a_row_with_no_cuts(unit):
    backend = CpuBackend(TABLES, threads=2, chunk_bytes=32)
    assert_exact(backend, as_text(["b", "e." + unit * 5000 + "b", "a"]))


@pytest.mark.parametrize("limit", [0, 1023, 1024, 1025, 10**30])
def test_words_longer_than_the_usual_buffer(limit):
    backend = CpuBackend(make_tables(max_word_chars=limit))
    assert_exact(backend, as_text(["e" * size + "." for size in (1023, 1024, 1025)]))


@pytest.mark.parametrize("chunk_bytes", [1, 7, 1 << 15])
@pytest.mark.parametrize("bad", [b"\xe4\xb8", b"a\xff", b"\xed\xa0\x80", b"\xc0\x80"])
def test_the_first_invalid_row_is_named(bad, chunk_bytes):
    backend = CpuBackend(TABLES, threads=3, chunk_bytes=chunk_bytes)
    text = text_from_bytes([b"a " * 20] * 3 + [b"b " * 30 + bad, b"\xad"] + [bad] * 60)
    for _ in range(2):  # the memo must not have kept it
        with pytest.raises(InvalidUtf8Error, match="row 3 "):
            backend.encode(text)
    assert_exact(backend, random_text(0))


@pytest.mark.parametrize("offsets", [[0, 500], [-9, 4], [0, 90, 10, 100], [0, 10**6, 100]])
def test_unchecked_offsets_are_an_error(offsets):
    with pytest.raises(ValueError, match="offsets"):
        CpuBackend(TABLES, chunk_bytes=8).encode(Text(b"a " * 50, offsets))


def test_tokens_are_counted_first_if_address_space_is_short(monkeypatch):
    text, allocate, refused = random_text(0), backend_module.new_tokens, []

    def allocate_little(count, spans):
        if count > len(text.data):
            refused.append(count)
            raise MemoryError
        return allocate(count, spans)

    monkeypatch.setattr(backend_module, "new_tokens", allocate_little)
    assert_exact(CpuBackend(TABLES, chunk_bytes=64), text)
    assert refused


@pytest.mark.parametrize("size", [100, 4 << 20])
def test_the_result_keeps_only_its_tokens(size):
    backend, text = CpuBackend(TABLES, threads=1), as_text(["a" * size + " b"])
    backend.encode(text)
    tracemalloc.start()
    try:
        result = backend.encode_framed(text, FRAME)
        kept, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert result.ids[-2] == PIECES.index("b")
    assert kept < 20_000


@pytest.mark.parametrize("size", [70_000, 300_000])
def test_working_memory_is_in_proportion_to_a_word(size):
    backend, text = CpuBackend(TABLES, threads=1), as_text(["a" * size])
    backend.encode(as_text(["a"]))
    tracemalloc.start()
    try:
        assert len(backend.encode(text).ids) == 1
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 30 * size
