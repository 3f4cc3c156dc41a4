from functools import cache

import pytest

from tests.huggingface.calling.support import CLASSES, save
from warppiece import Tokenizer


@pytest.fixture(scope="session")
def folders(tmp_path_factory):
    return {name: save(tmp_path_factory.mktemp(name), name) for name in CLASSES}


@pytest.fixture(scope="session")
def load(folders):
    """Tiny tokenizers that tests share, and must not change."""

    @cache
    def load(backend, tokenizer_class="BertTokenizer", **keywords):
        return Tokenizer.from_pretrained(folders[tokenizer_class], backend=backend, **keywords)

    return load


@pytest.fixture
def tok(load, target):
    return load(target.spec)


@pytest.fixture
def host_tok(load):
    return load("reference")


@pytest.fixture
def torch():
    return pytest.importorskip("torch")
