"""The recipes in the docs run as they stand, on real models."""

import re

import pytest

from tests.tiny import ROOT, run_python

pytestmark = pytest.mark.slow

PRINTED = {
    "Build training shards": r"(\d+) packed rows.*\n[1-9]\d* full rows of \1\n",
    "Chunk and embed a collection": r"lighthouse [1-9]\d* 1526 Its keeper grows tomatoes\.\n",
    "Rerank": r"A GPU runs thousands of threads at once\.\n",
}


@pytest.mark.parametrize("title", PRINTED)
def test_it_runs(title, tmp_path):
    page = (ROOT / "docs" / "recipes.md").read_text(encoding="utf-8")
    code = re.search(rf"## {title}\n.*?```python\n(.*?)```", page, re.DOTALL)[1]
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    program = f"import os\nos.chdir({str(tmp_path)!r})\n{code}"
    environment = {"HF_DATASETS_CACHE": str(tmp_path / "cache"), "PYTHONPATH": str(ROOT)}
    result = run_python("-W", "ignore", "-c", program, env=environment)
    assert result.returncode == 0, result.stderr
    assert re.search(PRINTED[title], result.stdout), result.stdout
