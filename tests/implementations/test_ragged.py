"""Lengths, rows and selections of a `Ragged`, and padding it, on the host and on a GPU."""

import numpy as np
import pytest
import torch

from tests.tiny import PIECES, save
from warppiece import Ragged, Tokenizer
from warppiece.implementations.arrays import is_on_device

ROWS = [[5, 6, 7], [], [8], [9, 5], [6, 6, 6, 6]]


def ragged_in(xp):
    ids = xp.asarray(np.array([id_ for row in ROWS for id_ in row], np.int32))
    offsets = xp.asarray(np.cumsum([0, *map(len, ROWS)]))
    return Ragged(ids, offsets, backend="mine", spans=xp.stack([ids, -ids], 1), word_starts=ids > 6)


@pytest.fixture(scope="module")
def tok(tmp_path_factory):
    return Tokenizer.from_pretrained(
        save(tmp_path_factory.mktemp("m"), PIECES), backend="reference"
    )


def check_selections(xp):
    out = ragged_in(xp)
    assert out.lengths.tolist() == list(map(len, ROWS))
    assert [row.tolist() for row in out] == ROWS
    for row in (*range(-5, 5), np.int8(3), np.asarray(3), torch.tensor(3)):
        assert (type(out[row]), out[row].tolist()) == (xp.ndarray, ROWS[int(row)])
    cases = [(s, ROWS[s]) for s in np.s_[:, 1:4, 4:2, 9:, -2:, ::2, ::-1, 3:0:-2, 1:1:-1]]
    for rows in ([], [4, 0, 0, -4], [1]):
        given = (rows, np.array(rows, np.int8), xp.asarray(rows), torch.tensor(rows))
        cases += [(each, [ROWS[row] for row in rows]) for each in given]
    cases += [(out.lengths > 2, ROWS[::4]), ([True, *[False] * 4], ROWS[:1]), (range(2), ROWS[:2])]
    for rows, expected in cases:
        found = out[rows]
        assert (found.to_lists(), found.backend, int(found.offsets[0])) == (expected, "mine", 0)
        assert (type(found.ids), type(found.offsets)) == (xp.ndarray, xp.ndarray)
        assert (found.ids.dtype, found.offsets.dtype) == (np.int32, np.int64)
        assert found.spans[:, 0].tolist() == found.ids.tolist()
        assert found.word_starts.tolist() == (found.ids > 6).tolist()
    for rows in (5, -6, [0, 5], xp.asarray([-6]), [True], np.array([2**64 - 1], np.uint64)):
        with pytest.raises(IndexError):
            out[rows]
    for rows in ((0, 1), 1.0, [0.5], "a", None, [[0]]):
        with pytest.raises(TypeError):
            out[rows]


def check_padding(tok, xp):
    out = ragged_in(xp)
    for options in (
        {},
        {"padding_side": "left", "pad_to_multiple_of": 3},
        {"padding": "max_length", "max_length": 9, "return_attention_mask": False},
    ):
        found, expected = tok.pad(out, **options), tok.pad({"input_ids": ROWS}, **options)
        assert {name: array.tolist() for name, array in found.items()} == dict(expected)
        assert {(type(a), a.dtype) for a in found.values()} == {(xp.ndarray, np.dtype(np.int64))}
    tensor = tok.pad(out[2:4], return_tensors="pt")["input_ids"]
    assert (tensor.tolist(), tensor.is_cuda) == ([[8, 0], [9, 5]], is_on_device(out.ids))
    assert type(tok.pad(out, return_tensors="np")["input_ids"]) is np.ndarray
    mixed = tok.pad({"input_ids": out[2:4], "labels": [1, 0]}, return_attention_mask=False)
    assert dict(mixed) == {"input_ids": [[8, 0], [9, 5]], "labels": [1, 0]}
    assert tok.pad(out[:0])["input_ids"].shape == (0, 0)
    assert tok.pad(out[1:2])["input_ids"].shape == (1, 0)
    assert tok.batch_decode(out[[3, 0]]) == tok.batch_decode([ROWS[3], ROWS[0]])
    for options in ({"padding": False}, {"padding": "max_length", "max_length": 3}):
        with pytest.raises(ValueError, match="0 to 4 tokens do not make a tensor, and pad"):
            tok.pad(out, **options)
    with pytest.raises(ValueError, match="must ascend within its 10 ids"):
        tok.pad(Ragged(out.ids, out.offsets + 1))


def test_on_the_host(tok):
    check_selections(np)
    check_padding(tok, np)


def test_a_cupy_scalar_picks_a_row(cupy):
    assert ragged_in(cupy)[cupy.asarray(3)].tolist() == ROWS[3]


def test_on_a_gpu(tok, cupy):
    check_selections(cupy)
    check_padding(tok, cupy)
    assert ragged_in(cupy)[torch.tensor([3], device="cuda")].to_lists() == [ROWS[3]]
    assert ragged_in(np)[cupy.asarray([3])].to_lists() == [ROWS[3]]
