"""The cache of machine code. Most tests stand a toy in for the kernel, which is slow to compile."""

import ast
import shutil
from pathlib import Path

import pytest

from tests.cpu.support import run_python
from warppiece.implementations.cpu import compiler
from warppiece.implementations.cpu.backend import CpuBackend
from warppiece.implementations.cpu.kernel import chunk
from warppiece.implementations.tables import trie

KERNEL_FOLDER = Path(chunk.__file__).parent


def toy(number: int) -> int:
    return number + 1


@pytest.fixture
def compiles(monkeypatch, tmp_path, capsys):
    """Loads the toy as a new process would, and says whether that took compiling."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(chunk, "encode_chunk", toy)

    def load():
        assert compiler.load_kernel.__wrapped__()(41) == 42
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


@pytest.mark.parametrize(("module", "edited"), [(chunk, "utf8.py"), (trie, "trie.py")])
def test_editing_a_source_makes_the_cache_stale(compiles, monkeypatch, tmp_path, module, edited):
    source = Path(module.__file__)
    copy = shutil.copytree(source.parent, tmp_path / "copy")
    assert compiles() == 1
    monkeypatch.setattr(module, "__file__", str(copy / source.name))
    assert compiles() == 0
    with (copy / edited).open("a") as file:
        file.write("SPILLED = 4\n")
    assert compiles() == 1


def test_the_cache_watches_every_module_that_the_kernel_takes_constants_from():
    modules = {
        node.module
        for path in KERNEL_FOLDER.glob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.ImportFrom) and any(name.name.isupper() for name in node.names)
    }
    outside = {name for name in modules if not name.startswith(chunk.__package__)}
    assert outside == {module.__name__ for module in compiler._CONSTANTS_FROM}


def test_a_new_process_imports_numba_late_and_finds_the_real_kernel_cached():
    compiler.load_kernel()
    process = run_python("""
        import sys
        from warppiece.implementations.cpu.backend import CpuBackend
        assert CpuBackend.unavailable_reason() is None and "numba" not in sys.modules

        from tests.cpu.support import assert_exact, make_tables, random_text
        assert_exact(CpuBackend(make_tables()), random_text(0))
    """)
    assert process.stderr == ""


def test_unavailable_without_the_compiler(monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    assert "NUMBA_DISABLE_JIT" in CpuBackend.unavailable_reason()


def test_the_kernel_stays_in_bounds():
    script = """
        import sys, numpy as np, pytest
        from tests.cpu.support import as_text, make_tables
        from warppiece.implementations.cpu.backend import CpuBackend

        encoder, too_short = CpuBackend(make_tables())._encoder, np.zeros(1, np.int64)
        with pytest.raises(IndexError):
            encoder.encode(as_text(["a"]), 0, 3, None, False, too_short)
        sys.exit(pytest.main(["-q", "-p", "no:cacheprovider", "tests/cpu/test_splitting.py"]))
    """
    summary = run_python(script, NUMBA_BOUNDSCHECK="1").stdout
    assert "passed" in summary
