"""Padded rows for a short batch: which way it takes, and that every way is exact."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.implementations.support import assert_padded_exactly, tables_of
from warppiece.harness.workloads import as_text
from warppiece.implementations.device.kernels import Kernels
from warppiece.implementations.packing.layout import IDS, Layout
from warppiece.implementations.text import Text, text_from_bytes

ROWS = ["The playing “café” [MASK] a04f", "", "да " * 60] * 11
RARE = "a\U0001d165"


@pytest.fixture
def plans(monkeypatch):
    """Grows with each launch of the planning kernel."""
    launches, launch = [], Kernels.plan_and_encode
    monkeypatch.setattr(
        Kernels, "plan_and_encode", lambda *a, **k: launches.append(launch(*a, **k))
    )
    return launches


@pytest.mark.parametrize(
    ("rows", "width", "is_one_launch"),
    [
        (ROWS, 70, True),
        ([""], 2, True),
        ([*ROWS, "a " * 8192], 2048, True),
        ([*ROWS, "a " * 8192 + "b"], 70, False),
        (ROWS, 2049, False),
        (["a " * 1024], 70, False),
        ([*ROWS, RARE], 70, False),
    ],
)
def test_cupy_needs_one_launch_for_an_ordinary_batch(use_target, plans, rows, width, is_one_launch):
    backend = use_target("cupy").make(tables_of("uncased"))
    assert_padded_exactly(backend, as_text(rows), width)
    assert (not plans) == is_one_launch

    plans.clear()
    assert_padded_exactly(backend, as_text(ROWS), keep_end=True, pad_left=True, pad_id=5)
    assert not plans, "an unusual batch must not affect the next"


def test_what_truncation_drops_is_still_checked(gpu_target):
    backend, layout = gpu_target.make(tables_of("added")), Layout((IDS,), width=4, keep=4)
    start = "the playing да 한하 ".encode() * 150
    for end in (b"\xff", b"\x80", "д".encode()[:1]):
        with pytest.raises(ValueError, match="row 1 is not valid UTF-8"):
            backend.encode_padded(text_from_bytes([b"a", start + end, b"b"]), layout)
    for spaces in range(1015, 1025):
        rows = [" " * spaces + "ab" + RARE + " zorbs" * 300, "", ""]
        for keep_end in (False, True):
            assert_padded_exactly(backend, as_text(rows), width=3, keep_end=keep_end)


def test_the_one_launch_kernel_is_loaded_once_and_only_if_used(use_target, monkeypatch):
    backend = use_target("cupy").make(tables_of("uncased"))
    names, compile_ = [], backend._runtime.compile
    monkeypatch.setattr(
        backend._runtime,
        "compile",
        lambda source, name: names.append(name) or compile_(source, name),
    )
    for width, loads in ((None, 0), (4, 1), (4, 1)):
        with pytest.raises(ValueError, match="row 0 is not valid UTF-8"):
            backend.encode_padded(Text(b"\xff", [0, 1]), Layout((IDS,), width, keep=4))
        assert names.count("padded_rows") == loads


def test_new_threads_can_call_at_once(gpu_target):
    backend = gpu_target.make(tables_of("uncased"))
    assert_padded_exactly(backend, as_text(ROWS))
    with ThreadPoolExecutor(4) as pool:
        batches = [as_text(ROWS[start:]) for start in range(8)]
        list(pool.map(lambda text: assert_padded_exactly(backend, text), batches))
