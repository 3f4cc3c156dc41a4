"""Text on a real GPU: memory, streams, and sizes past 32 bits."""

import multiprocessing
import string
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.implementations.support import MODELS, assert_same, corpus_rows, hugging_face
from warppiece import Text, Tokenizer
from warppiece.harness.workloads import as_text, is_repetition, on_device, repeat_text

GIB = 1 << 30


@pytest.fixture
def tokenizer(cupy, gpu_target, shared):
    loaded = Tokenizer.from_pretrained(shared / "data" / MODELS[0], backend=gpu_target.name)
    loaded.encode_ragged(["warm"])
    return loaded


@pytest.fixture(scope="module")
def english(shared):
    rows = corpus_rows(shared, "english")
    return rows, hugging_face(shared, MODELS[0], rows)


def needs_memory(cupy, size):
    if cupy.cuda.runtime.memGetInfo()[0] < size:
        pytest.skip(f"needs {size // GIB} GiB of free device memory")


def test_results_stay_on_the_device(cupy, tokenizer, english):
    rows, expected = english
    text = on_device(as_text(rows))
    found = tokenizer.encode_ragged(Text(text.data, text.offsets.astype(np.int32)))
    assert isinstance(found.ids, cupy.ndarray) and isinstance(found.offsets, cupy.ndarray)
    assert_same(found, expected)
    sliced = tokenizer.encode_ragged(Text(text.data[3:], text.offsets[100:201] - 3))
    assert sliced.to_lists() == expected.to_lists()[100:200]


def test_large_copies_each_way(tokenizer, english):
    rows, expected = english
    found = tokenizer.encode_ragged(repeat_text(as_text(rows), (100 << 20) + 12345)).to_host()
    assert isinstance(found.ids, np.ndarray) and is_repetition(found, expected)


def test_torch_tensors_go_in_and_come_out(tokenizer, english):
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("torch was built without CUDA")
    rows, expected = english
    text = as_text(rows)
    found = tokenizer.encode_ragged(
        Text(torch.tensor(text.data, device="cuda"), torch.tensor(text.offsets, device="cuda"))
    )
    assert np.array_equal(torch.from_dlpack(found.ids).cpu(), expected.ids)


def test_it_runs_on_the_current_stream(cupy, tokenizer, english):
    """The text is written late on that stream, so a kernel on any other would read zeros."""
    rows, expected = english
    text = on_device(as_text(rows))
    late, busy = cupy.zeros_like(text.data), cupy.zeros(GIB // 4, np.float32)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True):
        for _ in range(50):
            busy += 1
        late[:] = text.data
        assert_same(tokenizer.encode_ragged(Text(late, text.offsets)), expected)


def test_threads_share_a_tokenizer(cupy, tokenizer, english):
    rows, expected = english

    def encode(_):
        with cupy.cuda.Stream(non_blocking=True):
            return tokenizer.encode_ragged(rows).to_host()

    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(encode, range(12)):
            assert_same(found, expected)


def _report_from_child(named, automatic, results):
    with pytest.raises(RuntimeError, match="spawn"):
        named.encode_ragged(["I"])
    with pytest.warns(RuntimeWarning, match="fork"):
        found = automatic.encode_ragged(["I"])
    results.send((found.backend, found.to_lists()))


def test_a_forked_child_does_not_touch_cuda(tokenizer, shared):
    automatic = Tokenizer.from_pretrained(shared / "data" / MODELS[0])
    assert automatic.encode_ragged(["I"]).backend == "cupy"
    fork = multiprocessing.get_context("fork")
    receiver, sender = fork.Pipe(duplex=False)
    child = fork.Process(target=_report_from_child, args=(tokenizer, automatic, sender))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*fork", DeprecationWarning)  # Python's, for threads
        child.start()
    sender.close()
    assert receiver.recv() == ("cpu", [[101, 1045, 102]])
    child.join()


def test_running_out_of_memory_says_what_to_do_and_harms_nothing(cupy, tokenizer, english):
    rows, expected = english
    text = repeat_text(on_device(as_text(rows)), 64 << 20)
    pool = cupy.cuda.MemoryPool()
    with cupy.cuda.using_allocator(pool.malloc):
        for limit in (1 << 20, 280 << 20):  # too little for the offsets, then for the ids
            pool.set_limit(limit)
            with pytest.raises(MemoryError, match="fewer rows"):
                tokenizer.encode_ragged(text)
        assert_same(tokenizer.encode_ragged(rows), expected)


def test_memory_stays_near_the_size_of_the_result(cupy, tokenizer, english, record_property):
    needs_memory(cupy, 40 * GIB)
    rows, expected = english
    scratch = {}
    for size in (GIB, 5 * GIB):
        text = repeat_text(on_device(as_text(rows)), size)
        pool = cupy.cuda.MemoryPool()  # it frees nothing, so its total is the peak
        with cupy.cuda.using_allocator(pool.malloc):
            found = tokenizer.encode_ragged(text)
        result = found.ids.nbytes + found.offsets.nbytes
        record_property(f"peak over input at {size // GIB} GiB", pool.total_bytes() / size)
        assert pool.total_bytes() <= 3 * size
        assert pool.used_bytes() <= 1.07 * result
        scratch[size] = pool.total_bytes() - pool.used_bytes()
        assert is_repetition(found, expected)
    assert scratch[5 * GIB] <= 1.01 * scratch[GIB]
    assert tokenizer.backend == "triton" or scratch[GIB] <= 1.01 * GIB  # it adds its tiles


@pytest.mark.parametrize(("model", "corpus"), [("gpt2", "english"), ("qwen", "multilingual")])
def test_bpe_takes_five_gibibytes_in_the_memory_of_one(cupy, gpu_target, shared, model, corpus):
    if "bpe" not in gpu_target.backend_class.models:
        pytest.skip("it does not run BPE")
    needs_memory(cupy, 40 * GIB)
    tokenizer = Tokenizer.from_pretrained(shared / "data" / model, backend="cupy")
    rows = corpus_rows(shared, corpus)
    expected = hugging_face(shared, model, rows)
    assert_same(tokenizer.encode_ragged(rows), expected)
    for size in (GIB, 5 * GIB):
        text = repeat_text(on_device(as_text(rows)), size)
        pool = cupy.cuda.MemoryPool()
        with cupy.cuda.using_allocator(pool.malloc):
            found = tokenizer.encode_ragged(text)
        assert pool.total_bytes() - pool.used_bytes() <= 1.01 * GIB
        assert pool.used_bytes() <= 1.07 * (found.ids.nbytes + found.offsets.nbytes)
        assert is_repetition(found, expected)


def test_one_row_of_a_gibibyte(cupy, tokenizer, english, shared):
    needs_memory(cupy, 8 * GIB)
    rows = [row + " " for row in english[0]]
    text = repeat_text(on_device(as_text(rows)), GIB)
    by_row = tokenizer.encode_ragged(text, add_special_tokens=False)
    assert is_repetition(by_row, hugging_face(shared, MODELS[0], rows, add_special_tokens=False))
    whole = tokenizer.encode_ragged(Text(text.data, [0, len(text.data)]))
    assert whole.offsets.tolist() == [0, len(by_row.ids) + 2]
    assert (int(whole.ids[0]), int(whole.ids[-1])) == (101, 102)
    assert cupy.array_equal(whole.ids[1:-1], by_row.ids)


def test_one_word_longer_than_a_chunk(cupy, tokenizer):
    needs_memory(cupy, 8 * GIB)
    data = cupy.full(300 << 20, ord("a"), np.uint8)
    data[-2] = ord(" ")
    assert tokenizer.encode_ragged(Text(data, [0, len(data)])).to_lists() == [[101, 100, 1037, 102]]


def test_more_punctuation_than_32_bits_can_count(cupy, tokenizer, shared):
    needs_memory(cupy, 50 * GIB)
    rows = [string.punctuation * 1000, "!" * 77]
    found = tokenizer.encode_ragged(repeat_text(on_device(as_text(rows)), 4 * GIB + (1 << 20)))
    assert len(found.ids) > 2**32
    assert is_repetition(found, hugging_face(shared, MODELS[0], rows))
