import importlib

import pytest

from warppiece._cli import main
from warppiece.harness.emulators import nvrtc
from warppiece.harness.emulators.errors import KernelError
from warppiece.harness.fuzz.building import compile_error

TRITON = """
import triton
import triton.language as tl

@triton.jit
def inner(x):
    return x + missing

@triton.jit
def kernel(x):
    tl.store(x, inner(1))

def build():
    from warppiece.harness.emulators.cuda_runtime import EmulatedRuntime
    from warppiece.harness.languages.triton.interpreter import InterpretingLauncher
    from warppiece.implementations.triton.launcher import Kernel
    InterpretingLauncher(EmulatedRuntime().memory).load(Kernel(kernel, {"x": "*i32"}), [])(1, [0])
"""
NUMBA = """
import numba.extending

@numba.extending.register_jitable
def inner(x):
    return x.missing

def build():
    numba.njit(lambda x: inner(x))(1)
"""


def said_of(call):
    with pytest.raises(Exception) as caught:
        call()
    return compile_error(caught.value)


def test_a_compile_error_is_shown_once_with_its_line_and_is_no_finding(
    use_target, gpu_plugin, tmp_path, capsys
):
    name = gpu_plugin(kernel={"return written;": "return writen;"})
    use_target(name, emulate=True)
    options = ["--backend", name, "--backend", "reference", "--emulate", "--model", "wordpiece"]
    options += ["--batches", "3", "--workers", "1", "--findings", str(tmp_path / "findings")]
    assert main(["fuzz", *options]) == 1
    heading, error, quoted, _, verdict, _, others, *_ = capsys.readouterr().out.splitlines()
    source = tmp_path / "first_kernel.cu"
    number = source.read_text().splitlines().index("    return writen;") + 1
    assert heading.startswith("DOES NOT COMPILE")
    assert error.startswith(f"  {source}:{number}:12: error: 'writen' was not declared")
    assert (quoted.strip(), verdict.strip()) == ("return writen;", "it does not compile")
    assert "0 failed" in others
    assert not (tmp_path / "findings").exists()


def test_nvrtc_is_quoted_without_its_warnings():
    if reason := nvrtc.unavailable_reason():
        pytest.skip(reason)
    source = '#line 7 "a.cu"\n__global__ void f() { int unused; }\n__global__ void g() { gone(); }'
    said = said_of(lambda: nvrtc.compile_cubin(source))
    assert said.startswith("a.cu(8): error")
    assert "{ gone(); }" in said and "unused" not in said


@pytest.mark.parametrize(
    ("needs", "source", "line"),
    [
        ("triton", TRITON, "return x + missing"),
        ("numba", NUMBA, "return x.missing"),
        ("numba", NUMBA.replace("x.missing", "missing"), "lambda x: inner(x)"),
        ("sys", "def build(:\n", "def build(:"),
        ("sys", "from os import missing\n", "from os import missing"),
    ],
    ids=["triton", "numba", "numba name", "syntax", "import"],
)
def test_a_kernel_in_python_is_quoted_at_its_line(tmp_path, monkeypatch, needs, source, line):
    pytest.importorskip(needs)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / f"{tmp_path.name}.py").write_text(source)
    said = said_of(lambda: importlib.import_module(tmp_path.name).build())
    assert line in said and len(said.splitlines()) < 8


def test_a_fault_at_run_time_is_not_one():
    def fail():
        raise KernelError("a shift is out of range")

    assert said_of(fail) is None
