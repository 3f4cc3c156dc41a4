"""The tokenizer that users load by name."""

import logging
import os
import warnings
from functools import cache
from importlib.util import find_spec
from typing import Any, Self

from warppiece._files import PathLike
from warppiece._formats.description import Description
from warppiece._rows.encoder import Encoder
from warppiece._rows.tensors import choose_destination
from warppiece.implementations.packing.layout import IDS, LENGTHS
from warppiece.implementations.ragged import NO_FRAME, Ragged
from warppiece.implementations.registry import AUTO, choose_backend

from .calling.batch import read_batch
from .calling.encodings import LazyEncodings
from .calling.lists import plain_lists
from .calling.options import parse_options, tensor_kind
from .calling.padding import pad
from .calling.result import BatchEncoding
from .calling.steps import encode_and_pack
from .loading.live import read_live
from .loading.precedence import load, load_from
from .saving import save
from .state import State
from .tokens import TokenMethods

_LISTS = (list, tuple)


class Tokenizer(TokenMethods):
    """A tokenizer that gives Hugging Face's ids. Make one with `from_pretrained`."""

    def __init__(self, description: Description, backend: str = AUTO, hash_seed: int = 0) -> None:
        if not isinstance(description, Description):
            raise TypeError("make a tokenizer with Tokenizer.from_pretrained(name_or_path)")
        self._state = State(description, backend, hash_seed)

    @classmethod
    def from_pretrained(
        cls,
        pretrained_model_name_or_path: PathLike,
        *,
        backend: str = AUTO,
        hash_seed: int = 0,
        **keywords: Any,
    ) -> Self:
        """Load from a hub name, a folder, a vocabulary's file, or "tiktoken:NAME".

        `backend` is "auto", a name that `warppiece backends` lists, or "module:Class". Every
        `hash_seed` gives the same ids. Other keywords are Hugging Face's, such as `revision` and
        `do_lower_case`; one that is not supported raises a TypeError.
        """
        name = pretrained_model_name_or_path
        _check_seed(hash_seed)
        if backend != AUTO and not os.path.lexists(name):
            choose_backend(backend)  # so that one which cannot run fails before any download
        return cls(_runnable(load(name, **keywords), backend), backend, hash_seed)

    @classmethod
    def from_tiktoken(
        cls, encoding: Any, backend: str = AUTO, *, hash_seed: int = 0, **keywords: Any
    ) -> Self:
        """From a `tiktoken.Encoding`, with the keywords of `from_pretrained`.

        Special tokens in the text match, unless `split_special_tokens=True`, which gives the ids
        of `encode_ordinary`.
        """
        if not hasattr(encoding, "_mergeable_ranks"):
            raise TypeError(
                f"from_tiktoken() takes a tiktoken.Encoding, not {type(encoding).__name__}: for "
                "a name, use from_pretrained('tiktoken:NAME')"
            )
        _check_seed(hash_seed)
        description = load_from("tiktoken", encoding, encoding.name, **keywords)
        return cls(_runnable(description, backend), backend, hash_seed)

    @classmethod
    def from_transformers(cls, hf_tokenizer: Any, backend: str = AUTO) -> Self:
        """A copy of a transformers tokenizer as it is now, with its added tokens and settings.

        One whose results we would not give exactly raises a ValueError.
        """
        is_ours = isinstance(hf_tokenizer, Tokenizer)
        description = hf_tokenizer._state.description if is_ours else read_live(hf_tokenizer)
        return cls(_runnable(description, backend), backend)

    def save_pretrained(
        self, save_directory: PathLike, *, filename_prefix: str | None = None
    ) -> tuple[str, ...]:
        """Write tokenizer_config.json, tokenizer.json and any chat template. Returns the paths."""
        return save(self._state, save_directory, filename_prefix)

    def __repr__(self) -> str:
        return f"<warppiece.Tokenizer {self.name_or_path!r}, {len(self):,} tokens>"

    @property
    def backend(self) -> str:
        """The name of the backend in use. Under "auto", `cpu` may take a small call instead."""
        return self._encoder.backend.name

    @property
    def _encoder(self) -> Encoder:
        return self._state.encoder

    def encode_ragged(
        self, texts: Any, add_special_tokens: bool = True, *, to_host: bool = False
    ) -> Ragged:
        """The ids of every row, with no padding or truncation, where the backend made them.

        `texts` is a list or tuple of str, a NumPy, pandas, Polars or Arrow column, or a `Text`.
        With `to_host` the ids are NumPy's, and a large text's come back while the rest goes up.
        """
        state = self._state
        frame = state.description.template.frame if add_special_tokens else NO_FRAME
        return (state.encoder.encode_to_host if to_host else state.encoder.encode)(texts, frame)

    def __call__(
        self,
        text: Any = None,
        text_pair: Any = None,
        *,
        add_special_tokens: bool = True,
        padding: bool | str = False,
        truncation: bool | str | None = None,
        max_length: int | None = None,
        stride: int = 0,
        is_split_into_words: bool = False,
        pad_to_multiple_of: int | None = None,
        padding_side: str | None = None,
        return_tensors: str | None = None,
        return_token_type_ids: bool | None = None,
        return_attention_mask: bool | None = None,
        return_overflowing_tokens: bool = False,
        return_special_tokens_mask: bool = False,
        return_offsets_mapping: bool = False,
        return_length: bool = False,
        verbose: bool = True,
        split_special_tokens: bool | None = None,
        device: Any = None,
    ) -> BatchEncoding:
        """Hugging Face's call. Tensors stay where the backend made them, or go to `device`."""
        state = self._state
        keywords = (
            return_tensors,
            device,
            split_special_tokens,
            # The rest are `Keywords`, which takes too long to make.
            add_special_tokens,
            padding,
            truncation,
            max_length,
            stride,
            pad_to_multiple_of,
            padding_side,
            return_token_type_ids,
            return_attention_mask,
            return_overflowing_tokens,
            return_special_tokens_mask,
            return_offsets_mapping,
            return_length,
        )
        texts = (text,) if type(text) is str and return_tensors is not None else text
        if type(texts) in _LISTS and text_pair is None and not is_split_into_words:
            try:
                shortcut = state.shortcut_for(*keywords)
            except (TypeError, ValueError):  # the checks below will name it in its turn
                shortcut = None
            if shortcut is not None and (result := shortcut.call(texts)) is not None:
                if shortcut.model_limit and verbose:
                    _notice_long_rows(result.data[IDS], shortcut.model_limit)
                return result

        description, encoder = state.description, state.encoder
        if split_special_tokens is not None:
            encoder = state.encoders[bool(split_special_tokens)]
        backend = encoder.backend
        destination = choose_destination(tensor_kind(return_tensors), device, backend.on_device)
        batch = read_batch(text, text_pair, is_split_into_words, backend.on_device)
        options = parse_options(description, batch.pairs, keywords[3:], destination.allocate)
        if options.warning and verbose:
            warnings.warn(options.warning, stacklevel=2)

        if destination.is_on_host:
            backend = encoder.backend_for_host(batch.text)
        data = plain_lists(backend, batch, options) if return_tensors is None else None
        if data is None:
            with destination.working_on(batch.text.data):
                packed = encode_and_pack(backend, batch, options, return_tensors is not None)
                data = destination.convert(packed)

        if options.model_limit and verbose:
            _notice_long_rows(data[IDS], options.model_limit)
        if batch.is_single and return_tensors is None and not options.fit.overflow:
            data = {name: rows if name == LENGTHS else rows[0] for name, rows in data.items()}
        encodings = LazyEncodings((batch, options, encoder, state.lexicon), 1 + batch.pairs)
        result = BatchEncoding(data, encodings)
        result.backend = backend.name
        return result

    def encode(
        self, text: Any, text_pair: Any = None, add_special_tokens: bool = True, **options: Any
    ) -> Any:
        """The `input_ids` of the same call."""
        return self(text, text_pair, add_special_tokens=add_special_tokens, **options)["input_ids"]

    def tokenize(
        self,
        text: Any,
        pair: Any = None,
        add_special_tokens: bool = False,
        *,
        is_split_into_words: bool = False,
        split_special_tokens: bool | None = None,
        verbose: bool = True,
    ) -> list[str]:
        """The tokens of one text or one pair."""
        ids = self.encode(
            text,
            pair,
            add_special_tokens,
            is_split_into_words=is_split_into_words,
            split_special_tokens=split_special_tokens,
            verbose=verbose,
        )
        if any(isinstance(row, list) for row in ids):
            raise TypeError("tokenize() takes one text: for a batch, use tok(texts).tokens(row)")
        names = self._state.lexicon.names
        return [names[id_] for id_ in ids]

    def pad(
        self,
        encoded_inputs: Any,
        padding: bool | str = True,
        max_length: int | None = None,
        pad_to_multiple_of: int | None = None,
        padding_side: str | None = None,
        return_attention_mask: bool | None = None,
        return_tensors: str | None = None,
        verbose: bool = True,
    ) -> BatchEncoding:
        """Pad the result of an earlier call, or a list of them, on the host.

        A `Ragged` is padded where it lies, to arrays of its own kind unless others are asked for.
        """
        return pad(
            self._state.description,
            encoded_inputs,
            padding,
            max_length,
            pad_to_multiple_of,
            padding_side,
            return_attention_mask,
            return_tensors,
            verbose,
        )

    def as_transformers(self) -> Any:
        """A copy that is a `PreTrainedTokenizerBase`, and whose "pt" tensors are on the host."""
        if find_spec("transformers") is None:
            raise ImportError("as_transformers() needs transformers: install it")
        twin: Any = object.__new__(_transformers_class())
        twin._state = self._state
        return twin


def _check_seed(hash_seed: int) -> None:
    if not hasattr(hash_seed, "__index__"):
        raise TypeError(f"hash_seed must be an integer, not {hash_seed!r}")


def _runnable(description: Description, backend: str) -> Description:
    if backend != AUTO:
        choose_backend(backend, description.vocabulary.model)
    return description


@cache
def _transformers_class() -> type:
    from .as_transformers import subclass_of  # imports transformers

    return subclass_of(Tokenizer)


def __getattr__(name: str) -> type:
    """For pickle, which looks a class up in its module."""
    if name != "TransformersTokenizer":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _transformers_class()


def _notice_long_rows(ids: Any, limit: int) -> None:
    longest = max(map(len, ids), default=0) if isinstance(ids, list) else ids.shape[1]
    if longest > limit:
        _notice_long_row(limit)


@cache
def _notice_long_row(limit: int) -> None:
    """Once, and logged, since it is harmless to those who go on to split the row."""
    logging.getLogger("warppiece").warning(
        "a row is longer than the %d tokens that the model takes: pass truncation=True to cut it",
        limit,
    )
