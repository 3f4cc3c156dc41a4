"""The call itself."""

import logging
import warnings
from dataclasses import replace
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

from warppiece._call.batch import read_batch
from warppiece._call.encodings import LazyEncodings
from warppiece._call.job import Job
from warppiece._call.options import Keywords, parse_options
from warppiece._call.result import BatchEncoding
from warppiece._call.tensors import run_to_lists, run_to_tensors, tensor_kind
from warppiece._encoder import Encoder
from warppiece._loading.description import Description
from warppiece.implementations.packing.layout import IDS, LENGTHS

_CALLER = 3  # the stack level of whoever called `Tokenizer.__call__`

_twins: WeakKeyDictionary[Encoder, Encoder] = WeakKeyDictionary()


def call(
    description: Description,
    encoder: Encoder,
    text: Any,
    text_pair: Any,
    keywords: Keywords,
    is_split_into_words: bool,
    split_special_tokens: bool | None,
    return_tensors: str | None,
    device: Any,
    verbose: bool,
) -> BatchEncoding:
    """Hugging Face's call. `encoder` is for `description.vocabulary`, and neither may change."""
    if split_special_tokens is not None and (
        bool(split_special_tokens) != description.split_special_tokens
    ):
        encoder = _twin(description, encoder)
    backend = encoder.backend
    batch = read_batch(text, text_pair, is_split_into_words, backend.on_device)
    options = parse_options(description, batch.pairs, keywords)
    if options.warning and verbose:
        warnings.warn(options.warning, stacklevel=_CALLER)

    job = Job(batch, options)
    if return_tensors is not None:
        data = run_to_tensors(job, backend, tensor_kind(return_tensors), device)
    elif device is None:
        data = run_to_lists(job, backend)
    else:
        raise ValueError(f"device={device!r} needs return_tensors, since lists have no device")

    if options.model_limit and verbose:
        ids = data[IDS]
        longest = max(map(len, ids), default=0) if return_tensors is None else ids.shape[1]
        if longest > options.model_limit:
            _notice_long_row(options.model_limit)
    if batch.is_single and return_tensors is None and not options.overflow:
        data = {name: rows if name == LENGTHS else rows[0] for name, rows in data.items()}
    return BatchEncoding(data, LazyEncodings(job, encoder, description))


def _twin(description: Description, encoder: Encoder) -> Encoder:
    """The encoder for the other setting of `split_special_tokens`."""
    if encoder not in _twins:
        added = {
            token: token_id
            for token, token_id in description.added_tokens.items()
            if description.split_special_tokens or not token.special
        }
        vocabulary = replace(description.vocabulary, added_tokens=added)
        _twins[encoder] = encoder.with_vocabulary(vocabulary)
    return _twins[encoder]


@cache
def _notice_long_row(limit: int) -> None:
    """Once, and logged, since it is harmless to those who go on to split the row."""
    logging.getLogger("warppiece").warning(
        "a row is longer than the %d tokens that the model takes: pass truncation=True to cut it",
        limit,
    )
