"""The code round the kernels, where it needs no GPU: its memory, its errors and its devices."""

import sys
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest

from tests.implementations.support import assert_same, tables_of
from warppiece._rows.inputs import as_text
from warppiece.implementations.device import rare_rows
from warppiece.implementations.device.cupy_runtime import CupyRuntime
from warppiece.implementations.models.ids import RARE_ID
from warppiece.implementations.ragged import NO_FRAME, Ragged
from warppiece.implementations.reference.backend import ReferenceBackend
from warppiece.implementations.text import Text


@pytest.mark.parametrize("rare", [[0], [5], [0, 1, 2, 3, 4, 5], [1, 3], [0, 4], [3, 4, 5]])
def test_rare_rows_are_replaced_wherever_they_lie(rare, monkeypatch):
    monkeypatch.setattr(rare_rows, "_SEARCH_TOKENS", 2)
    tables, text = tables_of("uncased"), as_text(["the playing", "a", "", "b c d e", " ", "the"])
    expected = ReferenceBackend(tables).encode(text)
    rows = [[7, *[RARE_ID] * 3] if r in rare else ids for r, ids in enumerate(expected.to_lists())]
    marked = Ragged(np.concatenate(rows).astype(np.int32), np.cumsum([0, *map(len, rows)]))
    found = rare_rows.redo_rare_rows(ReferenceBackend(tables), text, marked, NO_FRAME)
    assert_same(found, expected)
    assert found.slow_rows == len(rare)


def test_one_rare_row_costs_one_copy_of_the_ids():
    tables, text = tables_of("uncased"), as_text(["", "a", ""])
    ReferenceBackend(tables).encode(text)  # it builds its tables
    half = 1 << 20
    marked = Ragged(np.zeros(2 * half + 1, np.int32), np.array([0, half, half + 1, 2 * half + 1]))
    marked.ids[half] = RARE_ID
    tracemalloc.start()
    try:
        rare_rows.redo_rare_rows(ReferenceBackend(tables), text, marked, NO_FRAME)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 1.2 * marked.ids.nbytes


def test_a_batch_cut_from_a_large_buffer_leaves_the_rest_behind():
    whole = Text(b"the play" * 100_000, np.arange(0, 800_001, 4))
    batch = as_text(Text(whole.data, whole.offsets[1001:1004]), device_allowed=True)
    assert (batch.data.tobytes(), batch.offsets.tolist()) == (b"playthe ", [0, 4, 8])
    assert np.shares_memory(batch.data, whole.data)


def test_a_mask_cannot_hide_a_bad_offset():
    with pytest.raises(ValueError, match="pass the end of the data: row 0"):
        as_text(Text(b"the play", np.ma.array([0, 10**9, 5], mask=[0, 1, 0])))


def test_text_stays_on_the_gpu_of_its_data(monkeypatch):
    current = [0]

    def set_device(index):
        current[0] = index

    runtime = SimpleNamespace(getDevice=lambda: current[0], setDevice=set_device)
    cuda = SimpleNamespace(runtime=runtime, driver=SimpleNamespace(ctxGetCurrent=lambda: 1))

    class OnGpu(SimpleNamespace):
        __module__ = "cupy"

    def copy(array, dtype=None, gpu=None):
        memory = SimpleNamespace(device_id=current[0] if gpu is None else gpu)
        return OnGpu(data=memory, dtype=array.dtype, size=array.size, ndim=1)

    cupy = SimpleNamespace(asarray=copy, ascontiguousarray=copy, cuda=cuda)
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    monkeypatch.setitem(sys.modules, "cupy.cuda", cuda)
    text = Text(copy(np.zeros(3, np.uint8), gpu=1), [0, 3])
    assert (text.data.data.device_id, text.offsets.data.device_id, current) == (1, 1, [0])


def test_running_out_of_memory_outside_the_pool_says_what_to_do():
    cuda = pytest.importorskip("cupy").cuda
    for kind in (cuda.runtime.CUDARuntimeError, cuda.driver.CUDADriverError):
        error = kind.__new__(kind)  # its constructor asks the driver for a message
        error.status = 2
        with pytest.raises(MemoryError, match="fewer rows"):
            CupyRuntime().__exit__(kind, error, None)
        error.status = 700
        CupyRuntime().__exit__(kind, error, None)
