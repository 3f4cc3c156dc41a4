"""A row that will be truncated is encoded only as far as it is kept."""

import numpy as np
import pytest

from tests.implementations.bad_text import INVALID
from tests.implementations.bpe_support import FLAWED, ROWS, bpe_tables
from tests.implementations.cpu.support import as_text, make_tables, random_text
from warppiece.implementations.cpu.backend import CpuBackend
from warppiece.implementations.packing.layout import IDS, MASK, Layout
from warppiece.implementations.text import InvalidUtf8Error, text_from_bytes

TABLES = {"wordpiece": make_tables(), "bpe": bpe_tables(), "prefix": bpe_tables(prefix=True)}
TEXTS = [random_text(0, 60), as_text([*ROWS, *FLAWED, "a" + " " * 500 + "b a " * 50])]


@pytest.mark.parametrize("chunk_bytes", [100, 1 << 15])
@pytest.mark.parametrize("model", TABLES)
def test_the_tokens_that_are_kept_are_the_same(model, chunk_bytes):
    backend = CpuBackend(TABLES[model], threads=1, chunk_bytes=chunk_bytes)
    for text in TEXTS:
        whole = backend.encode(text)
        for keep in (0, 1, 2, 5, 17, 64, 300):
            for keep_end in (False, True):
                layout = Layout((IDS, MASK), None, keep, keep_end)
                found, expected = backend.encode_padded(text, layout), backend.pack(whole, layout)
                np.testing.assert_equal(found.arrays(), expected.arrays())


def test_the_rest_is_not_encoded(monkeypatch):
    backend = CpuBackend(TABLES["wordpiece"])
    monkeypatch.setattr(backend, "pack", lambda ragged, _layout: ragged)
    assert 4 <= len(backend.encode_padded(as_text(["a " * 5000]), Layout((IDS,), 4, 4)).ids) < 50


@pytest.mark.parametrize("bad", INVALID.values())
def test_the_rest_must_still_be_valid(bad):
    backend = CpuBackend(TABLES["wordpiece"])
    for before in range(9):
        for after in (b"", b" a" * 9):
            text = text_from_bytes([b"a", "é a ".encode() * 50 + b"a" * before + bad + after, b"a"])
            with pytest.raises(InvalidUtf8Error, match="row 1 "):
                backend.encode_padded(text, Layout((IDS,), 2, keep=2))
