"""What the call returns."""

from collections import UserDict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

from .conversion import convert
from .encodings import CharSpan, Encoding, LazyEncodings, TokenSpan
from .options import tensor_kind


class BatchEncoding(UserDict[str, Any]):
    """The outputs by name, as Hugging Face's class of this name holds them.

    A look-up takes a row and a place in it, or just a place in row 0.
    """

    backend = ""
    """The name of the backend that made it, if it came from calling a tokenizer."""

    def __init__(
        self,
        data: Mapping[str, Any] | Iterable[tuple[str, Any]] | None = None,
        encodings: LazyEncodings | None = None,
    ) -> None:
        self.data = {} if data is None else dict(data)
        self._encodings = encodings

    def __getitem__(self, key: Any) -> Any:
        """An output by its name, or an `Encoding` by its row."""
        if isinstance(key, str):
            return self.data[key]
        if self._encodings is not None:
            return self._encodings.rows[key]
        if isinstance(key, slice):
            return {name: value[key] for name, value in self.data.items()}
        raise KeyError(key)

    def __getattr__(self, name: str) -> Any:
        try:
            return vars(self)["data"][name]  # `self.data` would recurse while unpickling
        except KeyError:
            raise AttributeError(f"there is no output or attribute {name!r}") from None

    def to(self, device: Any, *, non_blocking: bool = False) -> Self:
        """Move the torch tensors, in place. Other values stay as they are."""
        self.data = {
            name: value.to(device=device, non_blocking=non_blocking)
            if hasattr(value, "to")
            else value
            for name, value in self.data.items()
        }
        return self

    def convert_to_tensors(self, tensor_type: Any = None, prepend_batch_axis: bool = False) -> Self:
        """Turn every value into a "pt", "np" or "cp" array, in place."""
        if tensor_type is not None:
            kind = tensor_kind(tensor_type)
            self.data = {
                name: convert(name, value, kind, prepend_batch_axis)
                for name, value in self.data.items()
            }
        return self

    @property
    def is_fast(self) -> bool:
        return self._encodings is not None

    @property
    def n_sequences(self) -> int | None:
        return None if self._encodings is None else self._encodings.n_sequences

    @property
    def encodings(self) -> Sequence[Encoding] | None:
        return None if self._encodings is None else self._encodings.rows

    def tokens(self, batch_index: int = 0) -> list[str]:
        return self._row(batch_index).tokens

    def word_ids(self, batch_index: int = 0) -> list[int | None]:
        return self._row(batch_index).word_ids

    def sequence_ids(self, batch_index: int = 0) -> list[int | None]:
        return self._row(batch_index).sequence_ids

    def token_to_sequence(
        self, batch_or_token_index: int, token_index: int | None = None
    ) -> int | None:
        row, token = self._place(batch_or_token_index, token_index)
        return row.token_to_sequence(token)

    def token_to_word(
        self, batch_or_token_index: int, token_index: int | None = None
    ) -> int | None:
        row, token = self._place(batch_or_token_index, token_index)
        return row.token_to_word(token)

    def token_to_chars(
        self, batch_or_token_index: int, token_index: int | None = None
    ) -> CharSpan | None:
        row, token = self._place(batch_or_token_index, token_index)
        return row.token_to_chars(token)

    def word_to_tokens(
        self, batch_or_word_index: int, word_index: int | None = None, sequence_index: int = 0
    ) -> TokenSpan | None:
        row, word = self._place(batch_or_word_index, word_index)
        return row.word_to_tokens(word, sequence_index)

    def word_to_chars(
        self, batch_or_word_index: int, word_index: int | None = None, sequence_index: int = 0
    ) -> CharSpan | None:
        row, word = self._place(batch_or_word_index, word_index)
        return row.word_to_chars(word, sequence_index)

    def char_to_token(
        self, batch_or_char_index: int, char_index: int | None = None, sequence_index: int = 0
    ) -> int | None:
        row, char = self._place(batch_or_char_index, char_index)
        return row.char_to_token(char, sequence_index)

    def char_to_word(
        self, batch_or_char_index: int, char_index: int | None = None, sequence_index: int = 0
    ) -> int | None:
        row, char = self._place(batch_or_char_index, char_index)
        return row.char_to_word(char, sequence_index)

    def _place(self, first: int, second: int | None) -> tuple[Encoding, int]:
        return (self._row(0), first) if second is None else (self._row(first), second)

    def _row(self, index: int) -> Encoding:
        if self._encodings is None:
            raise ValueError("only the result of calling a tokenizer knows its words and offsets")
        return self._encodings.rows[index]
