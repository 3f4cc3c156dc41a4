"""The cache of machine code. Most tests stand a toy in for the kernel, which is slow to compile."""

import shutil
from importlib import import_module
from pathlib import Path

import grimp
import pytest

from tests.implementations.cpu.support import run_python
from warppiece.implementations import sources
from warppiece.implementations.cpu import launcher
from warppiece.implementations.cpu.backend import CpuBackend
from warppiece.implementations.cpu.wordpiece import launch
from warppiece.implementations.host import compiler


def toy(number: int) -> int:
    return number + 1


@pytest.fixture
def compiles(monkeypatch, tmp_path, capsys):
    """Loads the toy as a new process would, and says whether that took compiling."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(launch, "KERNEL", toy)

    def load():
        assert launcher._load.__wrapped__("wordpiece")[1](41) == 42
        return capsys.readouterr().err.count("compiling")

    return load


def test_only_the_first_run_compiles(compiles):
    assert [compiles(), compiles()] == [1, 0]


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda old: old[:500], lambda old: old[:900] + b"?" * 9 + old[909:]],
    ids=["empty", "cut short", "overwritten"],
)
def test_a_damaged_cache_is_mended(compiles, tmp_path, damage):
    compiles()
    (path,) = tmp_path.glob("cache/warppiece/*")
    path.write_bytes(damage(path.read_bytes()))
    assert [compiles(), compiles()] == [1, 0]


def test_intact_code_that_will_not_load_is_compiled_again(compiles, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(compiler, "_to_bytes", lambda _result: b"no pickle")
        compiles()
    assert [compiles(), compiles()] == [1, 0]


def test_an_unwritable_cache(compiles, tmp_path):
    (tmp_path / "cache").write_text("a file where the folder should be")
    assert [compiles(), compiles()] == [1, 1]


@pytest.mark.parametrize("edited", ["host/utf8.py", "cpu/common/memo.py", "models/trie.py"])
def test_editing_a_source_makes_the_cache_stale(compiles, monkeypatch, tmp_path, edited):
    copy = shutil.copytree(sources.IMPLEMENTATIONS, tmp_path / "implementations")
    shutil.copytree(sources.IMPLEMENTATIONS.parent / "reference", tmp_path / "reference")
    assert compiles() == 1
    monkeypatch.setattr(sources, "IMPLEMENTATIONS", copy)
    assert compiles() == 0
    with (copy / edited).open("a") as file:
        file.write("SPILLED = 4\n")
    assert compiles() == 1


def test_the_cache_watches_every_module_that_the_kernel_imports():
    graph = grimp.build_graph("warppiece", cache_dir=None)
    imported = graph.find_upstream_modules(launch.KERNEL.__module__)
    files = {Path(import_module(name).__file__).resolve() for name in imported}
    assert len(files) > 10
    assert files <= set(sources.source_files("wordpiece", "cpu"))


def test_a_new_process_imports_numba_late_and_finds_the_real_kernel_cached():
    launcher._load("wordpiece")
    process = run_python("""
        import sys
        from warppiece.implementations.cpu.backend import CpuBackend
        assert CpuBackend.unavailable_reason() is None and "numba" not in sys.modules

        from tests.implementations.cpu.support import assert_exact, make_tables, random_text
        assert_exact(CpuBackend(make_tables()), random_text(0))
    """)
    assert process.stderr == ""


def test_unavailable_without_the_compiler(monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    assert "NUMBA_DISABLE_JIT" in CpuBackend.unavailable_reason()


def test_the_kernel_stays_in_bounds():
    script = """
        import sys, numpy as np, pytest
        from tests.implementations.bpe_support import bpe_tables, check_every_path
        from tests.implementations.cpu.support import as_text, make_tables
        from warppiece.implementations.cpu.backend import CpuBackend
        from warppiece.implementations.ragged import NO_FRAME

        encoder, too_short = CpuBackend(make_tables())._launcher, np.zeros(1, np.int64)
        text = as_text(["a"])
        with pytest.raises(IndexError):
            encoder.encode_alone(text, encoder.divide(text, 3, NO_FRAME, 0, too_short, 9), 0)
        check_every_path(CpuBackend(bpe_tables()))
        tests = "tests/implementations/cpu/test_splitting.py"
        sys.exit(pytest.main(["-q", "-p", "no:cacheprovider", tests]))
    """
    summary = run_python(script, NUMBA_BOUNDSCHECK="1").stdout
    assert "passed" in summary
