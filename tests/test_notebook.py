import json
import subprocess
import sys

import pytest

from tests.conftest import ROOT

pytestmark = pytest.mark.slow


def test_the_notebook_finds_the_tensors_equal_and_plots(tmp_path):
    pytest.importorskip("nbclient", reason="it is in the `examples` extra")
    notebook, done = ROOT / "examples" / "from_hugging_face.ipynb", tmp_path / "done.ipynb"
    program = "from nbclient.cli import main; main()"
    subprocess.run([sys.executable, "-c", program, notebook, f"--output={done}"], check=True)
    cells = json.loads(done.read_text("utf-8"))["cells"]
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    assert any("Equal on the" in "".join(output.get("text", "")) for output in outputs)
    assert any("image/png" in output.get("data", {}) for output in outputs)
