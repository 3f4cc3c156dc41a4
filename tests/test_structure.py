"""The shape of the code: which way imports point, and what a model or a language owns."""

import ast
import shutil
import subprocess
import sys

import pytest

from tests.tiny import ROOT
from warppiece.harness import machine
from warppiece.harness.languages import LANGUAGES
from warppiece.implementations import sources
from warppiece.implementations.cpu.backend import CpuBackend
from warppiece.implementations.cupy.backend import CupyBackend

PARTS = ("warppiece", "reference", "implementations", "harness")


@pytest.fixture
def copy(tmp_path):
    for part in PARTS:
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / part, tmp_path / part, symlinks=True, ignore=ignore)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    return tmp_path


def lint_imports(folder):
    program = "import sys, importlinter.cli as cli; sys.exit(cli.lint_imports(no_cache=True))"
    return subprocess.run(
        [sys.executable, "-c", program], cwd=folder, capture_output=True, text=True
    )


def test_imports_point_one_way_and_have_no_circle():
    result = lint_imports(ROOT)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize(
    ("file", "line"),
    [
        ("reference/aligned.py", "import warppiece.implementations.text"),
        ("implementations/packing/room.py", "from ..device import chunk"),
        ("implementations/models/ids.py", "from . import trie"),
        ("implementations/cpu/common/memo.py", "from ...models.wordpiece import alone"),
        ("warppiece/_corpus/job.py", "from warppiece._formats.bpe import merges"),
        ("warppiece/_files.py", "import reference"),
    ],
)
def test_a_wrong_import_is_seen(copy, file, line):
    with (copy / file).open("a") as source:
        source.write(f"{line}\n")
    assert "BROKEN" in lint_imports(copy).stdout


@pytest.mark.parametrize("folder", ["common", "wordpiece"])
def test_every_language_has_the_same_files(folder):
    def names(language):
        files = (ROOT / "implementations" / language / folder).glob("[a-z]*.*")
        if (language, folder) == ("cupy", "common"):
            files = [*files, *(ROOT / "implementations" / "models").glob("*.cuh")]
        # Only CUDA C++ has a second kernel, and only Triton has to reach below itself.
        return {file.stem for file in files} - {"padded_rows", "memory", "ptx"}

    assert len(names("cupy")) >= 4
    assert [names(language) for language in LANGUAGES] == [names("cupy")] * len(LANGUAGES)


def test_a_source_hash_covers_one_model_on_one_backend(copy, monkeypatch):
    folder = copy / "implementations"
    monkeypatch.setattr(sources, "IMPLEMENTATIONS", folder)
    monkeypatch.setattr(sources, "MODELS", (*sources.MODELS, "unigram"))
    monkeypatch.setattr(machine, "_ROOT", copy)

    def changes(*files):
        before = [machine.source_hash(backend) for backend in (CupyBackend, CpuBackend)]
        for file in files:
            (folder / file).parent.mkdir(exist_ok=True)
            with (folder / file).open("a") as source:
                source.write("\n")
        after = [machine.source_hash(backend) for backend in (CupyBackend, CpuBackend)]
        return [old != new for old, new in zip(before, after, strict=True)]

    homes = ("cupy", "cpu", "models", "../reference")
    assert changes("models/__init__.py", *(f"{home}/unigram/a.py" for home in homes)) == [False] * 2
    assert changes("numba/wordpiece/encode.py", "registry.py") == [False, False]
    assert changes("cupy/wordpiece/encode.cu") == changes("device/plan.cu") == [True, False]
    assert changes("models/wordpiece/alone.py") == changes("text.py") == [True, True]


def test_no_test_module_imports_another():
    for path in (ROOT / "tests").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("tests"):
                names = [*node.module.split("."), *(alias.name for alias in node.names)]
                assert not any(name.startswith("test_") for name in names), path
