"""All that is known of a tokenizer once its files are read."""

from dataclasses import dataclass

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

    @classmethod
    def bert(cls, cls_id: int, sep_id: int) -> "Template":
        return cls(Frame(cls_id, sep_id), between=(sep_id,), second_type_id=1)

    @classmethod
    def mpnet(cls, cls_id: int, sep_id: int) -> "Template":
        return cls(Frame(cls_id, sep_id), between=(sep_id, sep_id), second_type_id=0)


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
