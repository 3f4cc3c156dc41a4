"""What makes a `Tokenizer` a `PreTrainedTokenizerBase` too. Importing it imports transformers."""

from dataclasses import asdict
from types import SimpleNamespace
from typing import Any

import tokenizers
import transformers

from warppiece._files import PathLike

from .calling.result import BatchEncoding
from .saving import save_vocabulary

_ABOUT_WEIGHTS = ("max_shard_size", "safe_serialization")
_Next: Any = object  # the class that `super()` reaches is known only to `subclass_of`


class TransformersEncoding(BatchEncoding, transformers.BatchEncoding):  # type: ignore[misc]
    """Our result, for code that tests for Hugging Face's class."""


def subclass_of(ours: type) -> type:
    """Our class comes before theirs, so its methods and attributes hide Hugging Face's."""
    bases = _Adjustments, ours, transformers.PreTrainedTokenizerBase
    return type("TransformersTokenizer", bases, {"__module__": ours.__module__})


class _Adjustments(_Next):  # type: ignore[misc]
    """Where transformers expects something else than a `Tokenizer` does."""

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
        if options.pop("sanitize_control_tokens", False):  # which `apply_chat_template` passes
            raise NotImplementedError(
                "sanitize_control_tokens is not supported: pass False to apply_chat_template if "
                "special tokens that are typed in a message may match"
            )
        if options.get("return_tensors") == "pt" and options.get("device") is None:
            options["device"] = "cpu"
        return _as_theirs(super().__call__(text, text_pair, **options))

    def pad(self, *arguments: Any, **options: Any) -> BatchEncoding:
        return _as_theirs(super().pad(*arguments, **options))

    def save_pretrained(self, save_directory: PathLike, **options: Any) -> tuple[str, ...]:
        """Pipelines and `push_to_hub` give a tokenizer the options that are meant for its model."""
        ours = {name: value for name, value in options.items() if name not in _ABOUT_WEIGHTS}
        return tuple(super().save_pretrained(save_directory, **ours))

    def save_vocabulary(
        self, save_directory: PathLike, filename_prefix: str | None = None
    ) -> tuple[str, ...]:
        """Write the model's own files, which hold no added tokens, and return their paths."""
        return save_vocabulary(self._state.description, save_directory, filename_prefix)

    @property
    def added_tokens_decoder(self) -> dict[int, Any]:
        ours = super().added_tokens_decoder
        return {id_: transformers.AddedToken(**asdict(token)) for id_, token in ours.items()}

    def _convert_id_to_token(self, index: int) -> Any:
        return self.convert_ids_to_tokens(index)

    @property
    def backend_tokenizer(self) -> SimpleNamespace:
        """Without the decoder, `generate` misses a stop string whose character spans tokens."""
        if (self._state.description.decoder or {}).get("type") != "ByteLevel":
            raise AttributeError("backend_tokenizer")
        return SimpleNamespace(decoder=tokenizers.decoders.ByteLevel())

    @property
    def _tokenizer(self) -> SimpleNamespace:
        """The token-classification pipeline looks here, or else guesses where words begin."""
        prefix = getattr(self._state.description.vocabulary, "continuation_prefix", None)
        return SimpleNamespace(model=SimpleNamespace(continuing_subword_prefix=prefix))


def _as_theirs(result: BatchEncoding) -> TransformersEncoding:
    return TransformersEncoding(result.data, result._encodings)
