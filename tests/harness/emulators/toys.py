"""Launches the toy kernels. As a program, it runs one of them under the sanitizer."""

import sys
from pathlib import Path

import numpy as np
import pytest

from warppiece.harness.emulators.cuda_runtime import EmulatedRuntime

CORRECT = Path(__file__).with_name("correct.cu").read_text()
BUGGY = Path(__file__).with_name("buggy.cu").read_text()

INPUT = np.dtype([("values", np.uint64), ("count", np.int64)])
OUTPUT = np.dtype([("values", np.uint64)])


def skip_for(reason):
    return pytest.mark.skipif(reason is not None, reason=str(reason))


def launch(runtime, source, name, values, results, *, blocks=1, threads=32):
    """Every toy takes an input array with its length, and an output array of uint64."""
    with runtime.call():
        values = runtime.place(values)
        out = runtime.empty(results, np.uint64) if np.isscalar(results) else runtime.place(results)
        runtime.compile(source, name)(
            blocks,
            threads,
            np.array([(runtime.address(values), len(values))], INPUT).tobytes(),
            np.array([(runtime.address(out),)], OUTPUT).tobytes(),
        )
    return out


def check_block_scan(runtime, count=1000, threads=256):
    values = np.arange(count, dtype=np.uint32) * 7 % 101
    blocks = -(-count // threads)
    sums = launch(runtime, CORRECT, "block_scan", values, count, blocks=blocks, threads=threads)
    expected = [values[start : start + threads].cumsum() for start in range(0, count, threads)]
    np.testing.assert_array_equal(sums, np.concatenate(expected))


def bytes_at(skew, count):
    """Zero bytes whose address is `skew` mod 16."""
    room = np.zeros(count + 16, np.uint8)
    return room[(skew - room.ctypes.data) % 16 :][:count]


def survive_errors_then_scan(runtime):
    for name in ("divergent_shuffle", "spin_for_ever"):
        with pytest.raises(RuntimeError, match=name):
            launch(runtime, BUGGY, name, bytes_at(0, 1), 32)
    check_block_scan(runtime)


if __name__ == "__main__":
    name, skew, count = sys.argv[1:]
    sanitized = EmulatedRuntime(sanitize=True, keep_misalignment=True, time_limit=0.2)
    if name == "block_scan":
        survive_errors_then_scan(sanitized)
    else:
        launch(sanitized, BUGGY, name, bytes_at(int(skew), int(count)), 32)
