"""Memory does not grow with the input."""

import gzip
import re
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


def as_text(folder, text, copies):
    with (folder / "in.txt").open("wb") as file:
        file.writelines([text] * copies)


def as_archives(folder, text, copies):
    """All but the first wait for their turn."""
    member = gzip.compress(text[: text.index(b"\n", len(text) // 4) + 1], 1)
    for number in range(4):
        with (folder / f"{number}.txt.gz").open("wb") as file:
            file.writelines([member] * copies)


@pytest.mark.parametrize(
    ("write", "model", "options"),
    [
        (as_text, "bert-base-uncased", ["out.npy"]),
        (as_text, "gpt2", ["out.bin", "--eos", "--pack=2048"]),
        (as_archives, "bert-base-uncased", ["out.npy"]),
    ],
)
def test_two_gigabytes_take_no_more_memory_than_a_tenth_of_that(
    write, model, options, shared, tmp_path
):
    text, folder = (shared / "corpus" / "english.txt").read_bytes(), tmp_path / "in"
    folder.mkdir()
    command = ["encode", folder, "--model", shared / "data" / model, "--backend=cpu", "--stages"]
    command += ["--overwrite", "-o", tmp_path / options[0], *options[1:]]
    peaks, tokens = [], []
    try:
        for copies in (1, 24, 240):  # the first may compile the kernel
            write(folder, text, copies)
            result = run_python("-c", PROGRAM, *command)
            assert result.returncode == 0, result.stderr
            print(f"{result.stderr}peak {int(result.stdout) >> 10} MiB")
            peaks.append(int(result.stdout) << 10)
            written = int(re.search(r"([\d,]+) tokens", result.stderr)[1].replace(",", ""))
            output = tmp_path / options[0]
            is_npy = output.suffix == ".npy"
            assert written == len(np.load(output, "r") if is_npy else np.memmap(output, "u2", "r"))
            tokens.append(written / copies)
    finally:
        for file in [*folder.iterdir(), *tmp_path.glob("out.*")]:
            file.unlink()
    assert len(set(tokens)) == 1
    assert peaks[2] < min(1 << 30, 1.25 * peaks[1])
