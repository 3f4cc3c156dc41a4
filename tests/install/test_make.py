"""What `make` would install, for each answer of a stand-in for nvidia-smi."""

import os
import re
import shutil
import subprocess
import tomllib

import pytest

from tests.conftest import ROOT

pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
CUDA_12, CUDA_13 = "echo 535.183.01", "echo 580.178.04"
KERNELS_12 = "cupy-cuda12,numba-cuda12,triton-cuda12"


@pytest.fixture
def plan(tmp_path):
    """Gives the extras that make would install, and the commands that it would run."""

    def dry_run(answer, *arguments):
        query = "--query-gpu=driver_version --format=csv,noheader"
        program = tmp_path / "nvidia-smi"
        program.write_text(f'#!/bin/sh\n[ "$*" = "{query}" ] || exit 2\n{answer}\n')
        program.chmod(0o755)
        command = ["make", "--dry-run", f"VENV={tmp_path / 'venv'}", *arguments]
        env = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}  # not an outer make's flags
        result = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
        assert (result.returncode, result.stderr) == (0, "")
        (extras,) = re.findall(r"--editable '\.(?:\[(.+)\])?'", result.stdout)
        assert set(filter(None, extras.split(","))) <= set(PROJECT["optional-dependencies"])
        return extras, result.stdout

    return dry_run


@pytest.mark.parametrize(
    ("answer", "extras"),
    [
        ("echo 1005.10", "cupy"),
        ("echo 580.65.06", "cupy"),
        ("echo 575.57.08", "cupy-cuda12"),
        ("echo 525.60.13; echo 525.60.13", "cupy-cuda12"),
        ("echo 520.61.05", ""),
        ("echo No devices were found; exit 6", ""),
        ("echo NVIDIA-SMI has failed. Make sure that the driver is running.; exit 9", ""),
        ("echo nvidia-smi: not found >&2; exit 127", ""),
    ],
)
def test_the_driver_chooses_the_extra(plan, answer, extras):
    assert plan(answer, "demo")[0] == extras


@pytest.mark.parametrize("extra", ["", "cupy", "cupy-cuda12"])
@pytest.mark.parametrize("answer", [CUDA_12, CUDA_13])
def test_the_user_overrules_the_driver(plan, answer, extra):
    assert plan(answer, "demo", f"GPU={extra}")[0] == extra


@pytest.mark.parametrize(
    ("answer", "target", "extras", "torch"),
    [
        ("exit 6", "test", "test", "2.13.0"),
        ("exit 6", "bench", "bench", "2.13.0"),
        (CUDA_13, "test-all", "test,cupy,examples", "2.13.0"),
        (CUDA_13, "bench", "bench,cupy,numba,triton", "2.13.0"),
        (CUDA_12, "test-all", f"test-tools,{KERNELS_12},examples-tools", "2.10.0"),
        (CUDA_12, "bench", f"bench,{KERNELS_12}", "2.10.0"),
    ],
)
def test_one_cuda_serves_every_package(plan, answer, target, extras, torch):
    found, commands = plan(answer, target)
    assert found == extras
    assert f"torch=={torch} " in commands


@pytest.mark.parametrize(("answer", "other"), [(CUDA_12, "13"), (CUDA_13, "12")])
def test_the_other_build_of_cupy_is_removed_first(plan, answer, other):
    assert re.search(rf"uninstall .* cupy-cuda{other}x\n.* install ", plan(answer, "demo")[1])
