"""The methods that look tokens up, add them and decode them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, overload

from warppiece._formats import format_of
from warppiece.reference.added_tokens import AddedToken

from . import adding, decoding
from .attributes import Attributes, changing, token_id
from .calling.conversion import as_lists


class TokenMethods(Attributes):
    def __len__(self) -> int:
        return len(self._state.lexicon)

    @property
    def vocab_size(self) -> int:
        """The number of word pieces. `len()` counts added tokens too."""
        return len(self._state.lexicon.pieces)

    @property
    def add_prefix_space(self) -> bool:
        """As it was loaded."""
        vocabulary = self._state.description.vocabulary
        return bool(format_of(vocabulary).settings(vocabulary).get("add_prefix_space"))

    def get_vocab(self) -> dict[str, int]:
        lexicon = self._state.lexicon
        return lexicon.pieces | lexicon.added

    @property
    def vocab(self) -> dict[str, int]:
        return self.get_vocab()

    @property
    def added_tokens_decoder(self) -> dict[int, AddedToken]:
        added = self._state.description.added_tokens
        return {added[token]: token for token in sorted(added, key=added.__getitem__)}

    def get_added_vocab(self) -> dict[str, int]:
        return {token.content: id_ for id_, token in self.added_tokens_decoder.items()}

    @property
    def added_tokens_encoder(self) -> dict[str, int]:
        return self.get_added_vocab()

    def add_tokens(self, new_tokens: Any, special_tokens: bool = False) -> int:
        """Add a str or an `AddedToken`, or a list of them. Returns how many were new or changed.

        The next call builds the tables again, so add many at once or before encoding.
        """
        if not isinstance(new_tokens, list | tuple):
            new_tokens = [] if new_tokens is None else [new_tokens]
        tokens = adding.read_tokens(new_tokens, bool(special_tokens), "add_tokens()")
        with changing:
            self._state, count = adding.add_tokens(self._state, tokens)
        return count

    def add_special_tokens(
        self, special_tokens_dict: Mapping[str, Any], replace_extra_special_tokens: bool = True
    ) -> int:
        """Add tokens and give them roles, as in `{"pad_token": "<pad>"}`."""
        with changing:
            self._state, count = adding.add_special_tokens(
                self._state, dict(special_tokens_dict or {}), not replace_extra_special_tokens
            )
        return count

    def convert_tokens_to_ids(self, tokens: str | Iterable[str]) -> Any:
        """An id for a token, or a list of ids. A token with none gets `unk_token_id`."""
        state = self._state
        if isinstance(tokens, str):
            return token_id(state, tokens)
        return [token_id(state, token) for token in tokens]

    @overload
    def convert_ids_to_tokens(self, ids: int, skip_special_tokens: bool = ...) -> str | None: ...
    @overload
    def convert_ids_to_tokens(
        self, ids: Iterable[Any], skip_special_tokens: bool = ...
    ) -> list[str | None]: ...
    def convert_ids_to_tokens(self, ids: Any, skip_special_tokens: bool = False) -> Any:
        """A token for an id, or a list of tokens. An id with none gets None."""
        names, ids = self._state.lexicon.names, as_lists(ids)
        if isinstance(ids, int):
            return names.get(*decoding.checked_ids([ids]))
        skipped = set(self.all_special_ids) if skip_special_tokens else ()
        return [names.get(id_) for id_ in decoding.checked_ids(ids) if id_ not in skipped]

    def convert_tokens_to_string(self, tokens: Sequence[str]) -> str:
        if isinstance(tokens, str) or not all(isinstance(token, str) for token in tokens):
            raise TypeError("convert_tokens_to_string() takes a list of str")
        description = self._state.description
        return format_of(description.vocabulary).decode(list(tokens), description.decoder, False)

    def decode(
        self,
        token_ids: Any,
        skip_special_tokens: bool = False,
        clean_up_tokenization_spaces: bool | None = None,
    ) -> Any:
        """The text of a row of ids, or a list of texts for rows: lists, NumPy, torch or CuPy."""
        return decoding.decode(
            self._state, token_ids, skip_special_tokens, clean_up_tokenization_spaces
        )

    def batch_decode(
        self,
        sequences: Any,
        skip_special_tokens: bool = False,
        clean_up_tokenization_spaces: bool | None = None,
    ) -> list[str]:
        """The text of each row, also of a `Ragged`. As in Hugging Face, a flat list is one row."""
        if len(sequences) == 0:
            return []
        texts = self.decode(sequences, skip_special_tokens, clean_up_tokenization_spaces)
        return [texts] if isinstance(texts, str) else texts

    def get_special_tokens_mask(
        self, token_ids_0: Any, token_ids_1: Any = None, already_has_special_tokens: bool = False
    ) -> list[int]:
        """1 for each special token: of those in the ids, or else of those the template adds."""
        if already_has_special_tokens:
            if token_ids_1 is not None:
                raise ValueError("with already_has_special_tokens, token_ids_1 must be None")
            special = set(self.all_special_ids)
            return [int(id_ in special) for id_ in as_lists(token_ids_0)]
        template = self._state.description.template
        inner = [0] * len(token_ids_0)
        if token_ids_1 is not None:
            inner += [1] * len(template.between) + [0] * len(token_ids_1)
        return [1] * len(template.frame.before) + inner + [1] * len(template.frame.after)
