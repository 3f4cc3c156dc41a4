import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def shared():
    """The folder of corpora, vocabularies and cases, which is not part of the repository."""
    folder = (ROOT / os.environ.get("WARPPIECE_DATA", "../shared")).resolve()
    if not (folder / "data").is_dir():
        pytest.skip(f"no test data in {folder}: set WARPPIECE_DATA to the folder that holds it")
    return folder
