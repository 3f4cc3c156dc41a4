"""Each kind of bug that the emulator claims to catch is caught."""

import numpy as np
import pytest

from tests.harness.emulators.toys import BUGGY, check_block_scan, launch, skip_for
from warppiece.harness.emulators.cuda_runtime import EmulatedRuntime
from warppiece.harness.emulators.errors import KernelError

pytestmark = skip_for(EmulatedRuntime.unavailable_reason())

ZEROS = np.zeros(32, np.uint8)


@pytest.mark.parametrize(
    ("name", "threads", "message"),
    [
        ("write_past_end", 1, "out of bounds: byte 256 of a buffer of 256 bytes"),
        ("write_before_start", 1, "out of bounds: byte -8 of a buffer of 256 bytes"),
        ("divergent_shuffle", 32, r"0x0000ffff: __shfl_sync at \w+.cu:\d+.*\n.*0xffff0000: __shfl"),
        ("lane_outside_mask", 32, "thread 16 of block 0 is not in its own mask"),
        ("barrier_in_half_a_warp", 32, r"different calls:\n.*__syncthreads.*\n.*__syncwarp"),
        ("different_barriers", 64, "different barriers"),
        ("spin_for_ever", 32, "time limit"),
        ("vote_for_ever", 32, "time limit"),
    ],
)
def test_error_is_raised_and_the_runtime_still_works(name, threads, message):
    runtime = EmulatedRuntime(time_limit=0.1)
    with pytest.raises(KernelError, match=message):
        launch(runtime, BUGGY, name, ZEROS, 32, threads=threads)
    check_block_scan(runtime)


@pytest.mark.parametrize(
    ("name", "threads", "writer", "reader"),
    [
        ("optional_syncwarp", 32, 1, 0),
        ("optional_syncwarp", 32, 1, 2),
        ("optional_syncthreads", 96, 33, 1),
        ("optional_syncthreads", 96, 33, 65),
    ],
)
def test_a_missing_barrier_changes_the_result(name, threads, writer, reader):
    def results(barrier):
        switch = np.full(reader + 1, barrier, np.uint8)
        runtimes = [EmulatedRuntime(seed=seed) for seed in range(20)]
        return {int(launch(each, BUGGY, name, switch, 1, threads=threads)[0]) for each in runtimes}

    assert results(barrier=True) == {writer}
    assert results(barrier=False) > {writer}


def test_a_shuffle_from_a_lane_that_has_returned_gives_junk():
    out = launch(EmulatedRuntime(), BUGGY, "shuffle_from_returned_lane", ZEROS, 31)
    assert len(set(out.tolist())) == 31


def test_without_the_sanitizer_a_read_past_the_end_gives_junk():
    runtime = EmulatedRuntime()
    outs = [launch(runtime, BUGGY, "read_past_end", ZEROS[:5], 6) for _ in range(4)]
    assert len({int(out[5]) for out in outs}) > 1
