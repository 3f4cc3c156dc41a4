"""Other libraries' byte-level BPE, each from a list of `str` to its cheapest form of ids."""

import json
import os
import sys
from collections.abc import Callable
from functools import cache, partial
from importlib import util
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from warppiece.implementations.ragged import Ragged
from warppiece.reference.bpe.alphabet import unspell
from warppiece.reference.bpe.patterns import PATTERNS

from .contenders import TOKENIZERS_1, TOKENIZERS_1_FOLDER, Contender
from .texts import as_ragged
from .vocabularies import UnavailableError, is_rank_file, tiktoken_encoding, tiktoken_ids


class Peer(NamedTuple):
    encode: Callable[[list[str]], Any]
    read: Callable[[Any], Ragged] = as_ragged
    """What `encode` gave, for the check. It is not timed."""


def new_peer(contender: Contender, model: Path) -> Peer:
    return _LOADERS[contender.name](model)


def _json_of(model: Path) -> str:
    if is_rank_file(model):
        raise UnavailableError("it reads no rank file")
    return str(model / "tokenizer.json")


def _from_lengths(ids: Any, lengths: Any) -> Ragged:
    return Ragged(np.asarray(ids, np.int32), np.append(0, np.cumsum(lengths, dtype=np.int64)))


def _tokenizers(model: Path) -> Peer:
    import tokenizers

    peer = tokenizers.Tokenizer.from_file(_json_of(model))
    return Peer(partial(peer.encode_batch_fast, add_special_tokens=False))


def _tokenizers_1(model: Path) -> Peer:
    peer = _import_tokenizers_1().Tokenizer.from_file(_json_of(model)).compile()
    return Peer(partial(peer.encode_batch, add_special_tokens=False))


@cache
def _import_tokenizers_1() -> Any:
    """Under another name, since the oracle is an older release of the same package."""
    path = Path(os.environ[TOKENIZERS_1_FOLDER], "tokenizers", "__init__.py")
    spec = util.spec_from_file_location("tokenizers_1", path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _tiktoken(model: Path) -> Peer:
    """It remembers no text, so the oracle's own encoding serves."""
    if is_rank_file(model):
        return Peer(partial(tiktoken_ids, tiktoken_encoding(model)))
    import tiktoken

    file = json.loads(Path(_json_of(model)).read_bytes())
    if file["normalizer"] or file["pre_tokenizer"]["type"] != "ByteLevel":
        raise UnavailableError("it cannot normalise text")
    ranks = {unspell(piece) or b"": rank for piece, rank in file["model"]["vocab"].items()}
    encoding = tiktoken.Encoding(
        model.name, pat_str=PATTERNS["r50k_base"], mergeable_ranks=ranks, special_tokens={}
    )
    return Peer(partial(tiktoken_ids, encoding))


def _fastokens(model: Path) -> Peer:
    from fastokens import Tokenizer

    def read(result: tuple[bytes, bytes]) -> Ragged:
        return Ragged(np.frombuffer(result[0], np.int32), np.frombuffer(result[1], np.int64))

    if is_rank_file(model):
        peer = Tokenizer.from_tiktoken(str(model), encoding=model.stem)
    else:
        peer = Tokenizer.from_file(_json_of(model))
    return Peer(peer.encode_batch_flat, read)


def _gigatoken(model: Path) -> Peer:
    import awkward
    from gigatoken import Tokenizer

    def read(result: Any) -> Ragged:
        return _from_lengths(awkward.flatten(result).to_numpy(), awkward.num(result).to_numpy())

    peer = Tokenizer.from_tiktoken(model) if is_rank_file(model) else Tokenizer(_json_of(model))
    return Peer(peer.encode_batch, read)


def _tokie(model: Path) -> Peer:
    from tokie import Tokenizer

    peer: Any = Tokenizer.from_json(_json_of(model))  # its stubs lack the flat call
    encode = partial(peer.encode_batch_flat, add_special_tokens=False)
    return Peer(encode, lambda result: _from_lengths(*result))


_LOADERS = {
    "tokenizers": _tokenizers,
    TOKENIZERS_1: _tokenizers_1,
    "tiktoken": _tiktoken,
    "fastokens": _fastokens,
    "gigatoken": _gigatoken,
    "tokie": _tokie,
}
