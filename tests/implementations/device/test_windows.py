"""The device's listing of windows equals the host's, which other tests hold to Hugging Face."""

from itertools import product

import numpy as np
import pytest

from warppiece.harness.emulators.cuda_runtime import EmulatedRuntime
from warppiece.harness.targets import Mode
from warppiece.implementations.arrays import to_host
from warppiece.implementations.device.cupy_runtime import CupyRuntime
from warppiece.implementations.device.windows import WindowLister
from warppiece.implementations.packing import window_kernel as kernel


@pytest.fixture
def runtime(use_target):
    runtime = CupyRuntime() if use_target("cupy").mode is Mode.GPU else EmulatedRuntime()
    with runtime.call():
        yield runtime


def on_host(rules, offsets):
    rows = kernel.list_windows(rules, offsets, np.empty(0, np.int64))[0]
    if rows < 0:
        return None
    table = np.empty((kernel.COLUMNS, rows), np.int64)
    _, *lengths = kernel.list_windows(rules, offsets, table.ravel())
    return table.tolist(), lengths


@pytest.mark.parametrize("cuts", [kernel.NEITHER, kernel.LONGER, kernel.FIRST, kernel.SECOND])
def test_every_rule(runtime, cuts):
    lister, rng, outcomes = WindowLister(runtime), np.random.default_rng(cuts), set()
    for pairs, room, keep_end, stride, overflow in product(
        (0, 1), (0, 1, 5, 12), (0, 1), (0, 2), (0, 1)
    ):
        samples = int(rng.choice([1, 2, 3, 33, 257]))
        counts = rng.integers(0, 13, samples << pairs)
        offsets = np.cumsum([7, *counts], dtype=np.int64)
        rules = kernel.Rules(samples, pairs, room, keep_end, cuts, stride, overflow)
        found = lister.list_windows(rules, runtime.place(offsets))
        assert (found and (to_host(found[0]).tolist(), found[1])) == on_host(rules, offsets), rules
        outcomes.add(found is None)
    assert outcomes == {False, cuts != kernel.NEITHER}


def test_too_many_windows_are_refused_before_they_are_listed(runtime):
    offsets = runtime.place(np.arange(9, dtype=np.int64) << 40)
    with pytest.raises(MemoryError, match="windows would take"):
        WindowLister(runtime).list_windows(kernel.Rules(4, 1, 2, 0, kernel.LONGER, 0, 1), offsets)
