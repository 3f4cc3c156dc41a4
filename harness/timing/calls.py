"""Each contender's way of doing a task, as a function of the rows. Loading is done beforehand."""

import os
from collections.abc import Callable
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

from warppiece import Tokenizer
from warppiece._formats.description import Description
from warppiece.implementations.host.strings import FEWEST_ROWS
from warppiece.implementations.models import tables_for
from warppiece.implementations.models.tables import Tables

from .contenders import NANOTOKEN, PEER, TOKENIZERS, TRANSFORMERS, Contender
from .vocabularies import load_vocabulary

Call = Callable[[Any], Any]

WIDTH = 128
"""The length of a padded row."""

_PADDING: dict[str, Any] = {
    "truncation": True,
    "max_length": WIDTH,
    "padding": "max_length",
    "add_special_tokens": False,
}


_LONGEST: dict[str, Any] = {"padding": True, "truncation": True}
CALL_SHAPES: dict[str, dict[str, Any]] = {
    "pairs": _LONGEST,
    "offsets": _LONGEST | {"return_offsets_mapping": True},
    "pairs, windows and offsets": {
        "padding": "max_length",
        "truncation": "only_second",
        "max_length": 64,
        "stride": 16,
        "return_overflowing_tokens": True,
        "return_offsets_mapping": True,
    },
}
LOOK_UPS = "lists and word_ids"


def new_tokenizer(contender: Contender, model: Path) -> Tokenizer:
    """It remembers no text, but its tables and machine code are ready."""
    description, tables = _load(model)
    tokenizer = Tokenizer(description, contender.target.spec)
    tokenizer._encoder._tables = tables  # they take longer to build than most benchmarks run
    threads = {"WARPPIECE_THREADS": str(contender.threads)} if contender.threads else {}
    with mock.patch.dict(os.environ, threads):
        tokenizer.encode_ragged(["a"] * FEWEST_ROWS, add_special_tokens=False)
    return tokenizer


shared_tokenizer = cache(new_tokenizer)


def tables_of(model: Path) -> Tables:
    return _load(model)[1]


def to_host_ids(contender: Contender, model: Path, *, fresh: bool = False) -> Call:
    """Unpadded ids in host memory, in the cheapest form that the contender offers."""
    if contender.kind != PEER:
        tokenizer = (new_tokenizer if fresh else shared_tokenizer)(contender, model)
        return partial(tokenizer.encode_ragged, add_special_tokens=False, to_host=True)
    # Only nanotoken remembers words from one call to the next.
    peer = (_new_peer if fresh and contender == NANOTOKEN else _shared_peer)(contender, model)
    if contender == TRANSFORMERS:
        plain = {"return_attention_mask": False, "return_token_type_ids": False, "verbose": False}
        return lambda rows: peer(rows, add_special_tokens=False, **plain)["input_ids"]
    method = peer.encode_batch_fast if contender.name == TOKENIZERS.name else peer.encode_batch
    return partial(method, add_special_tokens=False)


def to_padded_tensors(contender: Contender, model: Path) -> Call:
    """Tensors where `tensor_place` says, finished. `tokenizers` makes none, only `Encoding`s."""
    if contender == TOKENIZERS:
        peer = _new_peer(contender, model)
        peer.enable_truncation(WIDTH)
        peer.enable_padding(length=WIDTH)
        return partial(peer.encode_batch_fast, add_special_tokens=False)
    place = tensor_place()
    keywords: dict[str, Any] = _PADDING | {"return_tensors": "np" if place == "numpy" else "pt"}
    call: Call
    if contender == NANOTOKEN:
        call = partial(_nanotoken_tensors, _shared_peer(contender, model))
    elif contender == TRANSFORMERS:
        call = partial(_shared_peer(contender, model), **keywords)
    else:
        keywords |= {} if place == "numpy" else {"device": place}
        call = partial(shared_tokenizer(contender, model), **keywords)
    return _finishing_on_cuda(call, copy=contender.kind == PEER) if place == "cuda" else call


def in_shape(shape: str, contender: Contender, model: Path) -> Call:
    """Hugging Face's call, of a tuple of the first texts and any second ones."""
    tokenizer, place = callable_tokenizer(contender, model), tensor_place()
    if shape == LOOK_UPS:
        return lambda texts: list(map(tokenizer(*texts).word_ids, range(len(texts[0]))))
    keywords = CALL_SHAPES[shape] | {"return_tensors": "np" if place == "numpy" else "pt"}
    if contender.kind != PEER and place != "numpy":
        keywords["device"] = place

    def call(texts: Any) -> Any:
        return tokenizer(*texts, **keywords)

    return _finishing_on_cuda(call, copy=contender.kind == PEER) if place == "cuda" else call


def to_numpy(contender: Contender, model: Path) -> Call:
    tokenizer = callable_tokenizer(contender, model)
    return lambda texts: tokenizer(*texts, return_tensors="np", **_LONGEST)


def padded_arrays(result: Any) -> Any:
    """What `to_padded_tensors` gave, as a mapping of tensors."""
    if not isinstance(result, list):
        return result
    ids, masks = [row.ids for row in result], [row.attention_mask for row in result]
    return {"input_ids": np.array(ids), "attention_mask": np.array(masks)}


@cache
def tensor_place() -> str:
    """The best that this machine has: torch's "cuda" or "cpu", or else "numpy"."""
    if find_spec("torch") is None:
        return "numpy"
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"


def callable_tokenizer(contender: Contender, model: Path) -> Any:
    return (_shared_peer if contender.kind == PEER else shared_tokenizer)(contender, model)


def _finishing_on_cuda(call: Call, copy: bool) -> Call:
    import torch

    wait = torch.cuda.current_stream().synchronize

    def finished(rows: Any) -> Any:
        tensors = call(rows)
        if copy:
            tensors = {name: tensor.cuda() for name, tensor in tensors.items()}
        wait()
        return tensors

    return finished


def _nanotoken_tensors(peer: Any, rows: list[str]) -> Any:
    arrays = peer.encode_batch_padded(rows, **_PADDING)
    if tensor_place() == "numpy":
        return arrays
    import torch

    return {name: torch.from_numpy(array) for name, array in arrays.items()}


@cache
def _load(model: Path) -> tuple[Description, Tables]:
    description = load_vocabulary(model)
    return description, tables_for(description.vocabulary)


def _new_peer(contender: Contender, model: Path) -> Any:
    if contender == NANOTOKEN:
        import nanotoken

        return nanotoken.Tokenizer(str(model / "tokenizer.json"))
    if contender.name == TOKENIZERS.name:
        import tokenizers

        return tokenizers.Tokenizer.from_file(str(model / "tokenizer.json"))
    from transformers import BertTokenizerFast

    return BertTokenizerFast.from_pretrained(model)


_shared_peer = cache(_new_peer)
