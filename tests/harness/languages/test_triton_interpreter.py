"""The checks that the harness adds to Triton's interpreter, on kernels with one bug each."""

import numpy as np
import pytest

from warppiece.harness.emulators.cuda_runtime import EmulatedRuntime
from warppiece.harness.emulators.errors import KernelError
from warppiece.implementations.triton.launcher import Kernel

triton = pytest.importorskip("triton")
tl = pytest.importorskip("triton.language")

from warppiece.implementations.triton.common import memory, ptx, warp  # noqa: E402


@triton.jit
def reverse(values):
    lane = tl.arange(0, 32)
    tl.store(values + lane, lane)
    tl.debug_barrier()
    loaded = tl.load(values + 31 - lane)
    tl.debug_barrier()
    tl.store(values + lane, loaded)


@triton.jit
def load_too_early(values):
    lane = tl.arange(0, 32)
    tl.store(values + lane, lane)
    tl.load(values + 31 - lane)


@triton.jit
def store_too_early(values):
    lane = tl.arange(0, 32)
    tl.store(values + lane, tl.load(values + 31 - lane))


@triton.jit
def share_a_scalar(values):
    tl.store(values, 1)
    tl.load(values)


@triton.jit
def read_past_the_end(values):
    tl.load(values + tl.arange(0, 32) + 1)


@triton.jit
def read_misaligned(values):
    tl.load((values + 1).to(tl.pointer_type(tl.int64)))


@triton.jit
def shift_too_far(values):
    lane = tl.arange(0, 32)
    tl.store(values + lane, lane << lane + 1)


@triton.jit
def load_shared_too_early(values):
    cells = memory.array_at(memory.allocate(values, 128), 0, tl.int32)
    memory.store(cells + warp.lane(), 1)
    memory.load(cells + 31 - warp.lane())


@triton.jit
def store_past_shared_memory(values):
    memory.store(memory.allocate(values, 16) + warp.lane(), 1)


@triton.jit
def differ_on_a_scalar(values):
    tl.store(values, ptx.as_scalar(warp.lane()))


@pytest.fixture
def run(use_target):
    use_target("triton", emulate=True)
    from warppiece.harness.languages.triton.interpreter import InterpretingLauncher

    def launch(function):
        runtime = EmulatedRuntime()
        values = runtime.zeros(32, np.int32)
        kernel = Kernel(function, {"values": "*i32"})
        InterpretingLauncher(runtime.memory).load(kernel, ())(1, [runtime.address(values)])
        return values.tolist()

    return launch


def test_a_correct_kernel_runs_and_can_still_be_compiled(run, monkeypatch, tmp_path):
    assert run(reverse) == list(range(31, -1, -1))
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    assert "bar.sync" in Kernel(reverse, {"values": "*i32"}).compile(90).asm["ptx"]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (load_too_early, "loads what another stored"),
        (store_too_early, "stores over what another loaded"),
        (share_a_scalar, "loads what another stored"),
        (read_past_the_end, "out of bounds, at byte 128 of a buffer of 128"),
        (read_misaligned, "misaligned"),
        (shift_too_far, "shift is out of range"),
        (load_shared_too_early, "loads what another stored"),
        (store_past_shared_memory, "out of bounds, at byte 31 of a buffer of 16"),
        (differ_on_a_scalar, "lanes differ"),
    ],
)
def test_bugs_are_found(run, function, message):
    with pytest.raises(KernelError, match=message):
        run(function)
