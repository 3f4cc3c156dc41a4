"""The tokenizer that users load by name."""

from typing import Any, Self

from warppiece._encoder import Encoder
from warppiece._files import PathLike
from warppiece._loading import Description, load
from warppiece.implementations.ragged import Ragged
from warppiece.implementations.registry import AUTO, choose_backend


class Tokenizer:
    """A WordPiece tokenizer that gives Hugging Face's ids. Make one with `from_pretrained`."""

    def __init__(self, description: Description, backend: str = AUTO, hash_seed: int = 0) -> None:
        if not isinstance(description, Description):
            raise TypeError("make a tokenizer with Tokenizer.from_pretrained(name_or_path)")
        self._description = description
        self._encoder = Encoder(description.vocabulary, backend, hash_seed)

    @classmethod
    def from_pretrained(
        cls,
        pretrained_model_name_or_path: PathLike,
        *,
        backend: str = AUTO,
        hash_seed: int = 0,
        **keywords: Any,
    ) -> Self:
        """Load from a hub name, a folder, a vocab.txt or a tokenizer.json.

        `backend` is "auto", a name that `warppiece backends` lists, or "module:Class". Every
        `hash_seed` gives the same ids. Other keywords are Hugging Face's, such as `revision` and
        `do_lower_case`; one that is not supported raises a TypeError.
        """
        if backend != AUTO:
            choose_backend(backend)  # so that one which cannot run fails before any download
        return cls(load(pretrained_model_name_or_path, **keywords), backend, hash_seed)

    @property
    def backend(self) -> str:
        """The name of the backend in use."""
        return self._encoder.backend.name

    def encode_ragged(self, texts: Any, add_special_tokens: bool = True) -> Ragged:
        """The ids of every row, with no padding or truncation, where the backend made them.

        `texts` is a list or tuple of str, a NumPy, pandas, Polars or Arrow column, or a `Text`.
        """
        frame = self._description.template.frame if add_special_tokens else None
        return self._encoder.encode(texts, frame)
