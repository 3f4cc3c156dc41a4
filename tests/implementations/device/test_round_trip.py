"""`to_host=True`, with pieces so small that a little text has many."""

import numpy as np
import pytest

from tests.implementations.support import FRAME, SHAPES, assert_same, misaligned, tables_of
from warppiece import Text, Tokenizer
from warppiece.harness.workloads import as_text
from warppiece.implementations.device import round_trip
from warppiece.implementations.plugins import as_engine
from warppiece.implementations.ragged import NO_FRAME
from warppiece.implementations.reference.backend import ReferenceBackend

RARE = "a\U0001d165\U0001d16d"
ROWS = [*SHAPES["empty runs"], RARE, *SHAPES["rows cut words"], *SHAPES["giant word"], RARE, ""]


@pytest.fixture(autouse=True)
def pieces(monkeypatch):
    """The number of pieces in each call that had any."""
    counts, run = [], round_trip._RoundTrip.run

    def counting(trip):
        counts.append(len(trip._first_rows) - 1)
        return run(trip)

    monkeypatch.setattr(round_trip, "LEAST_PIECE_BYTES", 500)
    monkeypatch.setattr(round_trip._RoundTrip, "run", counting)
    return counts


@pytest.mark.parametrize("frame", [NO_FRAME, FRAME])
def test_pieces_join_to_the_whole(gpu_target, frame, pieces):
    backend, text = gpu_target.make(tables_of("uncased")), misaligned(as_text(ROWS), 3)
    found = round_trip.encode_to_host(backend, text, frame)
    assert type(found.ids) is type(found.offsets) is np.ndarray
    assert_same(found, as_engine(ReferenceBackend(backend.tables)).encode_framed(text, frame))
    assert (found.backend, found.slow_rows) == (backend.name, 2)
    assert pieces[0] > 2


def test_the_first_invalid_row_is_named(gpu_target, vocab, pieces):
    data = np.frombuffer(b"the " * 3000, np.uint8).copy()
    data[[7001, 11000]] = 0xFF
    tok = Tokenizer.from_pretrained(vocab, backend=gpu_target.spec)
    with pytest.raises(ValueError, match=r"row 700 is not valid UTF-8: .* at byte 1 "):
        tok.encode_ragged(Text(data, np.arange(0, 12001, 10)), to_host=True)
    assert pieces


@pytest.mark.parametrize("rows", [[], [""], ["the playing"] * 900])
def test_any_backend_gives_numpy(target, vocab, tokenizer, rows):
    found = Tokenizer.from_pretrained(vocab, backend=target.spec).encode_ragged(rows, to_host=True)
    assert type(found.ids) is type(found.offsets) is np.ndarray
    assert found.to_lists() == tokenizer.encode_ragged(rows).to_lists()


@pytest.mark.parametrize("order", [1, -1], ids=["too little room", "too much"])
def test_the_first_piece_misleads(gpu_target, order, pieces):
    rows = ["a" + " " * 99] * 150 + ["a," * 50] * 50
    backend, text = gpu_target.make(tables_of("uncased")), as_text(rows[::order])
    expected = ReferenceBackend(backend.tables).encode(text)
    assert_same(round_trip.encode_to_host(backend, text, NO_FRAME), expected)
    assert pieces == [8]
