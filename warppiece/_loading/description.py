"""All that is known of a tokenizer once its files are read."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, cast

from warppiece.implementations.ragged import Frame
from warppiece.reference.vocabulary import AddedToken, Vocabulary


@dataclass(frozen=True)
class Template:
    """Where special tokens go: a pair is `first A between B last`."""

    frame: Frame | None
    """The first and last ids, or None if the tokenizer adds no special tokens."""
    between: tuple[int, ...]
    second_type_id: int
    """The token type of `B last`. All before it has type 0."""
    trim_offsets: bool = False
    """Whether offsets leave out the whitespace at the ends of an added token."""

    @classmethod
    def bert(cls, cls_id: int, sep_id: int) -> "Template":
        return cls(Frame(cls_id, sep_id), between=(sep_id,), second_type_id=1)

    @classmethod
    def mpnet(cls, cls_id: int, sep_id: int, trim_offsets: bool = True) -> "Template":
        return cls(Frame(cls_id, sep_id), (sep_id, sep_id), 0, trim_offsets)


@dataclass(frozen=True, eq=False)
class CallDefaults:
    """What a call's keywords are read against. It is a quick key, and holds no vocabulary."""

    template: Template
    pad_id: int | None
    model_max_length: int | None
    model_input_names: tuple[str, ...]
    padding_side: str
    truncation_side: str


@dataclass(frozen=True, kw_only=True)
class Description:
    """A vocabulary and the settings round it, under Hugging Face's names."""

    vocabulary: Vocabulary
    """What backends see. With `split_special_tokens`, its added tokens lack the special ones."""
    added_tokens: dict[AddedToken, int]
    special_tokens: dict[str, str]
    """The token in each role that is filled, such as `{"pad_token": "[PAD]"}`."""
    extra_special_tokens: tuple[str, ...]
    template: Template
    tokenizer_class: str
    """The Hugging Face class that behaves like this tokenizer."""
    model_max_length: int | None
    padding_side: str
    truncation_side: str
    model_input_names: tuple[str, ...]
    clean_up_tokenization_spaces: bool
    split_special_tokens: bool
    decoder: dict[str, Any] | None
    """As tokenizer.json spells it. With None, tokens are just joined by spaces."""
    name_or_path: str

    @property
    def pieces(self) -> dict[str, int]:
        return cast(dict[str, int], self.vocabulary.pieces)

    @cached_property
    def call_defaults(self) -> CallDefaults:
        pad = self.special_tokens.get("pad_token")
        added = (id_ for token, id_ in self.added_tokens.items() if token.content == pad)
        return CallDefaults(
            self.template,
            None if pad is None else next(added, self.vocabulary.pieces.get(pad)),
            self.model_max_length,
            self.model_input_names,
            self.padding_side,
            self.truncation_side,
        )

    def with_tokens_sought(self) -> Self:
        """With the vocabulary's added tokens brought in line with the other fields."""
        split = self.split_special_tokens
        sought = {t: id_ for t, id_ in self.added_tokens.items() if not (split and t.special)}
        return replace(self, vocabulary=replace(self.vocabulary, added_tokens=sought))
