import hashlib
import os
import shutil
import sys
from functools import partial
from pathlib import Path

import pytest

from tests.gpu_plugin import copy_plugin
from tests.tiny import PIECES
from warppiece import Tokenizer
from warppiece.harness.targets import Mode, find_target
from warppiece.implementations.registry import backend_class, backend_names

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def shared():
    """The folder of corpora, vocabularies and cases, which is not part of the repository."""
    folder = (ROOT / os.environ.get("WARPPIECE_DATA", "../shared")).resolve()
    if not (folder / "data").is_dir():
        pytest.skip(f"no test data in {folder}: set WARPPIECE_DATA to the folder that holds it")
    return folder


@pytest.fixture(scope="module")
def tiktoken_cache(shared, tmp_path_factory):
    """tiktoken names a cached file after its address. To fetch one would fail the test."""
    folder = tmp_path_factory.mktemp("tiktoken")
    for path in (shared / "data" / "tiktoken").glob("*.tiktoken"):
        address = f"https://openaipublic.blob.core.windows.net/encodings/{path.name}"
        shutil.copy(path, folder / hashlib.sha1(address.encode()).hexdigest())
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TIKTOKEN_CACHE_DIR", str(folder))
        patch.setattr("tiktoken.load.read_file", lambda path: pytest.fail(f"would fetch {path}"))
        yield


@pytest.fixture
def use_target(request):
    """Gives a backend's `Target` by name, or skips the test. The summary says which, and why.

    A slow emulator is used only with `emulate=True`.
    """

    def use(name, *, emulate=False):
        found = find_target(name, emulate=emulate)
        found = found if emulate else found.unless_slow()
        request.node.user_properties.append(("backend", str(found)))
        if found.mode is Mode.SKIPPED:
            pytest.skip(str(found))
        return found

    return use


@pytest.fixture(params=[name for name in backend_names() if name != "reference"])
def target(request, use_target):
    """Each backend but the oracle: on a GPU if there is one, and otherwise emulated."""
    return use_target(request.param)


@pytest.fixture
def gpu_plugin(tmp_path, monkeypatch):
    """Gives the name of an importable copy of the tutorial's plug-in, with any edits."""
    monkeypatch.syspath_prepend(tmp_path)
    yield partial(copy_plugin, tmp_path)
    sys.modules.pop("first_kernel", None)


@pytest.fixture(scope="session")
def vocab(tmp_path_factory):
    """A tiny vocab.txt with nothing beside it."""
    path = tmp_path_factory.mktemp("lone") / "vocab.txt"
    path.write_text("\n".join(PIECES) + "\n", encoding="utf-8")
    return path


@pytest.fixture(scope="session")
def tokenizer(vocab):
    return Tokenizer.from_pretrained(vocab, backend="reference")


@pytest.fixture(params=[name for name in backend_names() if backend_class(name).on_device])
def gpu_target(request, use_target):
    """Each GPU backend, emulated if need be."""
    return use_target(request.param)


@pytest.fixture
def cupy(gpu_target):
    """CuPy, for tests that mean nothing without a real GPU."""
    if gpu_target.mode is not Mode.GPU:
        pytest.skip(f"needs a real GPU: {gpu_target.reason}")
    import cupy

    yield cupy
    cupy.get_default_memory_pool().free_all_blocks()
