"""The first run of a GPU backend says that it compiles, and a bad cache costs only time."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from warppiece.implementations.device import probe

PROGRAM = """
import sys
from tests.implementations.support import tables_of
from warppiece.harness.workloads import as_text
from warppiece.implementations.registry import choose_backend
found = choose_backend(sys.argv[1])(tables_of("uncased")).encode(as_text(["the playing"]))
print(int(found.ids.sum()))
"""


@pytest.mark.slow
def test_a_process_runs_whatever_its_caches_hold(cupy, gpu_target, tmp_path):
    def run(home):
        environment = {name: value for name, value in os.environ.items() if "CACHE" not in name}
        command = [sys.executable, "-c", PROGRAM, gpu_target.name]
        done = subprocess.run(
            command, env=environment | {"HOME": str(home)}, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return int(done.stdout), "compiling" in done.stderr

    total, compiled = run(tmp_path)
    assert compiled
    assert run(tmp_path) == (total, False)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    for file in files:
        file.write_bytes(file.read_bytes()[:20])
    assert run(tmp_path) == (total, True)
    assert run(files[0]) == (total, True)  # nothing can be written under a file


@pytest.mark.parametrize("is_writable", [True, False])
def test_cupy_is_kept_from_a_cache_that_it_cannot_write(monkeypatch, tmp_path, is_writable):
    if not is_writable:
        (tmp_path / "parent").touch()
    environment = {"CUPY_CACHE_DIR": str(tmp_path / "parent" / "cache")}
    monkeypatch.setattr(os, "environ", environment)
    probe._avoid_unwritable_cache()
    assert Path(environment["CUPY_CACHE_DIR"]).is_dir()
    assert ("CUPY_CACHE_IN_MEMORY" not in environment) == is_writable
