"""Tensors on a real GPU: where they are made, on which stream, and how long they last."""

import gc
import json

import numpy as np
import pytest

from tests.huggingface.calling.support import EVERYTHING
from warppiece import Text
from warppiece.harness.targets import Mode

ROWS = ["abc, É b " * 20, "b"] * 50
PLAIN = {"padding": "max_length", "truncation": True, "max_length": 32}
BUSY_CYCLES = 100_000_000


@pytest.fixture
def cupy(target):
    if target.mode is not Mode.GPU:
        pytest.skip("needs a backend that runs on a GPU")
    return pytest.importorskip("cupy")


@pytest.fixture
def torch(cupy, torch):
    if not torch.cuda.is_available():
        pytest.skip("needs PyTorch with CUDA")
    return torch


def as_lists(result):
    return {name: value.tolist() for name, value in result.items()}


@pytest.fixture(params=[PLAIN, {"padding": True}, EVERYTHING], ids=["plain", "longest", "windows"])
def keywords(request):
    return request.param


@pytest.fixture
def expected(host_tok, keywords):
    return as_lists(host_tok(ROWS, return_tensors="np", **keywords))


def test_cupy_arrays(cupy, tok, host_tok, keywords, expected):
    for each in (tok, host_tok):
        with cupy.cuda.Stream(non_blocking=True):
            out = each(ROWS, return_tensors="cp", device="cuda:0", **keywords)
            assert all(type(a) is cupy.ndarray and a.dtype == np.int64 for a in out.values())
            assert as_lists(out) == expected
    with pytest.raises(ValueError, match="CuPy"):
        tok(ROWS, return_tensors="cp", device="cpu", **keywords)


def test_torch_tensors(torch, tok, host_tok, keywords, expected):
    for each, device in ((tok, None), (tok, "cuda"), (tok, 0), (host_tok, "cuda:0")):
        out = each(ROWS, return_tensors="pt", device=device, **keywords)
        assert all(t.is_cuda and t.is_contiguous() and t.dtype == torch.int64 for t in out.values())
        assert as_lists(out) == expected
    for kind in ("cp", "pt", "np"):
        assert as_lists(out.convert_to_tensors(kind)) == expected


def test_the_kernels_run_on_torchs_stream(cupy, torch, tok, keywords, expected):
    """The stream is busy, and will write junk into the memory that the result is given."""
    for stream in (torch.cuda.Stream(), torch.cuda.default_stream()):
        with torch.cuda.stream(stream), cupy.cuda.Stream(non_blocking=True) as cupys:
            junk = tok(ROWS, return_tensors="pt", **keywords)
            torch.cuda._sleep(BUSY_CYCLES)
            junk.input_ids.fill_(-1)
            del junk
            out = tok(ROWS, return_tensors="pt", **keywords)
            assert as_lists({name: tensor.clone() for name, tensor in out.items()}) == expected
            assert cupy.cuda.get_current_stream().ptr == cupys.ptr


@pytest.mark.parametrize("kind", ["pt", "cp"])
def test_a_stream_chosen_with_use_stays_current(cupy, torch, tok, keywords, expected, kind):
    mine = cupy.cuda.Stream(non_blocking=True).use()
    try:
        out = tok(ROWS, return_tensors=kind, device="cuda:0", **keywords)
        assert cupy.cuda.get_current_stream() is mine
        assert as_lists(out) == expected
    finally:
        cupy.cuda.Stream.null.use()


def test_text_written_on_cupys_stream_is_waited_for(cupy, torch, tok, host_tok):
    text = Text(cupy.full(4, ord("a"), np.uint8), np.arange(5))
    tok(text, return_tensors="pt", **PLAIN)
    torch.cuda._sleep(BUSY_CYCLES)  # on the default stream, which is CuPy's too
    text.data.fill(ord("b"))
    with torch.cuda.stream(torch.cuda.Stream()):
        out = tok(text, return_tensors="pt", **PLAIN)
        assert as_lists(out) == dict(host_tok(["b"] * 4, **PLAIN))


def test_pairs_of_text_on_the_device(cupy, tok, host_tok):
    text = Text(cupy.asarray(np.frombuffer("xé ab".encode(), np.uint8)), [1, 5, 6])
    out = tok(text, ["c", "中"], return_offsets_mapping=True)
    assert out == host_tok(["é a", "b"], ["c", "中"], return_offsets_mapping=True)


@pytest.mark.parametrize("kind", ["pt", "cp"])
def test_a_later_call_overwrites_nothing(torch, tok, keywords, expected, kind):
    kept = tok(ROWS, return_tensors=kind, **keywords)["input_ids"]
    gc.collect()
    for _ in range(5):
        tok(ROWS[::-1], return_tensors=kind, **keywords)
    assert kept.tolist() == expected["input_ids"]


@pytest.mark.parametrize("kind", ["pt", "cp"])
def test_no_output_passes_through_the_host(torch, tok, keywords, kind, tmp_path):
    rows = ROWS * 50
    tok(rows, return_tensors=kind, **keywords)
    trace = tmp_path / "trace.json"
    activities = [torch.profiler.ProfilerActivity.CUDA]
    with torch.profiler.profile(activities=activities, acc_events=True) as profile:
        tok(rows, return_tensors=kind, **keywords)
        torch.cuda.synchronize()
    profile.export_chrome_trace(str(trace))
    events = json.loads(trace.read_text())["traceEvents"]
    if not any(event.get("cat") == "kernel" for event in events):
        pytest.skip("the profiler cannot see this GPU")
    copied = sum(event["args"]["bytes"] for event in events if "Memcpy DtoH" in event["name"])
    assert copied < len(rows)


def test_an_output_larger_than_the_free_memory_is_refused(cupy, torch, tok):
    total = cupy.cuda.runtime.memGetInfo()[1]
    for kind in ("pt", "cp"):
        with pytest.raises(MemoryError):
            tok("a", **PLAIN | {"max_length": total // 24 - 1024}, return_tensors=kind)
