import shutil
from pathlib import Path

import pytest


@pytest.fixture
def release(tmp_path, monkeypatch):
    """A copy of what release f899cd2 wrote, as the current folder."""
    folder = shutil.copytree(Path(__file__).with_name("f899cd2"), tmp_path / "release")
    monkeypatch.chdir(folder)
    return folder
