from functools import cache

import pytest

from tests.corpus.support import PIECES, write_lines
from tests.formats.bpe.support import FOLDERS, write
from warppiece import Tokenizer
from warppiece._corpus import parts, pipeline


@pytest.fixture(scope="session")
def vocab(tmp_path_factory):
    return write_lines(tmp_path_factory.mktemp("letters") / "vocab.txt", PIECES)


@pytest.fixture(scope="session")
def tok(vocab):
    return Tokenizer.from_pretrained(vocab, backend="reference")


@pytest.fixture(scope="session")
def ids(tok):
    return lambda rows: tok.encode_ragged(rows).to_lists()


@pytest.fixture(scope="session")
def model(vocab, tmp_path_factory):
    """The path of "bert", or of one of the tiny BPE folders."""

    @cache
    def model(name):
        return vocab if name == "bert" else write(tmp_path_factory.mktemp("bpe"), FOLDERS[name])

    return model


@pytest.fixture(scope="session")
def tok_of(model):
    def tok_of(name, backend="reference", **settings):
        return Tokenizer.from_pretrained(model(name), backend=backend, **settings)

    return tok_of


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def small_blocks(monkeypatch):
    """Tiny files then have several parts, of several blocks each."""
    monkeypatch.setattr(pipeline, "BLOCK_BYTES", 300)
    monkeypatch.setattr(pipeline, "DEVICE_BLOCK_BYTES", 300)
    monkeypatch.setattr(parts, "PART_BYTES", 1000)
