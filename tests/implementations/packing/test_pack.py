"""Packing on the host and on the device, against a model made of lists."""

from dataclasses import replace

import numpy as np
import pytest

from tests.implementations.packing.model import random_job
from warppiece.harness.emulators import nvrtc, sanitizer
from warppiece.harness.emulators.cuda_runtime import EmulatedRuntime
from warppiece.harness.languages.cupy.emulator import EmulatedCupyBackend
from warppiece.implementations.device import packer as device
from warppiece.implementations.device.cuda_source import read_source
from warppiece.implementations.models.wordpiece.tables import WordPieceTables
from warppiece.implementations.packing import host
from warppiece.implementations.packing.layout import IDS, MASK, METADATA, Layout, Origins, Windows
from warppiece.implementations.ragged import NO_FRAME, Frame, Ragged
from warppiece.implementations.text import text_from_bytes
from warppiece.reference.wordpiece.vocabulary import Vocabulary

TABLES = WordPieceTables(Vocabulary({"[UNK]": 0, "a": 5, "b": 6}, unknown_id=0))
ROWS = text_from_bytes([b"a b", b"", b"b a a a b"])


def arrays_of(backend):
    return pytest.importorskip("cupy") if backend.on_device else np


def check_random_jobs(backend, count):
    xp = arrays_of(backend)
    for seed in range(count):
        (ragged, layout, windows, origins), expected = random_job(seed)
        ragged = replace(ragged, ids=xp.asarray(ragged.ids), offsets=xp.asarray(ragged.offsets))
        if windows:
            windows = Windows(*(None if part is None else xp.asarray(part) for part in windows))
        arrays = backend.pack(ragged, layout, windows, Origins(*map(xp.asarray, origins))).arrays()
        assert {name: array.ravel().tolist() for name, array in arrays.items()} == expected, seed
        assert all(array.dtype == layout.dtype for array in arrays.values())


def test_random_jobs(target):
    check_random_jobs(target.make(TABLES), 300)


def test_jobs_of_more_than_one_grid(target, monkeypatch):
    monkeypatch.setattr(device, "_MOST_BLOCKS", 2)
    check_random_jobs(target.make(TABLES), 60)


def test_truncated_rows_with_metadata(target):
    layout = Layout((IDS, MASK, METADATA), 5, keep=3, frame=Frame((1,), (2,)), dtype=np.uint32)
    packed = target.make(TABLES).encode_padded(ROWS, layout)
    assert {name: array.tolist() for name, array in packed.arrays().items()} == {
        IDS: [[1, 5, 6, 2, 0], [1, 2, 0, 0, 0], [1, 6, 5, 5, 2]],
        MASK: [[1, 1, 1, 1, 0], [1, 1, 0, 0, 0], [1, 1, 1, 1, 1]],
        METADATA: [[0, 1, 2], [1, 1, 1], [2, 1, 3]],
    }


@pytest.mark.parametrize("frame", [NO_FRAME, Frame((1,), (2,))])
@pytest.mark.parametrize("pad_left", [False, True])
@pytest.mark.parametrize("keep_end", [False, True])
@pytest.mark.parametrize(("width", "keep"), [(None, 99), (None, 0), (6, 4), (40, 9)])
def test_compiled_packing_equals_that_in_python(
    monkeypatch, frame, pad_left, keep_end, width, keep
):
    offsets = np.cumsum([0, 12, 0, 3, *[0] * 20, *range(13), 1])
    ragged = Ragged(np.arange(10, 10 + offsets[-1], dtype=np.int32), offsets)
    layout = Layout((IDS, MASK), width, keep, keep_end, frame, pad_id=7, pad_left=pad_left)
    assert host._compiled.load(is_worth_it=True)
    compiled = host.pack_on_host(ragged, layout)
    monkeypatch.setattr(host._compiled, "code", None)
    assert compiled.buffer.tolist() == host.pack_on_host(ragged, layout).buffer.tolist()


def test_random_jobs_with_no_compiler(use_target, monkeypatch):
    host._compiled.load(is_worth_it=True)
    monkeypatch.setattr(host._compiled, "code", None)
    check_random_jobs(use_target("reference").make(TABLES), 100)


@pytest.mark.parametrize("offsets", [[0, 2, 9], [0, 2, 1], [-1, 1, 2]])
def test_a_plugins_bad_offsets_are_not_followed(offsets):
    ragged = Ragged(np.arange(3, dtype=np.int32), np.array(offsets), backend="mine")
    with pytest.raises(RuntimeError, match="'mine' gave bad offsets"):
        host.pack_on_host(ragged, Layout((IDS,), 20))


def test_the_longest_of_many_rows(target):
    text = text_from_bytes([b"a"] * 5000 + [b"a b a"])
    packed = target.make(TABLES).encode_padded(text, Layout((IDS,), None))
    assert packed.arrays()[IDS].tolist() == [[5, 0, 0]] * 5000 + [[5, 6, 5]]


def test_the_kernel_writes_into_the_callers_buffer(use_target):
    backend = use_target("cupy", emulate=True).make(TABLES)
    mine = np.full(9, -1)
    layout = Layout((IDS,), 3, keep=3, allocate=lambda count, _: (mine[:count], mine.ctypes.data))
    packed = backend.encode_padded(ROWS, layout)
    assert packed.buffer.base is mine
    assert mine.tolist() == [5, 6, 0, 0, 0, 0, 6, 5, 5]


def test_an_output_too_large_is_refused(target):
    with pytest.raises(MemoryError, match="GiB"):
        target.make(TABLES).encode_padded(ROWS, Layout((IDS,), 1 << 45))


def run_sanitized():
    check_random_jobs(EmulatedCupyBackend(TABLES, EmulatedRuntime(sanitize=True)), 150)
    print("all exact")


def test_no_access_is_out_of_bounds(use_target):
    use_target("cupy", emulate=True)
    if reason := sanitizer.unavailable_reason():
        pytest.skip(reason)
    result = sanitizer.run_python("-c", f"from {__name__} import run_sanitized; run_sanitized()")
    assert (result.returncode, result.stdout) == (0, "all exact\n"), result.stderr


@pytest.mark.parametrize("arch", ["sm_75", "sm_90"])
def test_the_kernel_compiles(arch):
    if reason := nvrtc.unavailable_reason():
        pytest.skip(reason)
    usage = nvrtc.compile_cubin(read_source("device/pack.cu"), arch).kernels["pack"]
    assert usage.spill_store_bytes == 0
