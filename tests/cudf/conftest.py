from functools import cache

import pytest

from tests.cudf.support import write_vocab
from warppiece import SubwordTokenizer, hash_vocab
from warppiece.implementations.registry import backend_names


@pytest.fixture(params=backend_names())
def target(request, use_target):
    """Every backend, the reference too: the windows are not its work, so it is no oracle here."""
    return use_target(request.param)


@pytest.fixture(scope="session")
def vocab_file(tmp_path_factory):
    return write_vocab(tmp_path_factory.mktemp("cudf") / "vocab.txt")


@pytest.fixture(scope="session")
def hash_file(vocab_file):
    path = vocab_file.with_name("vocab-hash.txt")
    hash_vocab(vocab_file, path)
    return path


@pytest.fixture(params=["hash_file", "vocab_file"])
def either_file(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def uncased_hash(shared):
    return shared / "data/cudf/bert-base-uncased-hash.txt"


@pytest.fixture(scope="session")
def load():
    """`SubwordTokenizer`, made once for each set of arguments."""
    return cache(SubwordTokenizer)


@pytest.fixture
def tokenizer(load, hash_file, target):
    return load(hash_file, backend=target.spec)


@pytest.fixture
def uncased(load, uncased_hash, target):
    return load(uncased_hash, backend=target.spec)
