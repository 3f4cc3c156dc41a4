"""Jobs on a real GPU, against the `cpu` backend."""

import gzip
import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.corpus.support import ROWS, load, numbered, write_lines
from warppiece import Tokenizer, encode_files
from warppiece._corpus import pipeline
from warppiece.harness.targets import Mode
from warppiece.implementations.device import places

# The last takes the slow path, since its marks are reordered.
MANY = [*ROWS, *numbered(200), "long " * 200, "a\U0001d16d\U0001d165"]

each_gpu_backend = pytest.mark.parametrize("backend", ["cupy", "numba", "triton"])


@pytest.fixture
def on_gpu(use_target):
    def name_of(backend):
        target = use_target(backend)
        if target.mode is not Mode.GPU:
            pytest.skip(f"it needs a GPU: {target.reason}")
        return target.spec

    return name_of


@pytest.fixture
def compare(vocab):
    def run(backend, inputs, output, cluster=(), **options):
        cpu, gpu = (Tokenizer.from_pretrained(vocab, backend=name) for name in ("cpu", backend))
        expected = encode_files(inputs, "cpu.arrow", cpu, overwrite=True, **options)
        summary = encode_files(inputs, output, gpu, overwrite=True, **options, **dict(cluster))
        assert summary.backends == {gpu.backend} != {"cpu"}
        assert load(output) == load("cpu.arrow")
        for count in ("rows", "null_rows", "output_rows", "tokens", "unknown_tokens"):
            assert getattr(summary, count) == getattr(expected, count)
        return summary

    return run


@pytest.mark.parametrize("output", ["out.parquet", "out.arrow", "out.jsonl", "out.npy", "parts"])
def test_every_output_and_option(output, on_gpu, compare, small_blocks):
    backend = on_gpu("cupy")
    write_lines("in.jsonl", (json.dumps({"text": row, "n": n}) for n, row in enumerate(MANY)))
    for options in (
        {},
        {"add_special_tokens": False},
        {"max_length": 6},
        {"max_length": 6, "padding": True},
        {"max_length": 7, "windows": True, "stride": 2, "add_special_tokens": False},
        {"max_length": 7, "windows": True, "padding": True, "keep": ["n"] * (output != "out.npy")},
    ):
        compare(backend, "in.jsonl", output, **options)


def test_packs_chunks_and_pairs(on_gpu, compare, small_blocks):
    backend = on_gpu("cupy")
    pq.write_table(pa.table({"text": MANY, "b": MANY[::-1]}), "in.parquet", row_group_size=40)
    compare(backend, "in.parquet", "out.bin", pack=50)
    compare(backend, "in.parquet", "out.npy", pair_column="b", max_length=20)
    chunks = {"max_length": 9, "windows": True, "window_text": True, "whole_words": True}
    compare(backend, "in.parquet", "out.arrow", **chunks)


@each_gpu_backend
@pytest.mark.parametrize("most_pinned", [places._MOST_PINNED_BYTES, 200])
def test_every_input(backend, most_pinned, on_gpu, compare, small_blocks, monkeypatch):
    backend = on_gpu(backend)
    monkeypatch.setattr(places, "_MOST_PINNED_BYTES", most_pinned)
    Path("a.txt.gz").write_bytes(gzip.compress("\r\n".join(MANY).encode("utf-16")))
    write_lines("b.tsv", ["text\tn", *(f"{row}\t1" for row in numbered(100))])
    pq.write_table(pa.table({"text": [None, *MANY]}), "c.parquet")
    pq.write_table(pa.table({"text": ["", None]}), "no-bytes.parquet")
    pq.write_table(pa.table({"text": pa.array([], pa.string())}), "no-rows.parquet")
    write_lines("no-tokens.txt", [" ", ""])
    inputs = sorted(Path().iterdir())
    for special in (True, False):
        compare(backend, inputs, "out.npy", add_special_tokens=special)


@each_gpu_backend
def test_invalid_text_is_placed(backend, on_gpu, vocab, small_blocks):
    tok = Tokenizer.from_pretrained(vocab, backend=on_gpu(backend))
    Path("in.txt").write_bytes(b"hello\n" * 1000 + b"caf\xe9\n" + b"a\n" * 500)
    with pytest.raises(ValueError, match=r"in\.txt, line 1001: not valid UTF-8"):
        encode_files("in.txt", "out.npy", tok)


@pytest.mark.parametrize("output", ["out.npy", "out.arrow"])
def test_full_blocks_that_all_differ(output, on_gpu, vocab):
    """A buffer that was lent again too soon would show another block's ids."""
    gpu = Tokenizer.from_pretrained(vocab, backend=on_gpu("cupy"))
    letters = np.frombuffer(b"abcdefghijklmnopqrstuvwxyz" + b" " * 101 + b"\n", np.uint8)
    picks = np.random.default_rng(0).integers(0, 128, 20 * pipeline.DEVICE_BLOCK_BYTES, np.uint8)
    letters[picks].tofile("in.txt")
    encode_files("in.txt", "cpu.npy", Tokenizer.from_pretrained(vocab, backend="cpu"))
    assert encode_files("in.txt", output, gpu).backends == {gpu.backend}
    if output == "out.npy":
        ids, lengths = np.load(output, "r"), np.diff(np.load("out.offsets.npy"))
    else:
        column = pa.ipc.open_file(Path(output).read_bytes()).read_all()[0].combine_chunks()
        ids, lengths = column.flatten().to_numpy(), np.diff(column.offsets)
    assert np.array_equal(ids, np.load("cpu.npy", "r"))
    assert np.array_equal(lengths, np.diff(np.load("cpu.offsets.npy")))


@pytest.mark.parametrize(("workers", "output"), [(1, "parts"), (2, "out.npy")])
def test_dask_workers(workers, output, on_gpu, compare, small_blocks):
    on_gpu("cupy")
    pytest.importorskip("distributed")
    summary = compare("auto", write_lines("in.txt", MANY * 3), output, {"workers": workers})
    assert summary.backends == {"cupy"}
    assert summary.parts_written > workers
