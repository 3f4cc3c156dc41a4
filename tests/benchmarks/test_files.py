"""A text file in the page cache, to a .npy file."""

import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest

from tests.benchmarks.support import DEFAULTS, each_of
from warppiece import Ragged, encode_files
from warppiece.harness.timing import calls
from warppiece.harness.timing.checks import check_ids

SIZE = 4_000_000_000
WARM_UP_SIZE = 512 << 20
"""Enough blocks for every thread to make its stream and its buffers."""


@pytest.fixture
def folder(scratch):
    with tempfile.TemporaryDirectory(dir=scratch) as name:
        yield Path(name)


@each_of(*DEFAULTS)
def test_text_file(timer, library, fit, folder, contender):
    """It takes seconds, so its one round is checked afterwards."""
    sample = library.corpus("english")
    tokenizer = calls.shared_tokenizer(contender, sample.model)
    lines = "".join(f"{row}\n" for row in sample.rows).encode()
    size = min(fit(SIZE), shutil.disk_usage(folder).free // 4)
    copies = max(size // len(lines), 1)

    def write(name, times):
        with (folder / name).open("wb") as file:
            file.writelines([lines] * times)
        return folder / name

    def encode(path):
        return encode_files(path, path.with_suffix(".npy"), tokenizer, add_special_tokens=False)

    encode(write("small.txt", min(copies, WARM_UP_SIZE // len(lines))))
    rows = copies * len(sample.rows)
    timer.describe(copies * len(lines), rows, copies * len(sample.ids.ids), copies)
    began = time.perf_counter()
    large = write("large.txt", copies)
    plain_write = time.perf_counter() - began  # what the page cache takes from one thread
    summary = timer.each([(encode, large)], rounds=1)
    ids, offsets = (np.load(folder / f"large{end}.npy", "r") for end in ("", ".offsets"))
    check_ids(Ragged(ids, offsets), sample, rows)
    stages = (summary.stage_seconds | {"plain write of the input": plain_write}).items()
    timer.row.facts.update({stage: round(seconds * 1e6) for stage, seconds in stages})
    print(summary, *(f"{stage} {seconds:.2f} s" for stage, seconds in stages), sep=", ")
