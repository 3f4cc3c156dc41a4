import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest

from warppiece._corpus.writing import shared_file
from warppiece._corpus.writing.shared_file import HUGE_PAGE, SharedFile


def arrays(*sizes):
    return [np.random.default_rng(size).integers(0, 256, size, np.uint8) for size in sizes]


@pytest.fixture
def opened():
    with Path("file").open("w+b") as file:
        yield file


def test_a_busy_file_is_written_through_maps(opened):
    if not shared_file._suits_maps(opened):
        pytest.skip("this file system is not written through maps")
    file, pieces = SharedFile(opened), arrays(HUGE_PAGE + 5, 2 * HUGE_PAGE - 5, HUGE_PAGE + 1)
    writes = [file.append(piece) for piece in pieces]
    writes[1]()
    with ThreadPoolExecutor(1) as pool, file._busy:
        for write in writes[::-2]:
            pool.submit(write).result(30)
    file.finish()
    assert Path("file").read_bytes() == b"".join(pieces)


@pytest.mark.skipif(not hasattr(os, "pwrite"), reason="Windows has no pwrite")
def test_a_write_that_is_taken_in_parts(opened, monkeypatch):
    write = os.pwrite
    monkeypatch.setattr(os, "pwrite", lambda file, data, place: write(file, data[:7], place))
    file, pieces = SharedFile(opened), arrays(20, 9)
    for each in reversed([file.append(piece) for piece in pieces]):
        each()
    assert Path("file").read_bytes() == b"".join(pieces)


@pytest.mark.parametrize("refused", [None, "_suits_maps", "_allocate", "mmap"])
def test_many_threads(refused, opened, monkeypatch):
    def no_map(*_, **__):
        raise OSError

    if refused == "mmap":
        monkeypatch.setattr(shared_file.mmap, "mmap", no_map)
    elif refused:
        monkeypatch.setattr(shared_file, refused, lambda *_: False)
    file, pieces = SharedFile(opened), arrays(128, HUGE_PAGE, 0, HUGE_PAGE + 7, 3, HUGE_PAGE + 1, 9)
    with ThreadPoolExecutor(len(pieces)) as pool:
        with file._busy if refused else nullcontext():
            writes = [pool.submit(file.append(piece)) for piece in pieces]
        assert [write.result() for write in writes] == [None] * len(pieces)
    file.finish()
    assert Path("file").read_bytes() == b"".join(pieces)
