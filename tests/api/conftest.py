import pytest

from tests.api.tiny import PIECES
from warppiece import Tokenizer


@pytest.fixture(scope="session")
def vocab(tmp_path_factory):
    """A tiny vocab.txt with nothing beside it."""
    path = tmp_path_factory.mktemp("lone") / "vocab.txt"
    path.write_text("\n".join(PIECES) + "\n", encoding="utf-8")
    return path


@pytest.fixture(scope="session")
def tokenizer(vocab):
    return Tokenizer.from_pretrained(vocab, backend="reference")
