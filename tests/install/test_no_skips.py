import subprocess
import sys

import pytest

from tests.conftest import ROOT


@pytest.mark.parametrize(
    ("source", "passes"),
    [
        ("def test_it(): pass", True),
        ("def test_it(): pytest.skip('no compiler')", False),
        ("@pytest.mark.skipif(True, reason='no compiler')\ndef test_it(): pass", False),
        ("pytest.importorskip('no_compiler')", False),
    ],
)
def test_a_skip_fails_the_run(source, passes, tmp_path):
    (tmp_path / "test_one.py").write_text(f"import pytest\n{source}\n")
    (tmp_path / "test_other.py").write_text("def test_it(): pass\n")
    command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", str(tmp_path)]
    command += ["-p", f"{__package__}.no_skips"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert (result.returncode == 0) == passes, result.stdout
    assert ("no test may skip here" in result.stdout) != passes
