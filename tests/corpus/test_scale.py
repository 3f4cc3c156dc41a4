"""Memory does not grow with the input."""

import sys

import numpy as np
import pytest

from tests.tiny import run_python

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")]

PROGRAM = """if True:
    import re, sys
    from pathlib import Path
    from warppiece._cli import main
    assert main(sys.argv[1:]) == 0
    print(re.search(r"VmHWM:\\s*(\\d+) kB", Path("/proc/self/status").read_text())[1])
"""


def test_two_gigabytes_take_no_more_memory_than_a_tenth_of_that(shared, tmp_path):
    text = (shared / "corpus" / "english.txt").read_bytes()
    source, output = tmp_path / "in.txt", tmp_path / "out.npy"
    options = ["--model", shared / "data" / "bert-base-uncased", "--backend=cpu", "--overwrite"]
    peaks, tokens = [], []
    try:
        for copies in (1, 24, 240):  # the first may compile the kernel
            with source.open("wb") as file:
                file.writelines([text] * copies)
            result = run_python("-c", PROGRAM, "encode", source, "-o", output, *options, "--stages")
            assert result.returncode == 0, result.stderr
            print(f"{result.stderr}peak {int(result.stdout) >> 10} MiB")
            peaks.append(int(result.stdout) << 10)
            tokens.append(len(np.load(output, mmap_mode="r")) / copies)
    finally:
        for file in list(tmp_path.iterdir()):
            file.unlink()
    assert len(set(tokens)) == 1
    assert peaks[2] < min(1 << 30, 1.25 * peaks[1])
