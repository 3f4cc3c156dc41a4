"""Our tokenizer as a `PreTrainedTokenizerBase`. Only `as_transformers` imports this module."""

from dataclasses import asdict
from types import SimpleNamespace
from typing import Any

import transformers

from warppiece._call import BatchEncoding
from warppiece._call.options import ONLY_FIRST, ONLY_SECOND
from warppiece._files import PathLike
from warppiece._methods.saving import save_vocab_txt
from warppiece._tokenizer import Tokenizer

_ABOUT_WEIGHTS = ("max_shard_size", "safe_serialization")


class TransformersEncoding(BatchEncoding, transformers.BatchEncoding):  # type: ignore[misc]
    """Our result, for code that tests for Hugging Face's class."""


class TransformersTokenizer(Tokenizer, transformers.PreTrainedTokenizerBase):  # type: ignore[misc]
    """Our class comes first, so its methods and attributes hide Hugging Face's."""

    __setattr__ = object.__setattr__  # or special tokens would be stored where we never look

    def __getattr__(self, name: str) -> Any:
        """The defaults that this release of transformers gives to what we have no use for.

        They are not stored, since libraries change some and a pickle must stay the same.
        """
        defaults = vars(transformers.PreTrainedTokenizerBase())
        if name not in defaults or "special_tokens" in name:
            raise AttributeError(f"a warppiece tokenizer has no attribute {name!r}")
        return defaults[name]

    def __call__(self, text: Any = None, text_pair: Any = None, **options: Any) -> BatchEncoding:
        if options.get("return_tensors") == "pt" and options.get("device") is None:
            options["device"] = "cpu"
        try:
            return _as_theirs(super().__call__(text, text_pair, **options))
        except ValueError as error:
            if options.get("truncation") not in (ONLY_FIRST, ONLY_SECOND):
                raise
            # Both texts can always be cut to fit, so any other mistake raises again here.
            options["truncation"] = True
            super().__call__(text, text_pair, **options)
            # The zero-shot pipeline looks for "too short", and then goes on with no truncation.
            raise ValueError(f"{error}, so the text to be cut is too short") from None

    def pad(self, *arguments: Any, **options: Any) -> BatchEncoding:
        return _as_theirs(super().pad(*arguments, **options))

    def save_pretrained(self, save_directory: PathLike, **options: Any) -> tuple[str, ...]:
        """Pipelines and `push_to_hub` give a tokenizer the options that are meant for its model."""
        ours = {name: value for name, value in options.items() if name not in _ABOUT_WEIGHTS}
        return super().save_pretrained(save_directory, **ours)

    def save_vocabulary(
        self, save_directory: PathLike, filename_prefix: str | None = None
    ) -> tuple[str, ...]:
        """Write vocab.txt, which holds no added tokens, and return its path."""
        return (save_vocab_txt(self._state.description.pieces, save_directory, filename_prefix),)

    @property
    def added_tokens_decoder(self) -> dict[int, Any]:
        ours = super().added_tokens_decoder
        return {id_: transformers.AddedToken(**asdict(token)) for id_, token in ours.items()}

    @property
    def _tokenizer(self) -> SimpleNamespace:
        """The token-classification pipeline looks here, or else guesses where words begin."""
        prefix = self._state.description.vocabulary.continuation_prefix
        return SimpleNamespace(model=SimpleNamespace(continuing_subword_prefix=prefix))


def _as_theirs(result: BatchEncoding) -> TransformersEncoding:
    return TransformersEncoding(result.data, result._encodings)
