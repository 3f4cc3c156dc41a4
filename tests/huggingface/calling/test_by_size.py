"""A call takes another way when it is small than when it is large, and gives the same result."""

import numpy as np
import pytest

from tests.formats.bpe.support import FOLDERS, write
from warppiece import AddedToken, Text, Tokenizer, encode_files
from warppiece._rows import encoder
from warppiece.harness.targets import Mode
from warppiece.harness.workloads import as_text
from warppiece.implementations.device import backend as device
from warppiece.implementations.registry import choose_backend

ROWS = ["abc,  <mask> É b 中" * 3, "", "b  c\x04 ab", "a b"]
WINDOWS = {"truncation": True, "max_length": 12, "stride": 1, "return_overflowing_tokens": True}


@pytest.fixture
def auto(gpu_target, folders, monkeypatch):
    def choose(name, model):
        return gpu_target.backend_class if name == "auto" else choose_backend(name, model)

    monkeypatch.setattr(encoder, "choose_backend", choose)
    monkeypatch.setattr(gpu_target.backend_class, "on_device", True)  # an emulator is not
    return Tokenizer.from_pretrained(folders["BertTokenizer"])


@pytest.mark.parametrize("kind", [None, "np"])
def test_auto_gives_the_cpu_a_small_call_for_the_host(auto, gpu_target, host_tok, kind):
    gpu = gpu_target.backend_class.name
    for size, backend in ((encoder.GPU_WINS_FROM - 1, "cpu"), (encoder.GPU_WINS_FROM, gpu)):
        rows = [("a b, " * size)[:size]]
        found, expected = (each(rows, return_tensors=kind) for each in (auto, host_tok))
        assert (found.backend, auto.backend, expected.backend) == (backend, gpu, "reference")
        assert type(found["input_ids"]) is type(expected["input_ids"])
        np.testing.assert_equal(dict(found), dict(expected))
        assert found.word_ids(0) == expected.word_ids(0)
    assert auto.encode_ragged(["a"]).backend == gpu


def test_auto_keeps_on_the_gpu_what_starts_or_ends_there(auto, cupy):
    text = as_text(["a"])
    assert auto(["a"], return_tensors="cp").backend == auto.backend
    assert auto(Text(cupy.asarray(text.data), cupy.asarray(text.offsets))).backend == auto.backend


def test_a_named_backend_takes_every_call(tok):
    assert tok("a").backend == tok.backend


@pytest.mark.parametrize("model", ["MPNetTokenizer", "roberta"])
def test_tokens_that_stay_on_the_device(gpu_target, folders, tmp_path, monkeypatch, model):
    if model == "roberta" and "bpe" not in gpu_target.backend_class.models:
        pytest.skip("it has no kernel for BPE")
    folder = folders.get(model) or write(tmp_path / model, FOLDERS[model])
    ours, theirs = (Tokenizer.from_pretrained(folder, backend=b) for b in (gpu_target.spec, "cpu"))
    for each in (ours, theirs):
        each.add_tokens([AddedToken("b", rstrip=True)])
    texts = [ROWS]
    if gpu_target.mode is Mode.GPU:
        import cupy

        text = as_text(ROWS)
        texts.append(Text(cupy.asarray(text.data), cupy.asarray(text.offsets)))
    expected = theirs(ROWS, ROWS[::-1], return_offsets_mapping=True, **WINDOWS)
    for most_bytes in (device.MOST_BYTES_TO_HOST, 0):
        monkeypatch.setattr(device, "MOST_BYTES_TO_HOST", most_bytes)
        for first in texts:
            found = ours(first, ROWS[::-1], return_offsets_mapping=True, **WINDOWS)
            assert dict(found) == dict(expected)
            assert [row.word_ids for row in found.encodings] == [
                row.word_ids for row in expected.encodings
            ]


def test_a_summary_counts_the_slow_rows(gpu_target, load, tmp_path):
    (tmp_path / "in.txt").write_text("a\nb\ua9c0\nc\n", encoding="utf-8")
    for backend, slow_rows in ((gpu_target.spec, 1), ("cpu", 0)):
        summary = encode_files(tmp_path / "in.txt", tmp_path / f"{slow_rows}.npy", load(backend))
        assert summary.slow_rows == slow_rows
        assert ("1 slow row redone on the CPU" in str(summary)) == bool(slow_rows)
