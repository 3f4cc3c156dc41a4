"""Embedding rows from start to end, with a model of MiniLM's shape and any tokenizer."""

from functools import cache
from pathlib import Path
from typing import Any

from . import calls
from .contenders import PEER, Contender

BATCH_ROWS = 256
MOST_TOKENS = 256

_MINILM: dict[str, Any] = {
    "hidden_size": 384,
    "intermediate_size": 1536,
    "num_attention_heads": 12,
    "num_hidden_layers": 6,
}
_CALL = {"padding": True, "truncation": True, "max_length": MOST_TOKENS, "return_tensors": "pt"}


def embedder(contender: Contender, model: Path) -> calls.Call:
    """From a list of `str` to their mean-pooled embeddings in host memory."""
    import torch

    tokenizer, place = calls.callable_tokenizer(contender, model), calls.tensor_place()
    network = _network(len(tokenizer), place)
    keywords = _CALL | ({} if contender.kind == PEER else {"device": place})

    def embed_batch(rows: list[str]) -> Any:
        tensors = tokenizer(rows, **keywords).to(place)
        states = network(**tensors).last_hidden_state
        mask = tensors["attention_mask"].unsqueeze(-1)
        return (states * mask).sum(1) / mask.sum(1)

    def embed(rows: list[str]) -> Any:
        starts = range(0, len(rows), BATCH_ROWS)
        with torch.inference_mode():
            return torch.cat([embed_batch(rows[at : at + BATCH_ROWS]) for at in starts]).cpu()

    return embed


@cache
def _network(vocabulary_size: int, place: str) -> Any:
    """Its weights are random, which changes no time."""
    import torch
    from transformers import BertConfig, BertModel

    torch.manual_seed(0)
    network = BertModel(BertConfig(vocab_size=vocabulary_size, **_MINILM), add_pooling_layer=False)
    return network.to(place, torch.float16 if place == "cuda" else torch.float32).eval()
