"""The tutorial's commands run as they stand, and what it quotes is so."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.gpu_plugin import EXAMPLE
from tests.tiny import ROOT
from warppiece.harness.targets import Mode
from warppiece.harness.timing.record import OK, SKIPPED, Record

PAGE = (ROOT / "docs" / "gpu-kernel.md").read_text(encoding="utf-8")
FAILS = "  # exits with 1"


def blocks(language):
    found = re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)
    assert found
    return found


def is_in(excerpt, text):
    """Its lines in their order, with anything in the place of three dots."""
    lines = iter(text.splitlines())
    wanted = (line for line in excerpt.splitlines() if line.strip() not in ("", "..."))
    patterns = (".*".join(map(re.escape, line.split("..."))) for line in wanted)
    return all(any(re.fullmatch(pattern, line) for line in lines) for pattern in patterns)


@pytest.mark.parametrize(("language", "suffix"), [("python", "py"), ("cuda", "cu")])
def test_its_code_is_the_examples(language, suffix):
    source = (EXAMPLE / f"first_kernel.{suffix}").read_text(encoding="utf-8")
    assert all(is_in(block, source) for block in blocks(language))


@pytest.mark.slow
def test_its_commands_run(use_target, tmp_path):
    has_gpu = use_target("cupy").mode is Mode.GPU
    for name in ("warppiece", "examples", "tests", "conftest.py", "pyproject.toml"):
        (tmp_path / name).symlink_to(ROOT / name)
    subprocess.run(["cp", "-r", ROOT / "reports", tmp_path], check=True)
    script = "".join(blocks("sh")).replace(FAILS, " && exit 9 || test $? = 1")
    # pytest-benchmark times nothing if it takes itself for a worker of xdist.
    environment = {name: value for name, value in os.environ.items() if "XDIST" not in name}
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{environment['PATH']}"
    environment |= {"WARPPIECE_DATA": "", "PYTHONUNBUFFERED": "1"}
    done = subprocess.run(
        ["bash", "-ec", f"exec 2>&1\n{script}"],
        cwd=tmp_path,
        env=environment,
        stdout=subprocess.PIPE,
        text=True,
    )
    assert done.returncode == 0, done.stdout
    assert is_in("".join(blocks("text")), done.stdout), done.stdout
    assert "warning" not in done.stdout

    mine = tmp_path / "mine"
    assert any(".entry encode" in path.read_text() for path in (mine / "code").rglob("*.ptx"))
    records = map(Record.load, (mine / "reports").glob("benchmarks-*-generated-text.json"))
    rows = [row for each in records for row in each.rows.values() if "First" in row.contender]
    assert [row.status for row in rows] == [OK if has_gpu else SKIPPED] * 3
    assert "first_kernel:FirstKernel" in (mine / "report" / "index.html").read_text("utf-8")
